"""Excel's xlsx."""

import logging
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

import fastexcel
import polars as pl

from offline.base.progress import notices
from offline.posts.options import ReadOptions
from offline.posts.readers.delimited import HEADER_ROWS
from offline.posts.readers.names import distinct, find_header, useful
from offline.posts.readers.table import BATCH_ROWS, NoPosts, Table, Unreadable, without_empty_rows

MAX_WORKBOOK_BYTES = 1_000_000_000
"""Unpacked. A sheet cannot be read in parts."""
MAX_SHEET_CELLS = 100_000_000

logging.getLogger("fastexcel").setLevel(logging.ERROR)  # It warns of every empty column.


def read_workbook(file: IO[bytes], options: ReadOptions) -> Iterator[Table]:
    """Read the named sheet, or the first that has a header of posts."""
    try:
        _check_size(file)
        file.seek(0)
        book = fastexcel.read_excel(file.read())
        sheet, frame, header_at = _choose_sheet(book, options)
        typed = book.load_sheet(sheet, header_row=None, skip_rows=header_at + 1).selected_columns
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error):
        raise Unreadable(
            "is cut short or damaged, so it cannot be read as a workbook; get a whole copy."
        ) from None
    names = distinct([name or "" for name in frame.row(header_at)])
    numbers = {name for name, column in zip(names, typed, strict=False) if column.dtype == "float"}
    frame, lines = without_empty_rows(frame, pl.int_range(1, frame.height + 1, eager=True))
    titles = [(line, "above the header") for line in lines.filter(lines <= header_at)]
    cells = pl.DataFrame(
        {
            name: _as_written(frame.to_series(names.index(name)), field, name in numbers)
            for name, field in useful(names, options).items()
        }
    )
    for start in range(len(titles) + 1, frame.height, BATCH_ROWS):
        part = slice(start, start + BATCH_ROWS)
        yield Table(f"workbook, sheet {sheet}", names, cells[part], lines[part], non_posts=titles)
        titles = []


def _choose_sheet(book: fastexcel.ExcelReader, options: ReadOptions) -> tuple[str, pl.DataFrame, int]:
    """Return a sheet's name, its cells as strings, and the index of its header or else of its fullest row."""
    if options.sheet is not None and options.sheet not in book.sheet_names:
        raise Unreadable(
            f"has no sheet {options.sheet[:60]!r}; give --sheet one of: {', '.join(book.sheet_names)}."
        )
    chosen = fallback = None
    for sheet in book.sheet_names if options.sheet is None else [options.sheet]:
        frame = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string").to_polars()
        top = frame.head(HEADER_ROWS).fill_null("").rows()
        at = find_header(top, options)
        if at is not None and chosen:
            notices.warning(
                "Only sheet %r was read; --sheet %r reads the posts of that one.", chosen[0], sheet
            )
        elif at is not None:
            chosen = sheet, frame, at
        elif top and not fallback:
            fallback = sheet, frame, top.index(min(top, key=lambda row: row.count("")))
    if found := chosen or fallback:
        return found
    raise NoPosts("is empty; give a file that holds posts.")


def _as_written(cells: pl.Series, field: str, numeric: bool) -> pl.Series:
    """Put a column as the spreadsheet would save it in a CSV file."""
    if field == "time":  # A time of day comes dated the day before the spreadsheet's calendar begins.
        return cells.str.replace(r"^(?:1899-12-3[01]|1904-01-01) (\d\d:\d\d:[\d.]+)$", "$1")
    if field in ("id", "repost_of") and numeric:  # A number cannot hold all the digits of a tweet's id.
        number = cells.cast(pl.Float64, strict=False)
        return number.cast(pl.String).zip_with((number >= 1e16).fill_null(False), cells)
    return cells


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
