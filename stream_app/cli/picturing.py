"""The options of every command that opens the pictures of posts."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from offline.pictures.options import PictureOptions


def picture_options(function: Callable[..., None]) -> Callable[..., None]:
    """Add the options to a command, which receives them as the one argument `picturing`."""

    @click.option(
        "--media-folder",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        help="Where picture paths in posts start.  [default: the export's folder]",
    )
    @click.option("--download", is_flag=True, help="Download the pictures that posts give by address.")
    @click.option(
        "--allow-private", is_flag=True, help="Let --download reach this computer and its local network."
    )
    @functools.wraps(function)
    def command(*, media_folder: Path | None, download: bool, allow_private: bool, **others: Any) -> None:
        picturing = PictureOptions(media_folder=media_folder, download=download, allow_private=allow_private)
        function(picturing=picturing, **others)

    return command
