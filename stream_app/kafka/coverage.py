"""Which lines of NAME.posts have been absorbed."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from offline.base.times import EARLIEST_US
from stream_app.kafka.wire import LINE_BITS


class Coverage(Struct):
    """A union of half-open ranges of positions. It grows with the gaps, not with what it covers.

    >>> coverage = Coverage()
    >>> coverage.add(0, 4), coverage.add(2, 5), coverage.add(6, 9)
    (4, 1, 3)
    >>> coverage.lacks(np.array([4, 5, 6])).tolist(), coverage.complete_below
    ([False, True, False], 5)
    """

    edges: list[int] = []
    """Ascending: start, end, start, end, ..."""
    front: tuple[int, int] = (-1, EARLIEST_US)
    """The start of the furthest segment, and the time that it has reached."""

    def add(self, start: int, end: int) -> int:
        """Return how many positions are new."""
        before = self._size()
        if start < end:
            low, high = bisect_left(self.edges, start), bisect_right(self.edges, end)
            # An odd index lies inside a range, or touches it, and that range's own edge stays.
            self.edges[low:high] = [start] * (low % 2 == 0) + [end] * (high % 2 == 0)
        return self._size() - before

    def lacks(self, positions: NDArray[np.int64]) -> NDArray[np.bool_]:
        inside = np.searchsorted(np.array(self.edges, np.int64), positions, side="right") % 2
        return np.logical_not(inside)

    @property
    def complete_below(self) -> int:
        """The first position that is not covered."""
        return self.edges[1] if self.edges and self.edges[0] == 0 else 0

    def _size(self) -> int:
        return sum(self.edges[1::2]) - sum(self.edges[::2])


class Progress(Struct):
    """How far an event has got on Kafka. It is stored with the posts."""

    next_offset: int
    """Of NAME.assigned."""
    topics: dict[str, dict[int, Coverage]] = {}
    """By the id of NAME.posts. Format 1 knew no ids: what it covered goes to the first that is seen."""
    expired: int = 0

    def covered(self, topic_id: str, partition: int) -> Coverage:
        if topic_id not in self.topics:
            self.topics[topic_id] = self.topics.pop("", {})
        return self.topics[topic_id].setdefault(partition, Coverage())

    def absorbed_offsets(self, topic_id: str) -> dict[int, int]:
        """Return each partition's offset below which every record is absorbed."""
        return {at: covered.complete_below >> LINE_BITS for at, covered in self._of(topic_id).items()}

    def complete_before_us(self, topic_id: str, moving: Iterable[int]) -> int | None:
        """Return the event time that all the partitions that are still `moving` have reached, if any is.

        Partitions are read out of step, which leaves holes in the timeline, and the far side of a hole
        looks like a burst. Posts in no order keep this time near the event's start.
        """
        return min((self._of(topic_id).get(at, Coverage()).front[1] for at in moving), default=None)

    def _of(self, topic_id: str) -> dict[int, Coverage]:
        return self.topics.get(topic_id) or self.topics.get("", {})
