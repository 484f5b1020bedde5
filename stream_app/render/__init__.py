"""Replies as text, for the commands and the explorer's downloads. Post text stays text in every format."""

from collections.abc import Iterable, Iterator

import msgspec

from stream_app.render.formats import FORMATS, Format, Sheet, as_csv, as_json, as_markdown, as_table
from stream_app.render.sheets import sheet_of

__all__ = ["FORMATS", "Format", "Sheet", "render", "render_all", "render_sheet"]


def render(reply: msgspec.Struct, format: Format) -> str:
    return "".join(render_all([reply], format))


def render_all(replies: Iterable[msgspec.Struct], format: Format) -> Iterator[str]:
    """Yield the text of each reply as it comes. Together they make one document: a CSV has one header."""
    for number, reply in enumerate(replies):
        yield render_sheet(sheet_of(reply), format, first=number == 0)


def render_sheet(sheet: Sheet, format: Format, *, first: bool = True) -> str:
    if format == "json":
        return "".join(map(as_json, sheet.objects))
    if format == "csv":
        return as_csv(sheet, header=first)
    return ("" if first else "\n") + (as_markdown(sheet) if format == "md" else as_table(sheet))
