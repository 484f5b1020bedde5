"""An event in a real store, fed from data frames."""

import tempfile
import weakref
from pathlib import Path

import polars as pl

from offline.posts.readers.records import posts_of_records
from stream_app.engine.engine import answer
from stream_app.engine.event import Event
from stream_app.protocol import make_request
from stream_app.storage.record.identity import post_numbers
from stream_app.storage.record.runs import Run
from stream_app.storage.store import Store
from stream_app.storage.writer import Writer


def distinct(posts):
    """The number of posts that an event makes of a data frame's records."""
    return len(set(post_numbers(Run.of(posts, None).records)))


def scratch_store(owner):
    """A store that is closed and deleted with its owner."""
    folder = tempfile.TemporaryDirectory()
    store = Store(Path(folder.name), create=True)
    weakref.finalize(owner, lambda: (store.close(), folder.cleanup()))
    return store


class Fed:
    def __init__(self, model, *batches):
        self.writer = Writer(scratch_store(self))
        self.writer.begin(model)
        self.writer.settle()
        self.event = Event(self.writer.event())
        for batch in batches:
            self.feed(batch)

    def feed(self, posts, *, settle=False):
        """Take a data frame, or records in the documented form, removals included."""
        if not isinstance(posts, pl.DataFrame):
            batch = posts_of_records(posts)
            assert not batch.rejected
            self.writer.remove(batch.removals)
            posts = batch.posts
        self.writer.absorb(Run.of(posts, None))
        if settle:
            self.writer.settle()
        self.writer.commit()
        self.event = Event(self.writer.event(), self.event)
        return self

    def answer(self, request, check=lambda: None):
        return answer(self.event, request, check)

    def ask(self, **fields):
        return self.answer(make_request({"request_id": "r", **fields}))

    def texts(self):
        return sorted(post.text for post in self.ask(method="random", length=1000, to="2100-01-01").posts)
