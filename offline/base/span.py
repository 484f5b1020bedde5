"""An event's span without its stray times."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from offline.base.times import DAY_US


def core_span(
    times_us: NDArray[np.integer[Any]], counts: NDArray[np.integer[Any]] | None = None
) -> tuple[int, int]:
    """Return the first and last of the ascending times that belong to the event.

    The body is all but the outer 2% of posts on each side (at least one post, given four). The span
    grows from there until a gap of over three times the body's width, and over two days.
    `counts` gives the number of posts at each time, one by default.

    >>> core_span(np.array([0, 900, 901, 902, 903]) * DAY_US) == (900 * DAY_US, 903 * DAY_US)
    True
    """
    running = np.arange(1, len(times_us) + 1) if counts is None else np.cumsum(counts)
    total = int(running[-1])
    outer = max(total // 50, int(total >= 4))
    low, high = np.searchsorted(running, [outer + 1, total - outer])
    limit = max(3 * int(times_us[high] - times_us[low]), 2 * DAY_US)
    gaps = np.flatnonzero(np.diff(times_us) > limit)
    first = gaps[gaps < low].max(initial=-1) + 1
    last = gaps[gaps >= high].min(initial=len(times_us) - 1)
    return int(times_us[first]), int(times_us[last])
