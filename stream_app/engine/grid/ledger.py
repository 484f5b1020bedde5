"""The set of posts: each id once, in time order, whatever the order of arrival."""

from bisect import bisect_left, bisect_right
from itertools import pairwise

import numpy as np

from offline.base.kernels import Ints
from offline.base.span import core_span
from offline.base.times import MINUTE_US, SECOND_US
from stream_app.engine.grid.columns import Columns


class Ledger:
    """Holds posts by time and then id, in segments, so that a frame costs only its own posts.

    Records with one id are one post. Where they differ the earliest stands, and then the highest
    version, so the outcome does not depend on which came first.
    """

    def __init__(self, segment_posts: int = 1 << 17) -> None:
        self.segments: list[Columns] = []
        self.assigned = 0
        self._segment_posts = segment_posts
        self._starts_us: list[int] = []
        self._joined: tuple[int, int, Columns] | None = None
        self._ids: Ints = np.empty(0, np.uint64)
        self._times_us: Ints = np.empty(0, np.int64)
        self._versions: Ints = np.empty(0, np.uint64)

    def __len__(self) -> int:
        return len(self._ids)

    def add(self, records: Columns) -> tuple[Columns, Columns]:
        """Return the posts that came in, and those that gave way to another record of their id."""
        self._joined = None
        best = _best_of_each_id(records)
        ids, times_us, versions = records.id_key[best], records.time_us[best], records.version[best]
        at = np.searchsorted(self._ids, ids)
        seen = at < len(self)
        seen[seen] = self._ids[at[seen]] == ids[seen]
        held_us, held_versions = self._times_us[at[seen]], self._versions[at[seen]]
        wins = np.zeros_like(seen)
        wins[seen] = np.where(
            times_us[seen] == held_us, versions[seen] > held_versions, times_us[seen] < held_us
        )

        removed = self._remove(ids[wins], self._times_us[at[wins]])
        self._times_us[at[wins]], self._versions[at[wins]] = times_us[wins], versions[wins]
        new = ~seen
        self._ids = np.insert(self._ids, at[new], ids[new])
        self._times_us = np.insert(self._times_us, at[new], times_us[new])
        self._versions = np.insert(self._versions, at[new], versions[new])

        coming = best[new | wins]
        added = records.take(coming[np.argsort(records.time_us[coming], kind="stable")])
        self._insert(added)
        self.assigned += int((added.topic >= 0).sum()) - int((removed.topic >= 0).sum())
        return added, removed

    def between(self, start_us: int, end_us: int) -> Columns:
        low = max(bisect_right(self._starts_us, start_us) - 1, 0)
        high = bisect_left(self._starts_us, end_us)
        parts = [segment.between(start_us, end_us) for segment in self.segments[low:high]]
        if len(parts) < 2 or sum(map(len, parts)) < self._segment_posts:
            return Columns.joined(parts)
        # A request looks at a large frame, its lead-in and its bursts: join their segments only once.
        if not (self._joined and self._joined[0] <= low and high <= self._joined[1]):
            self._joined = None
            self._joined = (low, high, Columns.joined(self.segments[low:high]))
        return self._joined[2].between(start_us, end_us)

    def reach_back(self, time_us: int, count: int) -> int:
        """Return the time of the `count`-th post before a time, or of the first post if there are fewer."""
        for segment in reversed(self.segments[: bisect_left(self._starts_us, time_us)]):
            count -= int(np.searchsorted(segment.time_us, time_us))
            if count <= 0:
                return int(segment.time_us[-count])
        return min([time_us, *self._starts_us[:1]])

    def extent(self) -> tuple[int, int]:
        """Return the times of the first and the last post. There must be one."""
        return int(self.segments[0].time_us[0]), int(self.segments[-1].time_us[-1])

    def default_frame(self) -> tuple[int, int]:
        """Return the frame, in whole seconds, that holds all but the stray posts. There must be one."""
        minutes_us, counts = map(np.concatenate, zip(*(part.minutes for part in self.segments), strict=True))
        first, last = (self.between(at, at + MINUTE_US).time_us for at in core_span(minutes_us, counts))
        return int(first[0]) // SECOND_US * SECOND_US, (int(last[-1]) // SECOND_US + 1) * SECOND_US

    def _segment_of(self, times_us: Ints) -> Ints:
        return np.maximum(np.searchsorted(np.array(self._starts_us, np.int64), times_us, "right") - 1, 0)

    def _remove(self, ids: Ints, times_us: Ints) -> Columns:
        removed = []
        homes = self._segment_of(times_us)
        for home in np.unique(homes)[::-1]:
            segment = self.segments[home]
            going = np.isin(segment.id_key, ids[homes == home])
            removed.append(segment.where(going))
            self._replace(home, segment.where(~going))
        return Columns.joined(removed)

    def _insert(self, posts: Columns) -> None:
        if not self.segments:
            self._replace(0, posts)
            return
        homes, lows, sizes = np.unique(self._segment_of(posts.time_us), return_index=True, return_counts=True)
        for home, low, size in zip(homes[::-1], lows[::-1], sizes[::-1], strict=True):
            segment = self.segments[home]
            cut = int(np.searchsorted(segment.time_us, posts.time_us[low]))
            tail = Columns.joined([segment.slice(cut, len(segment)), posts.slice(low, low + size)])
            tail = tail.take(np.lexsort((tail.id_key, tail.time_us)))
            self._replace(home, Columns.joined([segment.slice(0, cut), tail]))

    def _replace(self, home: int, posts: Columns) -> None:
        """Put posts in a segment's place, split between two times if they are too many."""
        marks_us = posts.time_us[: max(len(posts) - self._segment_posts, 1) : self._segment_posts]
        cuts = [*np.unique(np.searchsorted(posts.time_us, marks_us)), len(posts)]
        parts = [posts.slice(low, high) for low, high in pairwise(cuts)]
        self.segments[home : home + 1] = parts
        self._starts_us[home : home + 1] = [int(part.time_us[0]) for part in parts]


def _best_of_each_id(records: Columns) -> Ints:
    """Return the index of the record that stands for each id, by ascending id."""
    order = np.argsort(records.id_key)
    ids = records.id_key[order]
    repeat = np.zeros(len(ids) + 1, bool)
    repeat[1:-1] = ids[1:] == ids[:-1]
    contested = repeat[:-1] | repeat[1:]
    rivals = order[contested]
    order[contested] = rivals[np.lexsort((~records.version[rivals], records.time_us[rivals], ids[contested]))]
    return order[~repeat[:-1]]
