"""A server on a free loopback port, and what the tests of the page and the report both look for."""

import asyncio
import threading
from contextlib import contextmanager

from aiohttp.test_utils import TestServer

from stream_app.explorer.server import make_app

MARKUP = '</script><img src=x onerror="window.hacked=1"><b>bold</b><!-- $title \u2028 javascript:alert(1)'
AUTHOR = "<i onclick=alert(1)>mallory</i>"
MARKUP_FRAME = {"from": "2025-09-19T03:00:00.400Z", "to": "2025-09-19T03:00:00.600Z"}


@contextmanager
def serving(source, **options):
    """Yield the page's address."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    server = TestServer(make_app(source, **{"title": "Larkhaven"} | options))
    try:
        asyncio.run_coroutine_threadsafe(server.start_server(), loop).result()
        yield f"http://127.0.0.1:{server.port}/"
    finally:
        asyncio.run_coroutine_threadsafe(server.close(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


def ids_in(part):
    return part.locator(".post").evaluate_all("posts => posts.map(post => post.dataset.id)")
