from pathlib import Path
from typing import Any

import click

import stream_app
from offline.base.progress import notices
from stream_app.cli.options import model_option
from stream_app.cli.picturing import picture_options
from stream_app.cli.reading import reading_options
from stream_app.cli.terminal import progress_bars
from stream_app.cli.training import training_options


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "--out", type=click.Path(path_type=Path), required=True, help="The event folder to make or add to."
)
@model_option
@training_options
@reading_options
@picture_options
def command(files: tuple[str, ...], out: Path, **options: Any) -> None:
    """Train a model unless given one, and fill an event folder."""
    with progress_bars() as progress:
        stream_app.build(files, out, progress=progress, **options)
    with stream_app.open(out) as event:
        status = event.status()
    notices.info(
        f"{out} holds {status.posts:,} posts ({status.assigned:,} assigned, {status.unassigned:,} not), "
        f"besides {status.duplicates:,} duplicates, {status.removed:,} removed posts and "
        f"{status.rejected:,} rejected records."
    )
