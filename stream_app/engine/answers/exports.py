"""Every post with what was derived from it, in pages that fit a Kafka record."""

from collections.abc import Callable
from zoneinfo import ZoneInfo

import msgspec
import numpy as np
from msgspec.structs import replace

from offline.base.errors import StreamGridError
from offline.base.kernels import Ints
from offline.base.times import show_time
from offline.model.model import UNASSIGNED
from stream_app.engine.answers.framing import check_topic, frame_bounds
from stream_app.engine.bodies import Body
from stream_app.engine.event import Event, whole_seconds
from stream_app.engine.filters import filter_of
from stream_app.engine.grid.columns import Columns
from stream_app.engine.keys import language_of
from stream_app.engine.selection import Selection
from stream_app.protocol import Export, ExportedPost, Request, filters_of

PAGE_BYTES = 900_000
_FIELD_BYTES = 260
"""About what JSON adds to a post's body."""


def export_page(event: Event, request: Request, zone: ZoneInfo, check: Callable[[], None]) -> Export:
    """With no frame it has the stray posts too. A page is a block's at most, so it may be short or empty."""
    check_topic(request, event)
    start_us, end_us = frame_bounds(request, event, zone)
    if event.extent and (request.start, request.end, request.last) == (None, None, None):
        start_us, end_us = whole_seconds(*event.extent)
    after = _cursor(request.after)
    wanted = replace(filter_of(request), topic=request.topic, pictures=request.pictures)
    selection, posts, last = Selection(event.stored, wanted, check), [], None
    for block in selection.touched(max(start_us, after[0]), end_us):
        if len(rows := selection.rows(block, max(start_us, after[0]), end_us)):
            held, bodies = event.stored.posts(block), event.stored.bodies(block)
            ids, versions = held.id_key[rows], held.version[rows]
            later = (ids > after[1]) | ((ids == after[1]) & (versions > after[2]))
            if len(rows := rows[(held.time_us[rows] > after[0]) | later]):
                rows = rows[: np.searchsorted(np.cumsum(bodies.sizes[rows] + _FIELD_BYTES), PAGE_BYTES) + 1]
                posts = _exported(held, rows, bodies.read(rows), zone)
                while len(posts) > 1 and len(msgspec.json.encode(posts)) > PAGE_BYTES:
                    del posts[len(posts) * 3 // 4 :]
                row = rows[len(posts) - 1]
                last = f"{held.time_us[row]}/{held.id_key[row]}/{held.version[row]}"
                break
    return Export(
        request_id=request.request_id,
        start=show_time(start_us, zone),
        end=show_time(end_us, zone),
        tz=zone.key,
        filters=filters_of(request),
        model=event.model.fingerprint,
        posts=posts,
        next=last,
    )


def _cursor(after: str | None) -> tuple[int, int, int]:
    """Return the time, id key and version of the last post that was given."""
    if after is None:
        return -1, 0, 0
    parts = after.split("/")
    if len(parts) != 3 or not all(
        part.isdecimal() and len(part) <= 20 and int(part) < 1 << 64 for part in parts
    ):
        raise StreamGridError("`after` is no place in an export; give the `next` of the reply before.")
    return min(int(parts[0]), 1 << 62), int(parts[1]), int(parts[2])


def _exported(posts: Columns, rows: Ints, bodies: list[Body], zone: ZoneInfo) -> list[ExportedPost]:
    times_us, probabilities = posts.time_us[rows], posts.probability[rows].astype(np.float64).round(4)
    times = {time_us: show_time(time_us, zone) for time_us in set(times_us.tolist())}
    others = (column[rows] for column in (posts.topic, posts.language, posts.reposts))
    copy_sets = posts.copy_key[rows].astype(">u8").tobytes().hex(" ", 8).split()
    return [
        ExportedPost(
            id=body.id,
            time=times[time_us],
            text=body.text,
            author=body.author,
            topic=None if topic == UNASSIGNED else topic,
            topic_probability=probability,
            language=language_of(language),
            copy_set="c" + copy_set,
            reposts=None if reposts < 0 else reposts,
            repost_of=body.repost_of,
            url=body.url,
            media=body.media or [],
        )
        for body, copy_set, time_us, probability, topic, language, reposts in zip(
            bodies,
            copy_sets,
            *(column.tolist() for column in (times_us, probabilities, *others)),
            strict=True,
        )
    ]
