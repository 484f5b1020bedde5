import re
from contextlib import suppress
from typing import TextIO

import click

from offline.base.errors import StreamGridError
from offline.base.progress import notices
from stream_app.cli.options import changeable
from stream_app.cli.terminal import progress_bars
from stream_app.protocol import NoWorker

_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)


@click.command()
@click.argument("source", metavar="SOURCE")
@click.option("--id", "ids", metavar="ID", multiple=True, help="A post's id. Repeatable.")
@click.option(
    "--author", "authors", metavar="NAME", multiple=True, help="All posts of an account. Repeatable."
)
@click.option(
    "--ids",
    "listed",
    type=click.File(encoding="utf-8-sig"),
    help="A file with one id a line, or - for standard input.",
)
def command(source: str, ids: tuple[str, ...], authors: tuple[str, ...], listed: TextIO | None) -> None:
    """Take posts and their reposts out of every answer, for good. `purge` then erases what is left."""
    named = [*ids, *(_read_ids(listed) if listed else ())]
    with progress_bars() as progress, changeable(source, progress) as event:
        before = 0
        with suppress(NoWorker):
            before = event.status().removed
        try:
            event.remove(ids=named, authors=authors, progress=progress)
        except NoWorker as waiting:
            notices.info(str(waiting))
            return
        status = event.status()
    count = status.removed - before
    notices.info(
        f"Removed {count:,} post{'s' * (count != 1)}, reposts included; {status.posts:,} stand."
        if count
        else "No post that stands matches; any that arrives later is removed."
    )


def _read_ids(file: TextIO) -> list[str]:
    """Read a list as it is typed, or saved from a spreadsheet's one column."""
    try:
        lines = [line.strip(" \t\r\n\xa0,;=\"'") for line in file]
    except UnicodeDecodeError:
        raise StreamGridError(f"{file.name} is not UTF-8; save it so.") from None
    ids = [line for line in lines if line]
    ids = ids[1:] if ids and re.fullmatch(r"(?i)(\w+[ _])?ids?", ids[0]) else ids
    for text in ids:
        if _ROUNDED.fullmatch(text):
            raise StreamGridError(
                f"{file.name} has the id {text}, which a spreadsheet rounded; save the ids as text."
            )
        if re.search(r"[\s,;]", text):
            raise StreamGridError(
                f"{file.name} has the line {text[:60]!r}; give one id a line, and nothing else."
            )
    return ids
