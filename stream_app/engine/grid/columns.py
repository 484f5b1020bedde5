"""Assigned posts as parallel arrays: everything that selection needs, and no text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntFlag
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from offline.base.arrays import offsets_of, spans
from offline.base.kernels import Ints, Mask
from offline.base.times import MINUTE_US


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


POST_FIELDS = {
    "time_us": "<i8",
    "id_key": "<u8",
    "version": "<u8",
    "copy_key": "<u8",
    "author_key": "<u4",
    "reposts": "<i4",
    "topic": "<i2",
    "traits": "<u2",
    "tags": "u1",
    "row": "<i4",
    "line": "<u2",
    "term_count": "<i4",
    "picture_count": "<u2",
}
TERM_FIELDS = {"terms": "<i4", "term_counts": "u1"}
PICTURE_FIELDS = {"picture_keys": "<u8"}
FIELDS = POST_FIELDS | TERM_FIELDS | PICTURE_FIELDS
"""The stored type of each array."""


@dataclass(frozen=True, eq=False)
class Columns:
    """Nobody mutates the arrays, so slices may share them."""

    time_us: Ints
    id_key: Ints
    """Equal for the records of one post, and ordered as decimal ids are."""
    version: Ints
    """Of records with one id and one time, the highest version is the post."""
    copy_key: Ints
    author_key: Ints
    """0 if the author is unknown."""
    reposts: Ints
    """-1 if the export has no count."""
    topic: Ints
    traits: Ints
    tags: Ints
    row: Ints
    line: Ints
    """With `row`, where the post's text is stored."""
    term_count: Ints
    picture_count: Ints
    terms: Ints
    """Each post's distinct terms, ascending, one post after another."""
    term_counts: Ints
    picture_keys: Ints

    @classmethod
    def of(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        return cls(**{name: np.asarray(arrays[name], dtype) for name, dtype in FIELDS.items()})

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        if not parts:
            return cls.of(dict.fromkeys(FIELDS, np.empty(0)))
        return cls(**{name: np.concatenate([getattr(part, name) for part in parts]) for name in FIELDS})

    def __len__(self) -> int:
        return len(self.time_us)

    @cached_property
    def term_offsets(self) -> Ints:
        return offsets_of(self.term_count)

    @cached_property
    def picture_offsets(self) -> Ints:
        return offsets_of(self.picture_count)

    @cached_property
    def minutes(self) -> tuple[Ints, Ints]:
        """The start of each occupied minute, and its number of posts."""
        minutes, counts = np.unique(self.time_us // MINUTE_US, return_counts=True)
        return minutes * MINUTE_US, counts

    def holders(self, term: int) -> Ints:
        """Return the posts that have a term."""
        return np.searchsorted(self.term_offsets, np.flatnonzero(self.terms == term), "right") - 1

    def has(self, traits: Trait) -> Mask:
        """Tell which posts have any of these traits."""
        return (self.traits & int(traits)).astype(np.bool_)

    def slice(self, low: int, high: int) -> Self:
        if low == 0 and high == len(self):
            return self
        return self._select(
            slice(low, high),
            slice(self.term_offsets[low], self.term_offsets[high]),
            slice(self.picture_offsets[low], self.picture_offsets[high]),
        )

    def between(self, start_us: int, end_us: int) -> Self:
        """Return the posts in [start, end), given posts in time order."""
        low, high = np.searchsorted(self.time_us, [start_us, end_us])
        return self.slice(low, high)

    def take(self, posts: Ints) -> Self:
        return self._select(
            posts,
            spans(self.term_offsets[posts], self.term_count[posts]),
            spans(self.picture_offsets[posts], self.picture_count[posts]),
        )

    def where(self, keep: Mask) -> Self:
        return self if keep.all() else self.take(np.flatnonzero(keep))

    def _select(self, posts: Any, terms: Any, pictures: Any) -> Self:
        groups = ((POST_FIELDS, posts), (TERM_FIELDS, terms), (PICTURE_FIELDS, pictures))
        return type(self)(**{name: getattr(self, name)[index] for names, index in groups for name in names})
