"""Servers on loopback that stand in for Jetstream, a Mastodon server and a webhook."""

import _thread
import asyncio
import threading
from contextlib import closing, contextmanager
from zoneinfo import ZoneInfo

from aiohttp import web

import stream_app
from offline.base.progress import silent
from offline.pictures.options import PictureOptions
from offline.posts.options import ReadOptions
from stream_app.feeds.choice import feed_of
from stream_app.feeds.into_folder import follow_into_folder


@contextmanager
def server(routes):
    """Yield the port of a server with these handlers by path."""
    app, loop = web.Application(), asyncio.new_event_loop()
    for path, handler in routes.items():
        app.router.add_route("*", path, handler)
    runner = web.AppRunner(app, shutdown_timeout=0.1)
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0).start())
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield runner.addresses[0][1]
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


async def stream_to(request, messages, *, drop):
    """Send messages on a WebSocket, and then cut the connection or stay."""
    socket = web.WebSocketResponse()
    await socket.prepare(request)
    for message in messages:
        await (socket.send_str(message) if isinstance(message, str) else socket.send_json(message))
    if drop:
        await asyncio.sleep(0.3)
        request.transport.abort()
    async for _ in socket:
        pass
    return socket


def follow_until(address, match, folder, condition):
    """Follow until the event's texts by id meet a condition; return them and the status."""
    feed = feed_of(address, match, None, ReadOptions(), PictureOptions(), silent)
    watchdog = threading.Timer(120, _thread.interrupt_main)
    watchdog.start()
    try:
        with closing(follow_into_folder(feed, folder, 1, ZoneInfo("UTC"))) as turns:
            while True:
                next(turns)
                with stream_app.open(folder) as event:
                    posts = event.posts(length=1000, sort="earliest", unfold=True).posts
                    if condition(texts := {post.id: post.text for post in posts}):
                        return texts, event.status()
    except KeyboardInterrupt:
        raise AssertionError("The condition was never met.") from None
    finally:
        watchdog.cancel()
