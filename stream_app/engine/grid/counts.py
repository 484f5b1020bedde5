"""The counts that are stored for a run of posts. Those of neighbouring runs merge without the posts."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from offline.base.kernels import Ints
from offline.base.times import MINUTE_US, SECOND_US
from offline.model.model import UNASSIGNED, Model
from stream_app.engine.grid.columns import Brief, Columns

_TOPIC_BITS = 12


def sums_by_key(keys: Ints, values: Ints) -> tuple[Ints, Ints]:
    """Return the distinct keys, ascending, and their sums; without those that sum to nothing."""
    order = np.argsort(keys, kind="stable")  # which is quick on a few ascending runs
    keys = keys[order]
    firsts = np.flatnonzero(np.diff(keys, prepend=keys[:1] - 1))
    sums = np.add.reduceat(values[order], firsts, dtype=np.int64)
    return keys[firsts[sums != 0]], sums[sums != 0]


class Counts:
    """The posts of each topic in each occupied step of time: the grid at its finest, by time and topic."""

    def __init__(self, keys: Ints, posts: Ints) -> None:
        self.keys = keys
        self.posts = posts

    @classmethod
    def of(cls, posts: Columns | Brief, step_us: int = MINUTE_US) -> Self:
        seconds = posts.time_us // step_us * (step_us // SECOND_US)
        return cls(*np.unique(seconds << _TOPIC_BITS | posts.topic - UNASSIGNED, return_counts=True))

    @classmethod
    def merged(cls, parts: Sequence[Self], less: Sequence[Self] = ()) -> Self:
        if len(parts) == 1 and not less:
            return parts[0]
        none = np.empty(0, np.int64)
        keys = np.concatenate([none, *(part.keys for part in (*parts, *less))])
        posts = np.concatenate([none, *(part.posts for part in parts), *(-part.posts for part in less)])
        return cls(*sums_by_key(keys, posts))

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def time_us(self) -> Ints:
        return (self.keys >> _TOPIC_BITS) * SECOND_US

    @property
    def topic(self) -> Ints:
        return (self.keys & (1 << _TOPIC_BITS) - 1) + UNASSIGNED


class Totals(NamedTuple):
    """What a run of posts holds, over all topics."""

    minutes_us: Ints
    volume: Ints
    """The posts in each of those occupied minutes."""
    topics: Ints
    """The posts of each topic."""
    terms: Ints
    """A bit for each term of the vocabulary that a post has."""
    pictures: Ints
    """The keys of its opened pictures, ascending."""

    @classmethod
    def of(cls, posts: Columns, model: Model) -> Self:
        minutes, volume = np.unique(posts.time_us // MINUTE_US, return_counts=True)
        return cls(
            minutes * MINUTE_US,
            volume,
            np.bincount(posts.topic[posts.topic != UNASSIGNED], minlength=model.topic_count),
            term_bits(posts, model),
            np.unique(posts.picture_keys[posts.picture_keys & np.uint64(1) > 0]),
        )

    @classmethod
    def merged(cls, parts: Sequence[Self], model: Model) -> Self:
        if len(parts) < 2:
            return parts[0] if parts else cls.of(Columns.joined([]), model)
        minutes_us, volume, topics, terms, pictures = zip(*parts, strict=True)
        return cls(
            *sums_by_key(np.concatenate(minutes_us), np.concatenate(volume)),
            np.sum(topics, axis=0),
            np.bitwise_or.reduce(terms),
            np.unique(np.concatenate(pictures)),
        )

    def has_term(self, term: int) -> bool:
        return bool(self.terms[term >> 3] >> (term & 7) & 1)


def term_bits(posts: Columns, model: Model) -> Ints:
    present = np.zeros(model.term_space, bool)
    present[posts.terms] = True
    return np.packbits(present[: len(model.terms)], bitorder="little")
