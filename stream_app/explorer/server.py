"""The page's server: its files, and the request protocol over HTTP. It only reads the event."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from pathlib import PurePath

import msgspec
from aiohttp import web

from offline.base.errors import StreamGridError
from offline.base.times import show_duration
from offline.text.languages import LANGUAGES
from stream_app.api.comparison import compare_summaries
from stream_app.api.source import Source
from stream_app.engine.answers.overviews import MAX_GRID_INTERVALS
from stream_app.engine.grid.scales import LONG_STEPS_US, SHORT_STEPS_US, STEPS_US
from stream_app.explorer.assets import assets
from stream_app.explorer.busy import busy_frame
from stream_app.explorer.guard import add_headers, guard
from stream_app.explorer.marks import marked
from stream_app.protocol import (
    MAX_LENGTH,
    MAX_REQUEST_BYTES,
    METHODS,
    Abandoned,
    Failure,
    Request,
    Summary,
    decode_request,
)
from stream_app.render import Format, render

_FILE_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_DOWNLOADS: dict[Format, str] = {"md": "text/markdown", "csv": "text/csv", "json": "application/json"}

Check = Callable[[], None]


def make_app(source: Source, *, title: str, hosts: Iterable[str] = ()) -> web.Application:
    """`hosts` are the names, besides loopback's, under which the page may be asked for."""
    files = assets()

    async def file(http: web.Request) -> web.Response:
        name = http.match_info.get("name", "page.html")
        if name not in files:
            raise web.HTTPNotFound
        return web.Response(text=files[name], content_type=_FILE_TYPES[PurePath(name).suffix])

    async def about(http: web.Request) -> web.Response:
        choices = {
            "methods": METHODS,
            "scales": [show_duration(step_us) for step_us in (*SHORT_STEPS_US, *STEPS_US, *LONG_STEPS_US)],
            "languages": LANGUAGES[1:],
            "max_length": MAX_LENGTH,
            "max_intervals": MAX_GRID_INTERVALS,
        }
        return _json({"title": title, "tz": source.tz, **choices})

    async def busy(http: web.Request) -> web.Response:
        return await _in_thread(None, lambda check: _json(busy_frame(source)))

    async def answer(http: web.Request) -> web.Response:
        request = decode_request(await http.read())
        if isinstance(request, Failure):
            return _json(request)
        return await _in_thread(
            request.request_id, lambda check: _respond(source, request, http.query, check)
        )

    async def warm_up(app: web.Application) -> AsyncIterator[None]:
        """Load the kernels while the browser loads the page, and not when it asks for its first summary."""
        request = Request(request_id="")
        task = asyncio.create_task(_in_thread(None, lambda check: _json(source.answer(request, check))))
        yield
        task.cancel()

    app = web.Application(middlewares=[guard(hosts)], client_max_size=2 * MAX_REQUEST_BYTES)
    app.on_response_prepare.append(add_headers)
    app.cleanup_ctx.append(warm_up)
    app.add_routes(
        [
            web.get("/", file),
            web.get("/static/{name}", file),
            web.get("/about", about),
            web.post("/busy", busy),
            web.post("/answer", answer),
        ]
    )
    return app


async def _in_thread(request_id: str | None, work: Callable[[Check], web.Response]) -> web.Response:
    """Run `work(check)`. Once the client has gone, `check` raises and so ends it."""
    gone = threading.Event()

    def check() -> None:
        if gone.is_set():
            raise Abandoned("The page has gone.")

    try:
        return await asyncio.to_thread(work, check)
    except StreamGridError as error:
        return _json(Failure(request_id, str(error)))
    finally:
        gone.set()


def _respond(source: Source, request: Request, query: Mapping[str, str], check: Check) -> web.Response:
    format = query.get("format")
    if format is None:
        reply = source.answer(request, check)
        return _json(marked(reply, request.match) if "marks" in query else reply)
    if format not in _DOWNLOADS or request.kind in ("grid", "volume", "picture", "export", "alerts"):
        raise StreamGridError(f"A {request.kind} reply has no format {format[:20]!r}; leave the format out.")
    if "methods" in query:
        summaries = _by_each(query["methods"].split(","), source, request, check)
        text = render(compare_summaries(summaries, None), format)
    else:
        text = render(source.answer(request, check), format)
    return web.Response(text=text, content_type=_DOWNLOADS[format])


def _by_each(methods: list[str], source: Source, request: Request, check: Check) -> list[Summary]:
    if request.kind != "summary" or not set(methods) <= set(METHODS):
        raise StreamGridError(f"Only summaries can be compared, by some of {', '.join(METHODS)}.")
    asked = [msgspec.structs.replace(request, method=method) for method in METHODS if method in methods]
    return [reply for one in asked if isinstance(reply := source.answer(one, check), Summary)]


def _json(reply: object) -> web.Response:
    status = 400 if isinstance(reply, Failure) else 200
    return web.Response(body=msgspec.json.encode(reply), status=status, content_type="application/json")
