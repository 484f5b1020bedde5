"""The merged term vectors of groups of posts, and the weights that they give those posts.

    W(t) = tf(t in the group) · idf(t),   W(m) = Σ W(t) over the terms t of m,

where a post's tf is a term's count over its largest count. A group is a topic's cells in a frame, a
cluster, or a whole frame.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from offline.base.kernels import Floats, Ints, kernel, step
from offline.model.model import Model
from stream_app.engine.grid.columns import Columns
from stream_app.engine.summaries.vectors import content_idf

Slots = NDArray[Any]

_MIX, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)
_ADDED_POSTS = 4096
_SLOT = np.dtype([("key", np.int64), ("value", np.float64)])
"""Of a hash table. Its key is a group and a term, or 0 while it is free."""


class MergedVectors:
    """Add all the posts, in any number of runs, before weighing any. It grows with each group's terms."""

    def __init__(self, model: Model) -> None:
        self._idf = content_idf(model)
        self._slots: Slots = np.zeros(1, _SLOT)
        self._used = 0

    def add(self, posts: Columns, groups: Ints) -> None:
        """Groups are numbered from -1."""
        groups = groups.astype(np.int16, copy=False)
        for low in range(0, len(posts), _ADDED_POSTS):
            offsets = posts.term_offsets[low : low + _ADDED_POSTS + 1]
            if (needed := (self._used + int(offsets[-1] - offsets[0])) * 3 // 2) >= len(self._slots):
                self._slots = _moved(self._slots, np.zeros(1 << needed.bit_length(), _SLOT))
            self._used += _add(offsets, posts.terms, posts.term_counts, groups[low:], self._idf, self._slots)

    def weights(self, posts: Columns, groups: Ints) -> Floats:
        return _weigh(posts.term_offsets, posts.terms, groups.astype(np.int16, copy=False), self._slots)


@step
def _key(group: int, term: int) -> np.int64:
    return (np.int64(group) + 2) << 32 | term


@step
def _slot(slots: Slots, key: np.int64) -> np.uint64:
    """Return the slot that has a key, or the free one that it would get."""
    mask = np.uint64(len(slots) - 1)
    slot = (np.uint64(key) * _MIX >> _HALF) & mask
    while slots[slot].key != key and slots[slot].key != 0:
        slot = (slot + np.uint64(1)) & mask
    return slot


@kernel
def _add(offsets: Ints, terms: Ints, counts: Ints, groups: Ints, idf: Floats, slots: Slots) -> int:
    """Return how many slots it took."""
    taken = 0
    for post in range(len(offsets) - 1):
        largest = 1
        for at in range(offsets[post], offsets[post + 1]):
            largest = max(largest, counts[at])
        for at in range(offsets[post], offsets[post + 1]):
            key = _key(groups[post], terms[at])
            slot = slots[_slot(slots, key)]
            taken += slot.key == 0
            slot.key = key
            slot.value += counts[at] / largest * idf[terms[at]]
    return taken


@kernel
def _weigh(offsets: Ints, terms: Ints, groups: Ints, slots: Slots) -> Floats:
    weights = np.zeros(len(groups))
    for post in range(len(groups)):
        for at in range(offsets[post], offsets[post + 1]):
            weights[post] += slots[_slot(slots, _key(groups[post], terms[at]))].value
    return weights


@kernel
def _moved(slots: Slots, larger: Slots) -> Slots:
    for slot in slots:
        if slot.key:
            moved = larger[_slot(larger, slot.key)]
            moved.key, moved.value = slot.key, slot.value
    return larger
