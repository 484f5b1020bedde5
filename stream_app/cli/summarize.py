from typing import Any

import click

from stream_app.api.source import Framing, Source
from stream_app.cli import options
from stream_app.render import Format


@click.command()
@options.length_option(10, "posts in a summary")
@options.method_option
@click.option("--every", metavar="STEP", help="One summary for each slice of this length, such as 15m or 1d.")
@click.option("--about", metavar="TEXT", help="Summarise what bears on these plain words.")
@options.format_option
@options.frame_options
@options.source_argument
def command(source: Source, framing: Framing, every: str | None, format: Format, **asked: Any) -> None:
    """Choose the posts that tell what happened in a frame."""
    if every is None:
        options.show([source.summarize(**asked, **framing)], format)
    else:
        options.show(source.summarize_every(every, **asked, **framing), format)
