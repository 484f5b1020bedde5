from typing import get_args

import click

from stream_app.api.source import Framing, Source
from stream_app.cli import options
from stream_app.protocol import MAX_LENGTH, TopicOrder
from stream_app.render import Format


@click.command()
@options.length_option(MAX_LENGTH, "topics")
@click.option("--sort", type=click.Choice(get_args(TopicOrder)), default="posts", show_default=True)
@options.format_option
@options.frame_options
@options.source_argument
def command(source: Source, framing: Framing, length: int, sort: TopicOrder, format: Format) -> None:
    """List the topics with their size, timeline, peakiness and persistence."""
    options.show([source.topics(length=length, sort=sort, **framing)], format)
