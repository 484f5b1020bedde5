from typing import Any, get_args

import click

from stream_app.api.source import Framing, Source
from stream_app.cli import options
from stream_app.protocol import PostOrder
from stream_app.render import Format


@click.command()
@options.length_option(20, "posts")
@click.option("--sort", type=click.Choice(get_args(PostOrder)), default="weight", show_default=True)
@click.option(
    "--page", type=click.IntRange(1), default=1, show_default=True, help="Which page of that length."
)
@click.option("--offset", type=click.IntRange(0), default=0, help="Pass over so many posts first.")
@click.option("--unfold", is_flag=True, help="List every repost and copy, not one post for each text.")
@options.format_option
@options.frame_options
@options.source_argument
def command(
    source: Source, framing: Framing, length: int, page: int, offset: int, format: Format, **asked: Any
) -> None:
    """List the posts behind a topic and frame, a page at a time."""
    options.show(
        [source.posts(length=length, offset=offset + (page - 1) * length, **asked, **framing)], format
    )
