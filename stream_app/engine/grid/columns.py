"""Assigned posts as parallel arrays: everything that selection needs, and no text."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntFlag
from operator import getitem
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from offline.base.arrays import offsets_of, pack_arrays, unpack_arrays
from offline.base.kernels import Floats, Ints, Mask, kernel
from offline.base.lazy import lazy


class Trait(IntFlag):
    """What a post's form says about it."""

    REPOST = 1
    QUOTE = 2
    CUT = 4
    REPLY = 8
    LINK = 16
    QUESTION = 32
    EXCLAMATION = 64
    NUMBER = 128
    LABEL = 256
    EMOJI = 512
    PLEA = 1024


RECORDED = {"time_us": "<i8", "id_key": "<u8", "version": "<u8", "author_key": "<u8", "reposts": "<i4"}
"""These repeat the record. All the others are derived from the post's body."""
POST_FIELDS = RECORDED | {
    "copy_key": "<u8",
    "topic": "<i2",
    "probability": "<f4",
    "language": "<u2",
    "denying": "?",
    "traits": "<u2",
    "tags": "u1",
    "report": "u1",
    "term_count": "<i4",
    "picture_count": "<u2",
}
TERM_FIELDS = {"terms": "<i4", "term_counts": "u1"}
PICTURE_FIELDS = {"picture_keys": "<u8"}
FIELDS = POST_FIELDS | TERM_FIELDS | PICTURE_FIELDS
"""The stored type of each array."""


class Brief(NamedTuple):
    """The columns by which posts are counted: a sixth of the bytes, so far more of them stay in memory."""

    time_us: Ints
    topic: Ints
    copy_key: Ints


@dataclass(frozen=True, eq=False)
class Columns:
    """Nobody mutates the arrays, so slices may share them."""

    time_us: Ints
    id_key: Ints
    """Ordered as decimal ids are."""
    version: Ints
    """With `time_us` and `id_key`, it tells a post from every other."""
    copy_key: Ints
    author_key: Ints
    """0 if the author is unknown."""
    reposts: Ints
    """-1 if the export has no count."""
    topic: Ints
    probability: Floats
    language: Ints
    """See `language_key`; 0 if it is unknown."""
    denying: Mask
    """It has a word with which people deny or correct."""
    traits: Ints
    tags: Ints
    report: Ints
    """The report score in 256ths: how much the post reads as the report of a fact."""
    term_count: Ints
    picture_count: Ints
    terms: Ints
    """Each post's distinct terms, ascending, one post after another."""
    term_counts: Ints
    picture_keys: Ints

    @classmethod
    def of(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        return cls(**{name: np.ascontiguousarray(arrays[name], dtype) for name, dtype in FIELDS.items()})

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        if not parts:
            return cls.of(dict.fromkeys(FIELDS, np.empty(0)))
        return cls(**{name: np.concatenate([getattr(part, name) for part in parts]) for name in FIELDS})

    @classmethod
    def decode(cls, packed: bytes) -> Self:
        return cls(**unpack_arrays(packed))

    def encode(self) -> bytes:
        return pack_arrays({name: getattr(self, name) for name in FIELDS})

    def __len__(self) -> int:
        return len(self.time_us)

    @lazy
    def term_offsets(self) -> Ints:
        return offsets_of(self.term_count)

    @lazy
    def picture_offsets(self) -> Ints:
        return offsets_of(self.picture_count)

    def brief(self) -> Brief:
        return Brief(self.time_us, self.topic, self.copy_key)

    def holders(self, term: int) -> Ints:
        """Return the posts that have a term."""
        return np.searchsorted(self.term_offsets, np.flatnonzero(self.terms == term), "right") - 1

    def order(self) -> Ints:
        """Return the posts by time and then id."""
        return time_order(self.time_us, self.id_key, self.version)

    def place_of(self, posts: "Columns", post: int) -> int:
        """Return the index here, in time order, of one of some other posts."""
        time_us, id_key, version = posts.time_us.item(post), posts.id_key.item(post), posts.version.item(post)
        low, high = self.time_us.searchsorted((time_us, time_us + 1)).tolist()
        if high - low > 1:
            low += int(((self.id_key[low:high] == id_key) & (self.version[low:high] == version)).argmax())
        return int(low)

    def has(self, traits: Trait) -> Mask:
        """Tell which posts have any of these traits."""
        return (self.traits & int(traits)).astype(np.bool_)

    def slice(self, low: int, high: int) -> Self:
        if low == 0 and high == len(self):
            return self
        return self._select(
            getitem,
            slice(low, high),
            slice(self.term_offsets[low], self.term_offsets[high]),
            slice(self.picture_offsets[low], self.picture_offsets[high]),
        )

    def between(self, start_us: int, end_us: int) -> Self:
        """Return the posts in [start, end), given posts in time order."""
        low, high = np.searchsorted(self.time_us, [start_us, end_us])
        return self.slice(low, high)

    def take(self, posts: Ints) -> Self:
        """Return copies. A view, even an empty one, would keep a stored block's bytes in memory."""
        posts = posts.astype(np.int64, copy=False)
        pictures = _entries(self.picture_offsets, posts) if len(self.picture_keys) else posts[:0]
        return self._select(np.ndarray.take, posts, _entries(self.term_offsets, posts), pictures)

    def where(self, keep: Mask) -> Self:
        return self if keep.all() else self.take(np.flatnonzero(keep))

    def _select(self, get: Callable[[Any, Any], Any], posts: Any, terms: Any, pictures: Any) -> Self:
        groups = ((POST_FIELDS, posts), (TERM_FIELDS, terms), (PICTURE_FIELDS, pictures))
        own = vars(self)
        return type(self)(**{name: get(own[name], index) for names, index in groups for name in names})


def time_order(time_us: Ints, id_key: Ints, version: Ints) -> Ints:
    """Return the posts by time, id and version. It is quickest where stretches of them are in order."""
    order = np.argsort(time_us, kind="stable")
    times, ids = time_us[order], id_key[order]
    ties = times[1:] == times[:-1]
    if (wrong := ties & (ids[1:] <= ids[:-1])).any():
        instants = np.concatenate([[0], np.cumsum(~ties)])
        unsorted = np.zeros(len(order), bool)
        unsorted[instants[1:][wrong]] = True
        at = np.flatnonzero(unsorted[instants])
        order[at] = order[at][np.lexsort((version[order[at]], ids[at], times[at]))]
    return order


@kernel
def _entries(offsets: Ints, rows: Ints) -> Ints:
    """Return the indices of these rows' entries, one row after another."""
    size = 0
    for row in rows:
        size += offsets[row + 1] - offsets[row]
    entries, size = np.empty(size, np.int64), 0
    for row in rows:
        for entry in range(offsets[row], offsets[row + 1]):
            entries[size] = entry
            size += 1
    return entries
