"""The options of every command that reads exports."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import click

from offline.posts.options import ReadOptions

_COLUMNS = {
    "text": "the post's text",
    "time": "its time; DATE+TIME names two columns",
    "id": "its id",
    "author": "its author",
    "reposts": "its repost count",
    "repost-of": "the id of a repost's original",
    "media": "its pictures",
    "url": "its link",
}
_OPTIONS = (
    click.option(
        "--tz", default="UTC", metavar="ZONE", help="Zone of times that name none, and of all output."
    ),
    click.option(
        "--start", metavar="TIME", help="When the recording began, if the file's times are offsets."
    ),
    click.option(
        "--date-order", type=click.Choice(["dmy", "mdy", "ymd"]), help="How to read dates like 03/04/2024."
    ),
    click.option("--encoding", default="utf-8", metavar="NAME", help="For a file that is not UTF-8."),
    click.option("--sheet", metavar="NAME", help="The workbook's sheet to read."),
    click.option("--shape", metavar="FILE", help="A TOML file that describes another tool's records."),
    *(
        click.option(f"--{field}-column", metavar="NAME", help=f"The column with {meaning}.")
        for field, meaning in _COLUMNS.items()
    ),
)


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add --tz and the readers' options, and pass them as the one argument `reading`."""

    @functools.wraps(command)
    def run(*args: Any, **given: Any) -> None:
        options = {field.name: given.pop(field.name) for field in dataclasses.fields(ReadOptions)}
        command(*args, reading=ReadOptions(**options), **given)

    for option in reversed(_OPTIONS):
        run = option(run)
    return run
