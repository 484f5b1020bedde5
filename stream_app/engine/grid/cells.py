"""The grid at one scale: how many posts each topic has in each interval, and which cells are active."""

from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

from offline.base.arrays import spans
from offline.base.kernels import Floats, Ints, Mask
from offline.model.model import UNASSIGNED
from stream_app.engine.grid.bursts import CLIMBING, OPENED, WARM_UP, Detector, detect
from stream_app.engine.grid.counts import Counts, sums_by_key
from stream_app.engine.grid.scales import Scale

_SHIFT = 40  # a cell's key is its topic, then its interval
_INTERVAL = (1 << _SHIFT) - 1


@dataclass(frozen=True, slots=True)
class Cells:
    """Occupied cells, by topic and then interval."""

    topic: Ints
    interval: Ints
    posts: Ints
    active: Mask

    def significance(self) -> Floats:
        """significance(i, j) = |M(i, j)| / Σ |M(k, j)| over the topics k active in j; 0 if i is not."""
        active_posts = self.posts * self.active
        column = np.unique(self.interval, return_inverse=True)[1]
        return np.divide(active_posts, np.maximum(np.bincount(column, active_posts), 1)[column])


@dataclass(frozen=True, slots=True)
class Bursts:
    """Bursts, by topic and then time. Each covers the intervals [start, end)."""

    topic: Ints
    start: Ints
    end: Ints
    posts: Ints

    def __len__(self) -> int:
        return len(self.topic)

    def take(self, which: Ints | Mask) -> Self:
        return type(self)(self.topic[which], self.start[which], self.end[which], self.posts[which])


class Grid:
    """Counts and detector states of the occupied cells. The event's whole volume is one more row.

    A grid never changes, so answers can share it. `advanced` makes the next one.
    """

    def __init__(self, scale: Scale, detector: Detector, topic_count: int) -> None:
        self.scale = scale
        self.volume_row = topic_count
        self._detector = detector
        self._keys: Ints = np.empty(0, np.int64)
        self._counts: Ints = np.empty(0, np.int64)
        self._states: Floats = np.empty((0, CLIMBING + 1))
        self._active: Mask = np.empty(0, bool)
        self._bursts = Bursts(self._keys, self._keys, self._keys, self._keys)
        self._opening = (0, 0)

    def advanced(self, changes: Counts, start_us: int, end_us: int) -> Self:
        """Return the grid with these counts added, for an event whose default frame is this.

        Each changed topic is walked on from its first changed cell: one step for a new interval, a rewind
        for a late post or a removal.
        """
        origin, end = self.scale.covering(start_us, end_us)
        opening = (origin, min(WARM_UP, end - origin))
        if not len(changes) and opening == self._opening:
            return self
        grid = copy(self)
        changed = grid._merge(changes)
        if opening != self._opening:
            changed, grid._opening = grid._keys, opening
        rows, firsts = np.unique(changed >> _SHIFT, return_index=True)
        walks = np.searchsorted(
            grid._keys, np.stack([rows << _SHIFT, changed[firsts], (rows + 1) << _SHIFT], 1)
        )
        tau, min_posts, guarded = self._detector
        detect(grid._keys & _INTERVAL, grid._counts, grid._states, walks, *opening, tau, min_posts, guarded)
        grid._read_bursts()
        return grid

    def cells(self, low: int, high: int) -> Cells:
        """Return the topics' cells in the intervals [low, high)."""
        return self._cells(np.arange(self.volume_row), low, high)

    def volume(self, low: int, high: int) -> Cells:
        return self._cells(np.array([self.volume_row]), low, high)

    def bursts(self, low: int = 0, high: int = _INTERVAL) -> Bursts:
        """Return the bursts of every row that touch the intervals [low, high)."""
        return self._bursts.take((self._bursts.start < high) & (self._bursts.end > low))

    def _cells(self, rows: Ints, low: int, high: int) -> Cells:
        starts, ends = (np.searchsorted(self._keys, rows << _SHIFT | max(edge, 0)) for edge in (low, high))
        at = spans(starts, ends - starts)
        return Cells(self._keys[at] >> _SHIFT, self._keys[at] & _INTERVAL, self._counts[at], self._active[at])

    def _merge(self, changes: Counts) -> Ints:
        """Replace the arrays by changed copies, and return the keys of the cells that changed, ascending."""
        intervals, assigned = self.scale.intervals(changes.time_us), changes.topic != UNASSIGNED
        in_topics = (changes.topic.astype(np.int64) << _SHIFT | intervals)[assigned]
        keys, gains = sums_by_key(
            np.concatenate([in_topics, self.volume_row << _SHIFT | intervals]),
            np.concatenate([changes.posts[assigned], changes.posts]),
        )
        at = np.searchsorted(self._keys, keys)
        new = at == np.searchsorted(self._keys, keys, "right")
        self._keys = np.insert(self._keys, at[new], keys[new])
        self._counts = np.insert(self._counts, at[new], 0)
        self._states = np.insert(self._states, at[new], np.nan, axis=0)
        self._counts[np.searchsorted(self._keys, keys)] += gains
        if not self._counts.all():
            kept = self._counts > 0
            self._keys, self._counts, self._states = self._keys[kept], self._counts[kept], self._states[kept]
        return keys

    def _read_bursts(self) -> None:
        opened = self._states[:, OPENED]
        self._active = ~np.isnan(opened)
        keys = self._keys[self._active]
        starts, firsts, sizes = np.unique(
            keys & ~_INTERVAL | opened[self._active].astype(np.int64), return_index=True, return_counts=True
        )
        ends = keys[firsts + sizes - 1] + 1
        ends[:-1] = np.minimum(ends[:-1], starts[1:])  # the valley between two bursts opens the second
        low, high = np.searchsorted(self._keys, starts), np.searchsorted(self._keys, ends)
        self._active[low] = True
        running = np.concatenate([[0], np.cumsum(self._counts)])
        self._bursts = Bursts(
            starts >> _SHIFT, starts & _INTERVAL, ends & _INTERVAL, running[high] - running[low]
        )
