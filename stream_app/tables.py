"""Replies as tables: data frames with real times, and HTML for a notebook."""

import html
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Any, Self, get_args, get_origin

import msgspec

from offline.base.errors import StreamGridError
from offline.base.times import find_zone

if TYPE_CHECKING:
    import polars as pl

SHOWN_ROWS = 50
_TIMES = {"time", "from", "to", "first", "last", "now"}
_NESTED = 1
"""A struct in a row gives columns of its own, such as `burst_from`, to this depth."""


@dataclass(frozen=True, slots=True)
class Table:
    types: Mapping[str, Any]
    columns: Mapping[str, Sequence[Any]]
    tz: str

    @classmethod
    def of(cls, kind: type[msgspec.Struct], rows: Sequence[msgspec.Struct], tz: str) -> Self:
        found = list(_columns(kind, rows, tz))
        return cls({name: kind for name, kind, _ in found}, {name: values for name, _, values in found}, tz)

    def to_polars(self) -> "pl.DataFrame":
        import polars as pl

        schema = {
            name: pl.Datetime("us", self.tz) if kind is datetime else kind
            for name, kind in self.types.items()
        }
        return pl.DataFrame(dict(self.columns), schema)

    def to_pandas(self) -> Any:
        try:
            import pandas as pd
        except ImportError:
            raise StreamGridError("to_pandas needs pandas; install it, or use to_polars.") from None

        def series(values: Sequence[Any], kind: Any) -> Any:
            if kind is datetime:
                return pd.Series(
                    [time and time.astimezone(UTC) for time in values], dtype="datetime64[us, UTC]"
                ).dt.tz_convert(self.tz)
            return pd.Series(
                values, dtype={int: "Int64" if None in values else "int64", float: "float64"}.get(kind)
            )

        return pd.DataFrame({name: series(self.columns[name], kind) for name, kind in self.types.items()})

    def to_html(self, caption: str = "") -> str:
        """Leave out the empty columns. The classes keep a notebook from reading dollars as formulas."""
        shown = {
            name: values
            for name, values in self.columns.items()
            if any(at not in (None, []) for at in values)
        }
        rows = list(zip(*shown.values(), strict=True))
        if len(rows) > SHOWN_ROWS:
            caption = f"The first {SHOWN_ROWS} of {len(rows):,} rows. {caption}"
        lines = [_line("th", list(shown)), *(_line("td", row) for row in rows[:SHOWN_ROWS])]
        head = f"<caption>{html.escape(caption)}</caption>" if caption else ""
        return f'<table class="tex2jax_ignore mathjax_ignore">{head}{"".join(lines)}</table>'


def _line(tag: str, values: Sequence[Any]) -> str:
    texts = (
        " ".join(map(str, at)) if isinstance(at, list) else "" if at is None else str(at) for at in values
    )
    return (
        f"<tr>{''.join(f'<{tag} style=text-align:left>{html.escape(text)}</{tag}>' for text in texts)}</tr>"
    )


def _columns(
    kind: type[msgspec.Struct], rows: Sequence[Any], tz: str, depth: int = 0
) -> Iterator[tuple[str, Any, list[Any]]]:
    for field in msgspec.structs.fields(kind):
        name, own = field.encode_name, field.type
        if isinstance(own, UnionType):
            own = next(option for option in get_args(own) if option is not NoneType)
        values = [None if row is None else getattr(row, field.name) for row in rows]
        if isinstance(own, type) and issubclass(own, msgspec.Struct):
            inner = _columns(own, values, tz, depth + 1) if depth < _NESTED else ()
            yield from ((f"{name}_{part}", *rest) for part, *rest in inner)  # type: ignore[misc]
        elif name in _TIMES:
            zone = find_zone(tz)
            yield name, datetime, [text and datetime.fromisoformat(text).astimezone(zone) for text in values]
        elif name != "request_id" and get_origin(own) is not dict:
            yield name, own, values
