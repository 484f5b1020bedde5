from pathlib import Path

import click

from offline.base.progress import notices
from stream_app.cli.options import changeable
from stream_app.cli.terminal import progress_bars


@click.command()
@click.argument("source", metavar="SOURCE")
@click.option(
    "--data-dir",
    "folders",
    type=click.Path(path_type=Path),
    multiple=True,
    help="On Kafka, a worker's folder to empty, besides those that were used on this host. Repeatable.",
)
def command(source: str, folders: tuple[Path, ...]) -> None:
    """Erase what is left of removed and replaced posts. On Kafka, stop the workers first."""
    with progress_bars() as progress, changeable(source, progress) as event:
        event.purge(worker_folders=folders, progress=progress)
    notices.info(f"Purged {source}.")
