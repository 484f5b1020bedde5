"""Assigned posts made by hand, for tests of the pure parts."""

import itertools
from types import SimpleNamespace

import numpy as np

from offline.base.times import MINUTE_US
from stream_app.engine.event import Event
from stream_app.engine.grid.blocks import Accounts, Block
from stream_app.engine.grid.bursts import GUARDED
from stream_app.engine.grid.columns import FIELDS, POST_FIELDS, Columns
from stream_app.engine.grid.scales import Scale
from stream_app.engine.selection import Selection
from stream_app.engine.summaries.frame import Frame

MINUTE = Scale(MINUTE_US)
START = 30_000_000  # a minute in 2027


def columns(minutes, terms=None, **given):
    """One post at each of the minutes after START. Ids and copy keys count up unless given."""
    count = len(minutes)
    terms = [[]] * count if terms is None else terms
    arrays = dict.fromkeys(FIELDS, np.empty(0)) | dict.fromkeys(POST_FIELDS, np.zeros(count))
    arrays |= {"id_key": np.arange(count), "copy_key": np.arange(count), "reposts": np.full(count, -1)}
    arrays |= {
        "time_us": (np.array(minutes, np.int64) + START) * MINUTE_US,
        "term_count": [len(set(own)) for own in terms],
        "terms": [term for own in terms for term in sorted(set(own))],
        "term_counts": [own.count(term) for own in terms for term in sorted(set(own))],
    }
    return Columns.of(arrays | given)


class Held:
    """The engine's `Stored`, in memory: one block, and nothing derived beforehand."""

    accounts = Accounts()
    _serials = itertools.count(1)

    def __init__(self, posts, model):
        self.model, self._posts = model, posts.take(posts.order())
        first_us, last_us = self._posts.time_us[[0, -1]].tolist()
        self.blocks = [Block(0, len(posts), first_us, last_us, next(self._serials))]

    def posts(self, block):
        return self._posts

    def derived(self, kind, blocks, make):
        return make()


def model_of(idf, topic_count):
    return SimpleNamespace(
        idf=np.array(idf, np.float32),
        common=np.zeros(len(idf), bool),
        names=np.zeros(len(idf), bool),
        terms=[f"term{term}" for term in range(len(idf))],
        term_space=len(idf),
        topic_count=topic_count,
    )


def frame_of(posts, idf=(1,), topic_count=2, earlier=None):
    """The whole event by the minute. It carries on the grids of an `earlier` frame."""
    stored = Held(posts, earlier.model if earlier else model_of(idf, topic_count))
    event = Event(stored, earlier and earlier.event)
    return Frame(*event.default_frame, MINUTE, event, Selection(stored))


def timeline_bursts(counts, detector=GUARDED):
    """The bursts of one topic with these counts a minute, in an event that has a post in every minute."""
    minutes = np.repeat(np.arange(len(counts)), counts)
    posts = columns([*minutes, *range(len(counts))], topic=[0] * len(minutes) + [-1] * len(counts))
    return bursts_of(frame_of(posts, topic_count=1).grid(detector), 0)


def bursts_of(grid, topic):
    found = grid.bursts()
    found = found.take(found.topic == topic)
    return [(start - START, end - START) for start, end in zip(found.start, found.end, strict=True)]
