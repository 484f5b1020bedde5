import click

from stream_app.api.source import Framing, Source
from stream_app.cli import options
from stream_app.protocol import Method
from stream_app.render import Format


@click.command()
@options.length_option(10, "bursts")
@options.method_option
@options.format_option
@options.frame_options
@options.source_argument
def command(source: Source, framing: Framing, length: int, method: Method, format: Format) -> None:
    """List the event's top bursts by rate, or one topic's.

    With --method paper the detector runs as published; otherwise it is guarded against noise.
    """
    options.show([source.bursts(length=length, method=method, **framing)], format)
