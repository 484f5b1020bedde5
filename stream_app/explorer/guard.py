"""What keeps other web sites from reading an event through the browser of someone who explores it."""

from collections.abc import Iterable

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

LOOPBACK = ("localhost", "127.0.0.1", "::1")

_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self' 'unsafe-inline'",  # plotly styles its drawings inline; no style can load anything
    "img-src 'self' data: blob:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def host_name(header: str) -> str:
    """
    >>> host_name("LocalHost:8642"), host_name("[::1]:8642"), host_name("[::1]")
    ('localhost', '::1', '::1')
    """
    name, _, port = header.rpartition(":")
    return (name if name and port.isdigit() else header).strip("[]").lower()


def guard(hosts: Iterable[str]) -> Middleware:
    """Serve only requests that are addressed to loopback or one of `hosts`, on whichever port."""
    known = {*LOOPBACK, *(name for host in hosts for name in (host.lower(), host_name(host)))}

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host", "")
        if host_name(host) not in known:  # a site can point a name of its own at this address
            raise web.HTTPForbidden(text="The explorer does not go by this name; add it with --allow-host.")
        if request.method == "POST":
            if request.headers.get("Origin", f"http://{host}") not in (f"http://{host}", f"https://{host}"):
                raise web.HTTPForbidden(text="The explorer answers only its own page.")
            if request.content_type != "application/json":  # which no form on another site can send
                raise web.HTTPUnsupportedMediaType(text="Send the request as application/json.")
        return await handler(request)

    return check


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
