"""Assigned posts made by hand, for tests of the pure parts."""

from types import SimpleNamespace

import numpy as np

from offline.base.times import MINUTE_US
from stream_app.engine.grid.bursts import GUARDED
from stream_app.engine.grid.columns import FIELDS, POST_FIELDS, Columns
from stream_app.engine.grid.scales import Scale
from stream_app.engine.grid.stream_grid import StreamGrid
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


def timeline_bursts(counts, detector=GUARDED):
    """The bursts of one topic with these counts a minute, in an event that has a post in every minute."""
    minutes = np.repeat(np.arange(len(counts)), counts)
    event = StreamGrid(1)
    event.add(columns([*minutes, *range(len(counts))], topic=[0] * len(minutes) + [-1] * len(counts)))
    return bursts_of(event.at(MINUTE, detector), 0)


def bursts_of(grid, topic):
    found = grid.bursts()
    found = found.take(found.topic == topic)
    return [(start - START, end - START) for start, end in zip(found.start, found.end, strict=True)]


def frame_of(posts, idf, topic_count=2):
    event = StreamGrid(topic_count)
    event.add(posts)
    model = SimpleNamespace(
        idf=np.array(idf, np.float32),
        common=np.zeros(len(idf), bool),
        term_space=len(idf),
        topic_count=topic_count,
    )
    return Frame(*event.default_frame, MINUTE, event.posts.between(*event.default_frame), event, model)
