"""The four output formats, each with what it takes to keep text from acting as anything else."""

import csv
import io
import re
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import msgspec

Format = Literal["table", "json", "csv", "md"]
FORMATS: tuple[Format, ...] = get_args(Format)

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+")
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$!#]|(?<=\w)[:@](?=//|\w+\.)|(?<=www)\.")
_FORMULA = re.compile(r"(^|[;\t])(?=[\s\"]*[-=+@＝＋－＠])")
_NUMBER = re.compile(r"\d{12,}|0\d+|[\d.]+[eE][-+]?\d+")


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
    """With `columns`, the table and Markdown. A cell that is a tuple holds text and then remarks on it."""
    notes: Sequence[str] = ()


def plain(text: str) -> str:
    """Put text on one line, without control codes or overrides of the writing direction."""
    return _CONTROLS.sub(" ", text)


def as_json(value: object) -> str:
    line = msgspec.json.encode(value).decode()
    return _CONTROLS.sub(lambda found: "".join(f"\\u{ord(c):04x}" for c in found[0]), line) + "\n"


def as_csv(sheet: Sheet, *, header: bool = True) -> str:
    """A leading apostrophe keeps a spreadsheet from running a formula or rounding an id.

    One also follows a semicolon inside text, where a spreadsheet set for semicolons starts a cell.
    """

    def cell(value: object) -> object:
        if not isinstance(value, str):
            return value
        text = plain(value)
        return f"'{text}" if _NUMBER.fullmatch(text) else _FORMULA.sub(r"\1'", text)

    out = io.StringIO()
    rows = [sheet.fields] * header + [[cell(value) for value in record] for record in sheet.records]
    csv.writer(out, lineterminator="\n").writerows(rows)
    return out.getvalue()


def as_markdown(sheet: Sheet) -> str:
    def escaped(text: str) -> str:
        return _MARKUP.sub(r"\\\g<0>", plain(text))

    def line(cells: Sequence[object]) -> str:
        return "| " + " | ".join(" — ".join(map(escaped, _parts(cell))) for cell in cells) + " |"

    table = [line(sheet.columns), "|" + "---|" * len(sheet.columns), *map(line, sheet.rows)]
    blocks = [
        f"### {escaped(sheet.title)}",
        *(["\n".join(table)] if sheet.rows else []),
        *map(escaped, sheet.notes),
    ]
    return "\n\n".join(blocks) + "\n"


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
