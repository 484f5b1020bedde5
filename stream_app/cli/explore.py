import errno
import functools
import socket
from typing import Any

import click

from offline.base.errors import StreamGridError
from stream_app.api.source import Source
from stream_app.cli import options
from stream_app.explorer.title import title_of

USUAL_PORT = 8642


def _listening(command: options.Command) -> options.Command:
    """Take the port before a file is trained on, and pass it as `listener`."""

    @functools.wraps(command)
    def run(*, port: int | None, **given: Any) -> None:
        with _listen(given["host"], port) as listener:
            command(listener=listener, **given)

    return run


def _listen(host: str, port: int | None) -> socket.socket:
    address = host, USUAL_PORT if port is None else port
    try:
        return socket.create_server(address, family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:  # TypeError: a name that cannot be spelt as a host
        taken = getattr(error, "errno", None) == errno.EADDRINUSE
        if taken and port is None:
            return _listen(host, 0)
        cause = "is in use" if taken else "cannot be opened on this machine"
        raise StreamGridError(
            f"Port {address[1]} of {host[:60]!r} {cause}; choose another --port or --host."
        ) from None


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), help=f"0 takes any free one.  [default: {USUAL_PORT}, if free]"
)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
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
    """Serve a page on which to see the event and summarise any frame of it."""
    import ipaddress

    from aiohttp import web

    from stream_app.explorer.server import make_app

    bound, port = listener.getsockname()[:2]
    if ipaddress.ip_address(bound).is_unspecified:
        host = "::1" if ":" in bound else "127.0.0.1"
    if not ipaddress.ip_address(bound).is_loopback:
        click.echo("The page has no login: whoever can reach this port can read the posts.", err=True)
    address = f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"

    def announce(*_: object) -> None:
        click.echo(address)
        click.echo("Open this address in a browser; Ctrl+C stops the explorer.", err=True)
        if launch:
            click.launch(address)

    title = title or title_of(click.get_current_context().params["sources"][0])
    app = make_app(source, title=title, hosts=(host, *allow_host))
    web.run_app(app, sock=listener, print=announce, access_log=None, shutdown_timeout=1)
