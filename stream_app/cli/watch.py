from typing import Any

import click

import stream_app
from stream_app.cli import live
from stream_app.render import Format


@click.command()
@click.argument("url", metavar="kafka://HOST:PORT/NAME")
@click.option("--from-start", is_flag=True, help="Begin with what has been published so far.")
@click.option("--bursts", is_flag=True, help="Also each burst of a topic.")
@click.option("--summaries", is_flag=True, help="Also the summaries that anyone asks for.")
@click.option("--tz", default="UTC", show_default=True, help="The zone in which times are shown.")
@live.alert_options
def command(url: str, format: Format, **given: Any) -> None:
    """Print an alert for each moment, as the workers publish them."""
    with live.until_stopped():
        live.show_live(stream_app.watch(url, **given), format)
