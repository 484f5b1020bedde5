"""Tables whose columns have types: Parquet, workbooks, and data frames in Python."""

import re
import zipfile
from collections.abc import Iterable, Iterator
from typing import IO, Any

import polars as pl

from offline.read_options import ReadOptions
from offline.readers.cells import as_cells
from offline.readers.delimited import HEADER_ROWS
from offline.readers.names import distinct, find_header, missing, useful
from offline.readers.table import BATCH_ROWS, NoPosts, Table, Unreadable

MAX_WORKBOOK_BYTES = 1_000_000_000
"""Unpacked. A sheet cannot be read in parts."""
MAX_SHEET_CELLS = 100_000_000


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


def read_workbook(file: IO[bytes], options: ReadOptions) -> Iterator[Table]:
    """Read the named sheet, or the first that has a header of posts."""
    import fastexcel

    try:
        _check_size(file)
        file.seek(0)
        book = fastexcel.read_excel(file.read())
        sheets = book.sheet_names
        if options.sheet is not None and options.sheet not in sheets:
            raise Unreadable(
                f"has no sheet {options.sheet[:60]!r}; give --sheet one of: {', '.join(sheets)}."
            )

        def load(sheet: str, rows: int | None) -> pl.DataFrame:
            return book.load_sheet(
                sheet, header_row=None, skip_rows=0, n_rows=rows, dtypes="string"
            ).to_polars()

        chosen = sheets if options.sheet is None else [options.sheet]
        tops = {sheet: load(sheet, HEADER_ROWS).fill_null("").rows() for sheet in chosen}
        headers = {sheet: at for sheet, top in tops.items() if (at := find_header(top, options)) is not None}
        widest = (
            (sheet, top.index(min(top, key=lambda row: row.count("")))) for sheet, top in tops.items() if top
        )
        sheet, at = next(iter(headers.items()), None) or next(widest, ("", 0))
        if not sheet:
            raise NoPosts("is empty; give a file that holds posts.")
        frame = load(sheet, None)
        typed = book.load_sheet(sheet, header_row=None, skip_rows=at + 1).selected_columns
    except (fastexcel.FastExcelError, zipfile.BadZipFile):
        raise Unreadable(
            "is cut short or damaged, so it cannot be read as a workbook; get a whole copy."
        ) from None
    names = distinct(tops[sheet][at])
    cells = pl.DataFrame({name: frame.to_series(names.index(name)) for name in useful(names, options)})
    # A cell of type number cannot hold a tweet's id. Say so as a spreadsheet's CSV would: 6.29697E+17.
    numbers = [name for name, column in zip(names, typed, strict=False) if column.dtype == "float"]
    ids = [
        name
        for name, field in useful(names, options).items()
        if field in ("id", "repost_of") and name in numbers
    ]
    for name in ids:
        number = cells[name].cast(pl.Float64, strict=False)
        cells = cells.with_columns(
            pl.when(number >= 1e16).then(number.cast(pl.String)).otherwise(name).alias(name)
        )
    # A cell with only a time of day comes dated the day before the spreadsheet's calendar begins.
    cells = cells.select(pl.all().str.replace(r"^(?:1899-12-3[01]|1904-01-01) (\d\d:\d\d:[\d.]+)$", "$1"))
    titles = [(row + 1, "above the header") for row in range(at) if any(tops[sheet][row])]
    others = ", ".join(name for name in headers if name != sheet)
    format = f"workbook, sheet {sheet}" + (f" (--sheet reads the posts in {others})" if others else "")
    for start in range(at + 1, frame.height, BATCH_ROWS):
        part = cells.slice(start, BATCH_ROWS)
        lines = pl.int_range(part.height, eager=True) + start + 1
        yield Table(format, names, part, lines, non_posts=titles if start == at + 1 else [])


def _check_size(file: IO[bytes]) -> None:
    with zipfile.ZipFile(file) as archive:
        members = archive.infolist()
        if not any(member.filename.startswith("xl/") for member in members):
            raise NoPosts("is a zip archive and no xlsx workbook; unpack it and give the folder.")
        if sum(member.file_size for member in members) > MAX_WORKBOOK_BYTES:
            raise Unreadable(f"unpacks to over {MAX_WORKBOOK_BYTES // 10**9} GB; save the sheet as CSV.")
        for member in members:
            with archive.open(member) as part:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', part.read(2000))
            if corner:
                columns = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
                if columns * int(corner[2]) > MAX_SHEET_CELLS:
                    raise Unreadable(f"has a sheet of over {MAX_SHEET_CELLS:,} cells; save the posts as CSV.")
