import click

from stream_app.api.source import Framing, Source
from stream_app.cli import options
from stream_app.render import Format


@click.command()
@click.option("--id", "post", metavar="ID", required=True, help="The post, as JSON and CSV name it.")
@options.format_option
@options.frame_options
@options.source_argument
def command(source: Source, framing: Framing, post: str, format: Format) -> None:
    """Show a post's earliest telling, how it spread, and posts that deny or correct it."""
    options.show([source.trace(post.lstrip("'"), **framing)], format)
