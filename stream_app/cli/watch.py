from contextlib import suppress

import click

from stream_app.cli.options import show
from stream_app.render import Format


@click.command()
@click.argument("url", metavar="kafka://HOST:PORT/NAME")
@click.option("--from-start", is_flag=True, help="Begin with what has been published so far.")
@click.option("--tz", default="UTC", show_default=True, help="The zone in which times are shown.")
@click.option("--format", type=click.Choice(["table", "json", "md"]), default="table", show_default=True)
def command(url: str, from_start: bool, tz: str, format: Format) -> None:
    """Print bursts and summaries as the workers publish them."""
    from stream_app.kafka.watch import watch

    with suppress(KeyboardInterrupt):
        show(watch(url, tz=tz, from_start=from_start), format)
