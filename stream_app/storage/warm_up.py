"""Compiling or loading the kernels, so that a server's first request does not wait for them."""

import tempfile
from contextlib import closing
from pathlib import Path

import polars as pl

from offline.model.model import Model
from offline.posts.post import SCHEMA
from stream_app.engine.engine import answer
from stream_app.engine.event import Event
from stream_app.engine.summaries import album
from stream_app.protocol import Request
from stream_app.storage.record.runs import Run
from stream_app.storage.store import Store
from stream_app.storage.writer import Writer


def warm_up(model: Model) -> None:
    """Store a few made-up posts, and summarise and search them."""
    text = " ".join(model.top_terms(0, 5)) or "harbour lights flicker"
    posts = [{"id": str(n), "time_us": n // 20, "text": f"{text} {n}", "media": []} for n in range(40)]
    with tempfile.TemporaryDirectory() as scratch, closing(Store(Path(scratch), create=True)) as store:
        writer = Writer(store)
        writer.begin(model)
        writer.absorb(Run.of(pl.DataFrame(posts, SCHEMA), None))
        writer.settle()
        for method in ("moments", "paper"):
            answer(Event(writer.event()), Request(request_id="", method=method))
        for kind in ("volume", "posts"):
            answer(Event(writer.event()), Request(request_id="", kind=kind, match="1 OR 2"))
    album.warm_up()
