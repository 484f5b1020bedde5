"""An event's span without its stray times."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from offline.base.times import DAY_US, MINUTE_US

Integers = NDArray[np.integer[Any]]

CLUSTER_POSTS = 20
CLUSTER_MINUTES = 3
"""So many posts in so many different minutes are a part of the event, however far from the rest."""
RESET_US = 3660 * DAY_US
"""A clock that was reset shows a time before this, early in 1980."""
AHEAD_US = 10 * MINUTE_US
"""A few posts that are this far ahead of a busier stream have a wrong clock."""


def core_span(times_us: Integers, counts: Integers | None = None) -> tuple[int, int]:
    """Return the first and last of the ascending times that belong to the event.

    The body is all but the outer 2% of posts on each side (at least one post, given four). Gaps of over
    three times its width, and over two days, part the posts into clusters. The span holds the body's and
    every other that is too large to be a mistake. `counts` gives the posts at each time, one by default.

    >>> core_span(np.array([3900, 4900, 4901, 4902, 4903]) * DAY_US) == (4900 * DAY_US, 4903 * DAY_US)
    True
    """
    counts = np.ones(len(times_us), np.int64) if counts is None else counts
    reset = int(np.searchsorted(times_us, RESET_US))
    if 2 * counts[:reset].sum() < counts.sum():
        times_us, counts = times_us[reset:], counts[reset:]
    running = np.cumsum(counts)
    total = int(running[-1])
    outer = max(total // 50, int(total >= 4))
    low, high = np.searchsorted(running, [outer + 1, total - outer])
    limit = max(3 * int(times_us[high] - times_us[low]), 2 * DAY_US)
    firsts = np.append(0, np.flatnonzero(np.diff(times_us) > limit) + 1)
    lasts = np.append(firsts[1:], len(times_us)) - 1
    minutes = np.add.reduceat(np.diff(times_us // MINUTE_US, prepend=-1) > 0, firsts)
    large = (np.add.reduceat(counts, firsts) >= CLUSTER_POSTS) & (minutes >= CLUSTER_MINUTES)
    real = large | ((firsts <= high) & (lasts >= low))
    return int(times_us[firsts[real][0]]), int(times_us[lasts[real][-1]])


def latest_us(times_us: Integers, counts: Integers) -> int:
    """Return the time that a stream has reached: the span's last, but for a few posts far ahead of the rest.

    They are far ahead if they follow a gap of over AHEAD_US, and of over the time of the 50 posts before it.

    >>> latest_us(np.array([0, 1, 2, 120]) * MINUTE_US, np.array([30, 30, 30, 1])) // MINUTE_US
    2
    """
    end = int(np.searchsorted(times_us, core_span(times_us, counts)[1], "right"))
    times_us, running = times_us[:end], np.cumsum(counts[:end])
    recent_us = times_us - times_us[np.searchsorted(running, running - 50, "right")]
    few = running[-1] - running < min(CLUSTER_POSTS, max(running[-1] // 20, 2))
    ahead = (np.diff(times_us, append=times_us[-1]) > np.maximum(recent_us, AHEAD_US)) & few & (running >= 10)
    return int(times_us[ahead.argmax() if ahead.any() else -1])
