import click

from stream_app.api.source import Framing, Source
from stream_app.cli import options
from stream_app.render import Format


@click.command()
@options.length_option(20, "posts")
@options.format_option
@options.frame_options
@options.source_argument
def command(source: Source, framing: Framing, length: int, format: Format) -> None:
    """List the posts behind a topic and frame, heaviest first."""
    options.show([source.posts(length=length, **framing)], format)
