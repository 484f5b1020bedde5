"""The four output formats, each with what it takes to keep text from acting as anything else."""

import io
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import msgspec

from stream_app.render import markdown
from stream_app.spreadsheets import BYTE_ORDER_MARK, CONTROLS, csv_lines, plain

Format = Literal["table", "json", "csv", "md"]
FORMATS: tuple[Format, ...] = get_args(Format)


@dataclass(frozen=True, slots=True, kw_only=True)
class Sheet:
    """One result in three shapes: for programs, for spreadsheets and for people."""

    objects: Sequence[object]
    """JSON prints one a line."""
    fields: Sequence[str]
    records: Sequence[Sequence[object]]
    """With `fields`, the CSV."""
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    """With `columns`, the table. A cell that is a tuple holds text, and then remarks for the terminal."""
    notes: Sequence[str] = ()
    quotes: Sequence[markdown.Quote] | None = None
    """Markdown shows these in place of the table."""
    limits: str = ""
    """To which posts the result is limited."""


def as_json(value: object) -> str:
    line = msgspec.json.encode(value).decode()
    return CONTROLS.sub(lambda found: "".join(f"\\u{ord(c):04x}" for c in found[0]), line) + "\n"


def as_csv(sheet: Sheet, *, header: bool = True) -> str:
    return (BYTE_ORDER_MARK + csv_lines([sheet.fields])) * header + csv_lines(sheet.records)


def as_markdown(sheet: Sheet) -> str:
    if sheet.quotes is not None:
        body = list(map(markdown.quoted, sheet.quotes))
    else:
        rows = [[_parts(cell)[0] for cell in row] for row in sheet.rows]
        body = [markdown.table(sheet.columns, rows)] if rows else []
    paragraphs = [
        *map(markdown.paragraph, filter(None, [sheet.limits])),
        *body,
        *map(markdown.paragraph, sheet.notes),
    ]
    return "\n\n".join([f"### {markdown.escaped(sheet.title)}", *paragraphs]) + "\n"


def as_table(sheet: Sheet) -> str:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def cell(value: object) -> Text:
        first, *remarks = map(plain, _parts(value))
        return Text("\n").join([Text(first), *(Text(remark, "dim") for remark in remarks)])

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    cells = [[cell(value) for value in row] for row in sheet.rows]
    for at, name in enumerate(sheet.columns):
        numbers = all(row[at] is None or isinstance(row[at], int | float) for row in sheet.rows)
        short = all(row[at].cell_len <= 25 for row in cells)
        table.add_column(
            Text(plain(name)), justify="right" if numbers else "left", no_wrap=short, overflow="fold"
        )
    for row in cells:
        table.add_row(*row)
    out = io.StringIO()
    width = shutil.get_terminal_size((110, 24)).columns
    console = Console(file=out, width=width, force_terminal=sys.stdout.isatty())
    console.print(Text(plain(sheet.title), "bold"))
    if sheet.limits:
        console.print(Text(plain(sheet.limits)))
    if sheet.rows:
        console.print(table)
    for note in sheet.notes:
        console.print(Text(plain(note)))
    return "".join(line.rstrip() + "\n" for line in out.getvalue().splitlines())


def _parts(value: object) -> list[str]:
    if isinstance(value, tuple):
        return [str(value[0]), *(str(remark) for remark in value[1:] if remark)]
    if isinstance(value, int | float):
        return [f"{value:,}" if isinstance(value, int) else f"{value:,.2f}"]
    return ["" if value is None else str(value)]
