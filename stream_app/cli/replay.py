from typing import Any

import click

from offline.base.progress import notices
from stream_app.cli.layout import layout_options
from stream_app.cli.picturing import picture_options
from stream_app.cli.reading import reading_options
from stream_app.cli.terminal import progress_bars


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--into", "url", metavar="kafka://HOST:PORT/NAME", required=True, help="The event.")
@click.option("--speed", type=float, help="Pace by event time: 60 sends a minute of posts each second.")
@click.option("--wait/--no-wait", default=True, show_default=True, help="Until the grid has absorbed them.")
@layout_options
@reading_options
@picture_options
def command(files: tuple[str, ...], url: str, **options: Any) -> None:
    """Publish exports on Kafka, for the workers to absorb."""
    from stream_app.kafka.replay import replay

    with progress_bars() as progress:
        status = replay(files, url, progress=progress, **options)
    if status is None:
        notices.info("Published; `streamgrid status` shows what is not yet absorbed.")
    else:
        notices.info(
            f"Absorbed. The event holds {status.posts:,} posts, "
            f"and has seen {status.duplicates:,} duplicates and {status.rejected:,} rejected records."
        )
