"""The record of NAME.assigned, and stage 1 as a pure function that makes it.

A segment is a row together with the range of positions of NAME.posts that it accounts for: its posts,
the rejected lines between them, and offsets that hold no record, such as transaction markers.
"""

from collections.abc import Iterator
from itertools import accumulate, pairwise

import msgspec
import numpy as np
import xxhash
from numpy.typing import NDArray

from offline.model.model import Model
from stream_app.engine.assign import assign
from stream_app.engine.rows import Row, picture_row
from stream_app.kafka.wire import LINE_BITS, Lines

MAX_REJECTED = 50_000
"""Rejected lines in one segment, so that their positions and a row fit in a record."""

_NO_ROW = Row(0, b"", b"")


class Segment(msgspec.Struct, frozen=True):
    """Stored as MessagePack. Positions are little-endian 64-bit integers."""

    partition: int
    start: int
    end: int
    positions: bytes = b""
    """Of each post of the row."""
    rejected: bytes = b""
    earliest_us: int | None = None
    """The time of its oldest post."""
    columns: bytes = b""
    bodies: bytes = b""


def encode_segment(segment: Segment) -> tuple[bytes, bytes]:
    """Return its key and value. A key names one content, so writing it again changes nothing."""
    value = msgspec.msgpack.encode(segment)
    return f"{segment.partition}/{segment.start:016x}/{xxhash.xxh3_64_hexdigest(value)}".encode(), value


def decode_segment(value: bytes) -> Segment:
    return msgspec.msgpack.decode(value, type=Segment)


def make_segments(model: Model, partition: int, offsets: range, lines: Lines) -> Iterator[Segment]:
    """Yield segments that cover `offsets` without gap or overlap; `lines` is all that those offsets hold.

    Pictures come first and cover nothing, so a picture is stored by the time its line counts as absorbed.
    """
    start, end = offsets.start << LINE_BITS, offsets.stop << LINE_BITS
    for picture in lines.pictures:
        row = picture_row(picture)
        yield Segment(partition, start, start, columns=row.columns, bodies=row.bodies)
    times_us = lines.posts["time_us"].to_numpy()
    rejected = np.array([line.position for line in lines.rejected], np.int64)
    for window in pairwise([start, *rejected[MAX_REJECTED::MAX_REJECTED].tolist(), end]):
        low, high = np.searchsorted(lines.positions, window).tolist()
        runs = list(assign(model, lines.posts[low:high])) or [_NO_ROW]
        firsts = list(accumulate((row.count for row in runs), initial=low))
        edges = [window[0], *lines.positions[firsts[1:-1]].tolist(), window[1]]
        for row, first, span in zip(runs, firsts, pairwise(edges), strict=False):
            own = slice(first, first + row.count)
            yield Segment(
                partition,
                *span,
                positions=_packed(lines.positions[own]),
                rejected=_packed(rejected[slice(*np.searchsorted(rejected, span))]),
                earliest_us=int(times_us[own].min()) if row.count else None,
                columns=row.columns,
                bodies=row.bodies,
            )


def _packed(positions: NDArray[np.int64]) -> bytes:
    return positions.astype("<i8").tobytes()


def unpacked(positions: bytes) -> NDArray[np.int64]:
    return np.frombuffer(positions, "<i8")
