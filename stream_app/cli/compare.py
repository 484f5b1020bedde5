from pathlib import Path

import click

from offline.base.errors import StreamGridError
from stream_app.api.source import Framing, Source
from stream_app.cli import options
from stream_app.protocol import METHODS, Method
from stream_app.render import Format


@click.command()
@options.length_option(5, "posts in each summary")
@click.option(
    "--method", "methods", type=click.Choice(METHODS), multiple=True, help="May be repeated.  [default: all]"
)
@click.option(
    "--reference",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A text file with your own summary, against which each method gets ROUGE scores.",
)
@options.format_option
@options.frame_options
@options.source_argument
def command(
    source: Source,
    framing: Framing,
    length: int,
    methods: tuple[Method, ...],
    reference: Path | None,
    format: Format,
) -> None:
    """Show the methods side by side on a frame, or on the top five bursts."""
    try:
        text = None if reference is None else reference.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise StreamGridError(f"{reference} is not UTF-8 text; save it as plain text in UTF-8.") from None
    options.show(source.compare(methods=methods or METHODS, length=length, reference=text, **framing), format)
