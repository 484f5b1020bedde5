"""Which lines of one partition of NAME.posts have been absorbed."""

from bisect import bisect_left, bisect_right

import numpy as np
from numpy.typing import NDArray


class Coverage:
    """A union of half-open ranges of positions. It grows with the gaps, not with what it covers.

    >>> coverage = Coverage()
    >>> coverage.add(0, 4); coverage.add(6, 9)
    >>> coverage.lacks(np.array([3, 4, 6])).tolist(), coverage.complete_below
    ([False, True, False], 4)
    """

    def __init__(self) -> None:
        self._edges: list[int] = []  # ascending: start, end, start, end, ...

    def add(self, start: int, end: int) -> None:
        if start < end:
            low, high = bisect_left(self._edges, start), bisect_right(self._edges, end)
            # An odd index lies inside a range, or touches it, and that range's own edge stays.
            self._edges[low:high] = [start] * (low % 2 == 0) + [end] * (high % 2 == 0)

    def lacks(self, positions: NDArray[np.int64]) -> NDArray[np.bool_]:
        inside = np.searchsorted(np.array(self._edges, np.int64), positions, side="right") % 2
        return np.logical_not(inside)

    @property
    def complete_below(self) -> int:
        """The first position that is not covered."""
        return self._edges[1] if self._edges and self._edges[0] == 0 else 0
