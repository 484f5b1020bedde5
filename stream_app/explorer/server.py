"""The page's server: its files, and the request protocol over HTTP."""

import asyncio
from collections.abc import Iterable
from pathlib import PurePath

import msgspec
from aiohttp import web

from offline.base.errors import StreamGridError
from stream_app.api.source import Source
from stream_app.explorer.assets import assets
from stream_app.explorer.guard import add_headers, guard
from stream_app.protocol import MAX_LENGTH, MAX_REQUEST_BYTES, METHODS, Failure, Request, decode_request
from stream_app.render import Format, render

_FILE_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_DOWNLOADS: dict[Format, str] = {"md": "text/markdown", "csv": "text/csv", "json": "application/json"}


def make_app(source: Source, *, title: str, hosts: Iterable[str] = ()) -> web.Application:
    """`hosts` are the names, besides loopback's, under which the page may be asked for."""
    files = assets()

    async def file(http: web.Request) -> web.Response:
        name = http.match_info.get("name", "page.html")
        if name not in files:
            raise web.HTTPNotFound
        return web.Response(text=files[name], content_type=_FILE_TYPES[PurePath(name).suffix])

    async def about(http: web.Request) -> web.Response:
        return _json({"title": title, "tz": source.tz, "methods": METHODS, "max_length": MAX_LENGTH})

    async def answer(http: web.Request) -> web.Response:
        request = decode_request(await http.read())
        if isinstance(request, Failure):
            return _json(request)
        try:
            return await asyncio.to_thread(_respond, source, request, http.query.get("format"))
        except StreamGridError as error:
            return _json(Failure(request.request_id, str(error)))

    app = web.Application(middlewares=[guard(hosts)], client_max_size=2 * MAX_REQUEST_BYTES)
    app.on_response_prepare.append(add_headers)
    app.add_routes(
        [
            web.get("/", file),
            web.get("/static/{name}", file),
            web.get("/about", about),
            web.post("/answer", answer),
        ]
    )
    return app


def _respond(source: Source, request: Request, format: str | None) -> web.Response:
    if format is None:
        return _json(source.answer(request))
    if format not in _DOWNLOADS or request.kind in ("grid", "picture"):
        raise StreamGridError(f"A {request.kind} reply has no format {format[:20]!r}; leave the format out.")
    return web.Response(text=render(source.answer(request), format), content_type=_DOWNLOADS[format])


def _json(reply: object) -> web.Response:
    status = 400 if isinstance(reply, Failure) else 200
    return web.Response(body=msgspec.json.encode(reply), status=status, content_type="application/json")
