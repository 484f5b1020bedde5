"""The report: one HTML file that holds its data, its scripts and the charting library."""

import base64
import gzip
import hashlib
import html
import json
from pathlib import Path
from string import Template
from typing import Unpack

import msgspec

from offline.base.folders import write_atomically
from stream_app.api.source import Framing, Source
from stream_app.explorer.assets import CHARTS, assets
from stream_app.explorer.contents import Contents, gather
from stream_app.explorer.marks import marked
from stream_app.explorer.plain import plain_report
from stream_app.protocol import Method

_STYLES = ("base.css", "charts.css", "posts.css", "topics.css", "report.css", "print.css")
_START = 'import "streamgrid/report.js";'


def write_report(
    source: Source,
    out: Path,
    *,
    title: str | None = None,
    length: int = 10,
    method: Method = "moments",
    about: str | None = None,
    **framing: Unpack[Framing],
) -> None:
    """Write the report on a frame, by default the whole event. It opens with no server and no network."""
    page = _page(gather(source, title or "Event report", length, method, about, **framing))
    out.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(out, page.encode(errors="replace"))


def _page(contents: Contents) -> str:
    files = assets()
    style = "\n".join(files[name] for name in _STYLES)
    modules = json.dumps({"imports": _modules(files)})
    shown = msgspec.json.encode(marked(contents, contents.summary.filters.get("match")))
    policy = (
        f"default-src 'none'; script-src {_allowed(modules)} {_allowed(_START)} data: blob:; "
        "style-src 'unsafe-inline'; img-src data: blob:; "
        "base-uri 'none'; form-action 'none'"
    )
    return Template(files["report.html"]).substitute(
        policy=policy,
        title=html.escape(contents.title),
        icon=_base64(files["icon.svg"].encode()),
        style=style,
        plain=plain_report(contents),
        contents=shown.decode().replace("<", "\\u003c"),  # no text ends the element
        charts=_base64(gzip.compress(files[CHARTS].encode(), 6, mtime=0)),
        modules=modules,
        start=_START,
    )


def _modules(files: dict[str, str]) -> dict[str, str]:
    """Return an import map of the scripts as data: addresses, from which "./name.js" would lead nowhere."""
    return {
        f"streamgrid/{name}": "data:text/javascript;charset=utf-8;base64,"
        + _base64(text.replace('from "./', 'from "streamgrid/').encode())
        for name, text in sorted(files.items())
        if name.endswith(".js") and name != CHARTS
    }


def _allowed(script: str) -> str:
    """Return what lets this inline script, and no other, past the Content-Security-Policy."""
    return f"'sha256-{_base64(hashlib.sha256(script.encode()).digest())}'"


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
