"""Replies as text, for the commands and the explorer's downloads. Post text stays text in every format."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import msgspec

from stream_app.protocol import describe_filters
from stream_app.render import alerts  # noqa: F401  It registers its sheet.
from stream_app.render.formats import FORMATS, Format, Sheet, as_csv, as_json, as_markdown, as_table
from stream_app.render.sheets import sheet_of

__all__ = ["FORMATS", "Format", "Sheet", "render", "render_all", "render_sheet"]


def render(reply: msgspec.Struct, format: Format) -> str:
    return "".join(render_all([reply], format))


def render_all(replies: Iterable[msgspec.Struct], format: Format) -> Iterator[str]:
    """Yield the text of each reply as it comes. Together they make one document: a CSV has one header."""
    for number, reply in enumerate(replies):
        yield render_sheet(
            _with_limits(sheet_of(reply), getattr(reply, "filters", {})), format, first=number == 0
        )


def _with_limits(sheet: Sheet, filters: dict[str, Any]) -> Sheet:
    """Have every format say that a reply is about some posts only."""
    if not filters:
        return sheet
    limits = describe_filters(filters)
    return replace(
        sheet,
        objects=[msgspec.to_builtins(each) | {"filters": filters} for each in sheet.objects],
        fields=[*sheet.fields, "filters"],
        records=[[*record, limits] for record in sheet.records],
        limits=limits,
    )


def render_sheet(sheet: Sheet, format: Format, *, first: bool = True) -> str:
    if format == "json":
        return "".join(map(as_json, sheet.objects))
    if format == "csv":
        return as_csv(sheet, header=first)
    return ("" if first else "\n") + (as_markdown(sheet) if format == "md" else as_table(sheet))
