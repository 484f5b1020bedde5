"""The grid at one scale: how many posts each topic has in each interval, and which cells are active."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from offline.base.arrays import spans
from offline.base.kernels import Floats, Ints, Mask
from stream_app.engine.grid.bursts import CLIMBING, OPENED, WARM_UP, Detector, detect
from stream_app.engine.grid.columns import Columns
from stream_app.engine.grid.scales import Scale

_SHIFT = 32  # a cell's key is its topic, then its interval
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

    `count` only notes changes. `advance` folds them in, and walks each changed topic on from its first
    changed cell: one step for a new interval, a rewind for a late post. Read only after `advance`.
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
        self._changes: list[tuple[Ints, Ints]] = []
        self._opening = (0, 0)

    def count(self, posts: Columns, sign: int = 1) -> None:
        if len(posts):
            intervals = self.scale.intervals(posts.time_us)
            in_topics = (posts.topic.astype(np.int64) << _SHIFT | intervals)[posts.topic >= 0]
            for keys in (in_topics, self.volume_row << _SHIFT | intervals):
                cells, counts = np.unique(keys, return_counts=True)
                self._changes.append((cells, sign * counts))

    def advance(self, start_us: int, end_us: int) -> None:
        """Bring cells and bursts up to date for an event whose default frame is this."""
        origin, end = self.scale.covering(start_us, end_us)
        opening = (origin, min(WARM_UP, end - origin))
        if not self._changes and opening == self._opening:
            return
        changed = self._merge_changes() if self._changes else self._keys
        if opening != self._opening:
            changed, self._opening = self._keys, opening
        rows, firsts = np.unique(changed >> _SHIFT, return_index=True)
        walks = np.searchsorted(
            self._keys, np.stack([rows << _SHIFT, changed[firsts], (rows + 1) << _SHIFT], 1)
        )
        tau, min_posts, guarded = self._detector
        detect(self._keys & _INTERVAL, self._counts, self._states, walks, *opening, tau, min_posts, guarded)
        self._read_bursts()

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

    def _merge_changes(self) -> Ints:
        """Return the keys of the cells that changed, ascending."""
        all_keys, all_counts = map(np.concatenate, zip(*self._changes, strict=True))
        self._changes = []
        keys, inverse = np.unique(all_keys, return_inverse=True)
        at = np.searchsorted(self._keys, keys)
        new = at == np.searchsorted(self._keys, keys, "right")
        self._keys = np.insert(self._keys, at[new], keys[new])
        self._counts = np.insert(self._counts, at[new], 0)
        self._states = np.insert(self._states, at[new], np.nan, axis=0)
        self._counts[np.searchsorted(self._keys, keys)] += np.bincount(inverse, all_counts).astype(np.int64)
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
