"""Tables whose columns have types: Parquet, and data frames in Python."""

from collections.abc import Iterable, Iterator
from typing import IO, Any

import polars as pl

from offline.posts.options import ReadOptions
from offline.posts.readers.cells import as_cells
from offline.posts.readers.names import distinct, missing, useful
from offline.posts.readers.table import BATCH_ROWS, Table, Unreadable


def read_parquet(file: IO[bytes], options: ReadOptions) -> Iterator[Table]:
    try:
        yield from read_polars(pl.scan_parquet(file), options, "Parquet")
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise Unreadable(
            "is cut short or damaged, so it cannot be read as Parquet; get a whole copy."
        ) from None


def read_polars(frame: pl.LazyFrame, options: ReadOptions, format: str = "data frame") -> Iterator[Table]:
    columns = dict(_leaves((name, pl.col(name), kind) for name, kind in frame.collect_schema().items()))
    fields = useful(columns, options)
    if not fields:
        raise missing("text", list(columns), options)
    line = 1
    for part in frame.select(columns[name].alias(name) for name in fields).collect_batches(
        chunk_size=BATCH_ROWS
    ):
        cells = pl.DataFrame([_strings(part[name], field) for name, field in fields.items()])
        yield Table(format, list(columns), cells, pl.int_range(line, line + part.height, eager=True))
        line += part.height


def _leaves(columns: Iterable[tuple[str, pl.Expr, Any]]) -> Iterator[tuple[str, pl.Expr]]:
    """Name the fields of a struct `user.name`, as nested JSON is named."""
    for name, column, kind in columns:
        if isinstance(kind, pl.Struct):
            yield from _leaves(
                (f"{name}.{f.name}", column.struct.field(f.name), f.dtype) for f in kind.fields
            )
        else:
            yield name, column


def _strings(column: pl.Series, field: str) -> pl.Series:
    if column.dtype.is_nested() or column.dtype == pl.Object:
        return as_cells(column.to_list(), field).alias(column.name)
    if column.dtype == pl.Duration:
        column = column.dt.total_microseconds() / 1e6
    elif column.dtype.is_temporal():
        return column.dt.to_string("iso")
    return column.cast(pl.String, strict=False)


def read_pandas(frame: Any, options: ReadOptions) -> Iterator[Table]:
    """Go through Python values, so that neither pandas nor pyarrow is a dependency."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    names = distinct([str(name) for name in frame.columns])
    fields = useful(names, options)
    for start in range(0, len(frame), BATCH_ROWS):
        part = frame.iloc[start : start + BATCH_ROWS]
        cells = {
            name: as_cells(_values(part.iloc[:, names.index(name)]), field) for name, field in fields.items()
        }
        yield Table("data frame", names, pl.DataFrame(cells), pl.int_range(len(part), eager=True) + start + 1)


def _values(column: Any) -> list[Any]:
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    values = (value.tolist() if hasattr(value, "tolist") else value for value in column.tolist())
    return [
        None if absent else value if isinstance(value, list | tuple | dict) else str(value)
        for value, absent in zip(values, column.isna().tolist(), strict=True)
    ]
