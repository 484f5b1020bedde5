"""CSV in which text stays text, and which Excel opens by a double click."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

BYTE_ORDER_MARK = "\ufeff"
"""Without it, Excel does not take a file for UTF-8."""
CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+")

_FORMULA = re.compile(r"(^|[;\t])(?=[\s\"]*[-=+@＝＋－＠])")
_NUMBER = re.compile(r"\d{12,}|0\d+|[\d.]+[eE][-+]?\d+")


def plain(text: str) -> str:
    """Put text on one line, without control codes or overrides of the writing direction."""
    return CONTROLS.sub(" ", text)


def csv_lines(rows: Iterable[Sequence[object]]) -> str:
    """A leading apostrophe keeps a spreadsheet from running a formula or rounding an id.

    One also follows a semicolon inside text, where a spreadsheet set for semicolons starts a cell.
    """
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(
        [_guarded(cell) if cell and isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return out.getvalue()


def _guarded(value: str) -> str:
    text = value if value.isprintable() else plain(value)
    if text[0].isalpha() and ";" not in text:  # most are so, and need neither pattern
        return text
    if _NUMBER.fullmatch(text):
        return f"'{text}"
    return _FORMULA.sub(r"\1'", text) if ";" in text or _FORMULA.match(text) else text
