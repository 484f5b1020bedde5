import functools
import signal
import socket
import time
from contextlib import suppress
from typing import Any

import click

from stream_app.api.source import Source
from stream_app.cli import options
from stream_app.explorer.hosting import LOCAL, USUAL_PORT, listen, serving
from stream_app.explorer.title import title_of
from stream_app.explorer.waiting import wait_for


def _listening(command: options.Command) -> options.Command:
    """Take the port before a file is trained on or an event waited for, and pass it as `listener`."""

    @functools.wraps(command)
    def run(*, port: int | None, **given: Any) -> None:
        with listen(given["host"], port) as listener:
            if len(given["sources"]) == 1:
                wait_for(given["sources"][0])
            command(listener=listener, **given)

    return run


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), help=f"0 takes any free one.  [default: {USUAL_PORT}, if free]"
)
@click.option("--host", default=LOCAL, show_default=True, help="The address to listen on.")
@click.option("--allow-host", metavar="NAME", multiple=True, help="Also answer under this name or address.")
@click.option("--title", help="The page's heading.  [default: from SOURCE]")
@click.option("--open", "launch", is_flag=True, help="Open the page in a browser.")
@_listening
@options.source_argument
def command(
    source: Source,
    listener: socket.socket,
    host: str,
    allow_host: tuple[str, ...],
    title: str | None,
    launch: bool,
) -> None:
    """Serve a page on which to see the event, search it and summarise any frame of it."""
    import ipaddress

    if not ipaddress.ip_address(listener.getsockname()[0]).is_loopback:
        click.echo("The page has no login: whoever can reach this port can read the posts.", err=True)
    title = title or title_of(click.get_current_context().params["sources"][0])
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        serving(source, title=title, host=host, port=listener, allowed_hosts=allow_host) as address,
    ):
        click.echo(address)
        click.echo("Open this address in a browser; Ctrl+C stops the explorer.", err=True)
        if launch:
            click.launch(address)
        while True:
            time.sleep(3600)
