"""The records of NAME.assigned, and stage 1 as a pure function that makes them.

A segment holds posts and removals, with the range of positions of NAME.posts that it accounts for: its
posts, the rejected lines between them, and offsets that hold no record, such as transaction markers.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise

import msgspec
import numpy as np
import xxhash
from numpy.typing import NDArray

from offline.model.model import Model
from offline.pictures.picture import Picture
from offline.posts.post import Removal
from stream_app.engine.bodies import Bodies
from stream_app.engine.grid.columns import POST_FIELDS, Columns
from stream_app.engine.grid.stored_cells import DERIVATION
from stream_app.kafka.wire import LINE_BITS, Lines
from stream_app.storage.format_1 import read_row
from stream_app.storage.record.records import RECORD
from stream_app.storage.record.runs import Run

MAX_RUN_BYTES = 1_400_000
MAX_REJECTED = 50_000
"""Rejected lines in one segment, so that their positions and a run fit in a record."""
MAX_REMOVAL_BYTES = 500_000

_POST_BYTES = 12 + RECORD.itemsize + sum(np.dtype(kind).itemsize for kind in POST_FIELDS.values())


class Place(msgspec.Struct, frozen=True, array_like=True):
    """A partition of NAME.posts. A topic that is made again has another id, and its own offsets."""

    topic_id: str
    partition: int


class Segment(msgspec.Struct, frozen=True, tag="segment", omit_defaults=True):
    """Stored as MessagePack. Positions are little-endian 64-bit integers."""

    place: Place
    start: int
    end: int
    positions: bytes = b""
    """Of each post."""
    rejected: bytes = b""
    expired: bool = False
    """Kafka deleted the records of this range before they were read."""
    records: bytes = b""
    bodies: bytes = b""
    columns: bytes = b""
    derived_by: tuple[str, int] = ("", 0)
    """The model's fingerprint and the DERIVATION behind `columns`. They are made again under any other."""
    removals: list[Removal] = []
    picture: Picture | None = None

    def run(self, fingerprints: list[str]) -> Run:
        usable = self.derived_by[0] in fingerprints and self.derived_by[1] == DERIVATION
        columns = Columns.decode(self.columns) if usable else None
        return Run(np.frombuffer(self.records, RECORD), Bodies.decode(self.bodies), columns)


class Chunk(msgspec.Struct, frozen=True, tag="chunk"):
    """A part of a stored value. After a purge, NAME.assigned opens with those of the whole event."""

    key: bytes
    data: bytes
    last: bool


class _Format1(msgspec.Struct, frozen=True):
    partition: int
    start: int
    end: int
    positions: bytes = b""
    rejected: bytes = b""
    columns: bytes = b""
    bodies: bytes = b""


def encode_segment(segment: Segment) -> tuple[bytes, bytes]:
    """Return its key and value. A key names one content, so writing it again changes nothing."""
    value = msgspec.msgpack.encode(segment)
    return (
        f"2/{segment.place.partition}/{segment.start:016x}/{xxhash.xxh3_64_hexdigest(value)}".encode(),
        value,
    )


def decode_record(key: bytes, value: bytes) -> Segment | Chunk:
    """Read any record but a stamp. The key of a segment of format 1 has three parts."""
    if key.count(b"/") != 2:
        found: Segment | Chunk = msgspec.msgpack.decode(value, type=Segment | Chunk)
        return found
    old = msgspec.msgpack.decode(value, type=_Format1)
    segment = Segment(Place("", old.partition), old.start, old.end, old.positions, old.rejected)
    if not old.columns:
        return segment
    row = read_row(old.columns, old.bodies)
    if isinstance(row, Picture):
        return msgspec.structs.replace(segment, picture=row)
    return _holding(segment, Run.of(row, None), None)


def make_segments(
    model: Model, place: Place, offsets: range, lines: Lines, pause: Callable[[], None] = lambda: None
) -> Iterator[Segment]:
    """Yield segments that cover `offsets` without gap or overlap; `lines` is all that those offsets hold.

    Pictures and removals come first and cover nothing, so they are stored by the time their lines count as
    absorbed. To take either in twice changes nothing.
    """
    start, end = offsets.start << LINE_BITS, offsets.stop << LINE_BITS
    yield from (Segment(place, start, start, picture=picture) for picture in lines.pictures)
    sizes = np.array([20 + len(removal.name.encode()) for removal in lines.removals], np.int64)
    for low, high in pairwise(_cuts(sizes, MAX_REMOVAL_BYTES)):
        yield Segment(place, start, start, removals=lines.removals[low:high])
    run = Run.of(lines.posts, model, pause)
    assert run.columns is not None
    sizes = run.bodies.sizes + _POST_BYTES + 5 * run.columns.term_count + 8.0 * run.columns.picture_count
    rejected = np.array([line.position for line in lines.rejected], np.int64)
    cuts = {(int(lines.positions[post]), post) for post in _cuts(sizes, MAX_RUN_BYTES)[1:-1]}
    for position in rejected[MAX_REJECTED::MAX_REJECTED].tolist():
        cuts.add((position, int(np.searchsorted(lines.positions, position))))
    for (first, low), (last, high) in pairwise([(start, 0), *sorted(cuts), (end, len(run))]):
        own = rejected[slice(*np.searchsorted(rejected, [first, last]))]
        segment = Segment(place, first, last, _packed(lines.positions[low:high]), _packed(own))
        yield _holding(segment, run.slice(low, high), model) if high > low else segment


def _holding(segment: Segment, run: Run, model: Model | None) -> Segment:
    segment = msgspec.structs.replace(segment, records=run.records.tobytes(), bodies=run.bodies.encode())
    if model is None or run.columns is None:
        return segment
    return msgspec.structs.replace(
        segment, columns=run.columns.encode(), derived_by=(model.fingerprint, DERIVATION)
    )


def _cuts(sizes: NDArray[np.number], most: int) -> list[int]:
    """Return where each stretch of at most this size starts, and then where the last one ends."""
    ends, cuts = np.cumsum(sizes), [0]
    while cuts[-1] < len(sizes):
        used = ends[cuts[-1]] - sizes[cuts[-1]]
        cuts.append(max(int(np.searchsorted(ends, used + most)), cuts[-1] + 1))
    return cuts


def _packed(positions: NDArray[np.int64]) -> bytes:
    return positions.astype("<i8").tobytes()


def unpacked(positions: bytes) -> NDArray[np.int64]:
    return np.frombuffer(positions, "<i8")
