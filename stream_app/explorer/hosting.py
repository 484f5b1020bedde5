"""Serving the page on a port, in a thread of its own."""

import asyncio
import errno
import ipaddress
import socket
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager

from offline.base.errors import StreamGridError
from stream_app.api.source import Source

USUAL_PORT = 8642
LOCAL = "127.0.0.1"


def listen(host: str = LOCAL, port: int | None = None) -> socket.socket:
    """Take a port: by default the usual one or, if that is taken, any."""
    address = host, USUAL_PORT if port is None else port
    try:
        return socket.create_server(address, family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:  # TypeError: a name that cannot be spelt as a host
        taken = getattr(error, "errno", None) == errno.EADDRINUSE
        if taken and port is None:
            return listen(host, 0)
        cause = "is in use" if taken else "cannot be opened on this machine"
        raise StreamGridError(
            f"Port {address[1]} of {host[:60]!r} {cause}; choose another --port or --host."
        ) from None


@contextmanager
def serving(
    source: Source,
    *,
    title: str,
    host: str = LOCAL,
    port: int | socket.socket | None = None,
    allowed_hosts: Iterable[str] = (),
) -> Iterator[str]:
    """Serve the page until the block ends, and yield its address. `port` may be a socket from `listen`."""
    from aiohttp import web

    from stream_app.explorer.server import make_app

    with ExitStack() as stack:
        listener = stack.enter_context(port if isinstance(port, socket.socket) else listen(host, port))
        bound, number = listener.getsockname()[:2]
        if ipaddress.ip_address(bound).is_unspecified:
            host = "::1" if ":" in bound else LOCAL
        app = make_app(source, title=title, hosts=(host, *allowed_hosts))
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=1, handler_cancellation=True)
        loop = stack.enter_context(_running_loop())
        asyncio.run_coroutine_threadsafe(runner.setup(), loop).result()
        stack.callback(lambda: asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result())
        asyncio.run_coroutine_threadsafe(web.SockSite(runner, listener).start(), loop).result()
        yield f"http://[{host}]:{number}/" if ":" in host else f"http://{host}:{number}/"


@contextmanager
def _running_loop() -> Iterator[asyncio.AbstractEventLoop]:
    with closing(asyncio.new_event_loop()) as loop:
        thread = threading.Thread(target=loop.run_forever, name="explorer", daemon=True)
        thread.start()
        try:
            yield loop
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
