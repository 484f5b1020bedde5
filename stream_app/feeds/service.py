"""What the feeds of Bluesky and Mastodon share: addresses, and a connection that is made again and again."""

import asyncio
import ipaddress
import random
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress

import aiohttp
from yarl import URL

from offline.base.errors import StreamGridError
from offline.base.progress import notices
from offline.base.version import VERSION
from stream_app.feeds.feed import TICK_S, Outlet

FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.5, 60.0
STEADY_S = 30
"""After a connection that lasted so long, pauses start anew."""
FIRST_TRIES = 4
"""A service that was never reached is given up after so many tries."""
LONGEST_WAIT_S = 900
"""The most that a server can make a feed wait."""
HEARTBEAT_S = 30
MAX_MESSAGE_BYTES = 4 << 20
GATHER_S = 0.25
"""Events are passed on in batches of this much time."""


class Dropped(Exception):
    """The connection is over, and is worth making again."""


def web_address(feed: str) -> URL:
    """Return the address of SERVICE://HOST[:PORT]. Only this machine is reached without TLS.

    >>> str(web_address("mastodon://social.example")), str(web_address("bluesky://127.0.0.1:6008/"))
    ('https://social.example', 'http://127.0.0.1:6008')
    """
    service = feed.partition(":")[0]
    with suppress(ValueError):
        url = URL(feed)
        if url.host and url.path in ("", "/") and not (url.user or url.password or url.query_string):
            return URL.build(scheme="http" if is_local(url) else "https", host=url.host, port=url.port)
    raise StreamGridError(  # not repeated, since it may hold a token
        f"That is no address of a server; write {service}://HOST[:PORT], with no login or path."
    )


def is_local(url: URL) -> bool:
    with suppress(ValueError):
        return url.host == "localhost" or ipaddress.ip_address(url.host or "").is_loopback
    return False


def stay_connected(
    host: str, outlet: Outlet, listen: Callable[[aiohttp.ClientSession, Callable[[], None]], Awaitable[None]]
) -> None:
    """Call `listen` again whenever it ends, until the outlet is stopped. It calls back once connected."""

    async def run() -> None:
        task = asyncio.create_task(_listen_on(host, listen))
        while not (outlet.stopped.is_set() or task.done()):
            await asyncio.wait([task], timeout=TICK_S)
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task

    asyncio.run(run())


async def next_message(socket: aiohttp.ClientWebSocketResponse) -> str | bytes | None:
    """Return a message, or None after a short silence. Raise Dropped at the connection's end."""
    try:
        message = await socket.receive(timeout=GATHER_S)
    except TimeoutError:
        return None
    if message.type not in (aiohttp.WSMsgType.TEXT, aiohttp.WSMsgType.BINARY):
        raise Dropped("the connection was closed")
    data: str | bytes = message.data
    return data


def asked_wait_s(headers: Mapping[str, str] | None) -> float:
    """Return how long a refusal asks to wait."""
    with suppress(ValueError):
        return min(LONGEST_WAIT_S, float((headers or {}).get("Retry-After", 0)))
    return 0


async def _listen_on(
    host: str, listen: Callable[[aiohttp.ClientSession, Callable[[], None]], Awaitable[None]]
) -> None:
    connected_at: float | None = None
    was_reached, failures = False, 0

    def connected() -> None:
        nonlocal connected_at, was_reached
        notices.info(f"Following {host}{' again' if was_reached else '; Ctrl-C stops'}.")
        connected_at, was_reached = time.monotonic(), True

    timeout = aiohttp.ClientTimeout(total=None, connect=15, sock_read=2 * HEARTBEAT_S)
    async with aiohttp.ClientSession(headers={"User-Agent": f"StreamGrid/{VERSION}"}, timeout=timeout) as web:
        while True:
            try:
                await listen(web, connected)
            except (Dropped, aiohttp.ClientError, OSError) as error:
                is_steady = connected_at is not None and time.monotonic() - connected_at > STEADY_S
                failures, connected_at = 1 if is_steady else failures + 1, None
                if not was_reached and failures >= FIRST_TRIES and getattr(error, "status", 0) != 429:
                    raise StreamGridError(
                        f"{host} cannot be followed ({_cause(error)}); check its name and the network."
                    ) from None
                pause_s = min(LONGEST_PAUSE_S, FIRST_PAUSE_S * 2 ** min(failures - 1, 10))
                pause_s = max(
                    pause_s * random.uniform(0.75, 1), asked_wait_s(getattr(error, "headers", None))
                )
                notices.warning(f"{host}: {_cause(error)}; trying again in {pause_s:.1f} s.")
                await asyncio.sleep(pause_s)


def _cause(error: Exception) -> str:
    """Say what went wrong in words of our own. The library's can hold the request, and so a token."""
    if isinstance(error, Dropped):
        return str(error)
    if isinstance(error, aiohttp.ClientResponseError):
        return f"HTTP status {error.status}"
    if isinstance(error, aiohttp.ClientSSLError):
        return "no trusted TLS connection"
    return "no answer in time" if isinstance(error, TimeoutError) else "no connection"
