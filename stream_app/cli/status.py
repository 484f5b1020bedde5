import click

from stream_app.api.source import Source
from stream_app.cli import options
from stream_app.render import Format


@click.command()
@options.format_option
@options.source_argument
def command(source: Source, format: Format) -> None:
    """Account for every record, and show the span and the model."""
    options.show([source.status()], format)
