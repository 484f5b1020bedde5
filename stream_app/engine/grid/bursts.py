"""The burst detector (TwitInfo's), over the occupied cells of one topic.

With count c, α = 1/8:   dev ← α·|c − mean| + (1 − α)·dev,   mean ← α·c + (1 − α)·mean.

An interval triggers when |c − mean| > τ·dev, tested before the update, and c has risen. The burst
opens one interval earlier, climbs while counts rise, and lasts while they stay above the opening
interval's. A new trigger closes it and opens the next.
"""

from typing import NamedTuple

import numpy as np

from offline.base.kernels import Floats, Ints, kernel

ALPHA = 0.125
WARM_UP = 5
"""The number of intervals from which the detector's first state is estimated."""

MEAN, DEV, OPENED, BASE, CLIMBING = range(5)
"""The state after a cell. OPENED is the first interval of the burst that holds it, or NaN."""


class Detector(NamedTuple):
    tau: float
    min_posts: int
    guarded: bool
    """Allow for Poisson noise: only a rise counts, dev is at least √mean, a burst ends once the mean
    has caught up, and the event's first interval can burst."""


PUBLISHED = Detector(tau=2.0, min_posts=1, guarded=False)
GUARDED = Detector(tau=3.0, min_posts=5, guarded=True)


@kernel
def detect(
    intervals: Ints,
    counts: Ints,
    states: Floats,
    walks: Ints,
    origin: int,
    warm_up: int,
    tau: float,
    min_posts: int,
    guarded: bool,
) -> None:
    """Rewrite `states` for each walk: (a topic's first cell, its first changed cell, the end of its cells).

    A walk resumes from the state before the changed cell, so each cell costs one step. The timeline
    starts at interval `origin`; stray cells before it never burst.
    """
    for walk in range(len(walks)):
        low, cell, high = walks[walk, 0], walks[walk, 1], walks[walk, 2]
        if cell > low and intervals[cell - 1] >= origin + warm_up - 1:
            state = states[cell - 1]
            mean, dev, opened, base = state[MEAN], state[DEV], state[OPENED], state[BASE]
            climbing = state[CLIMBING] > 0
            last, previous = intervals[cell - 1], float(counts[cell - 1])
        else:
            cell = low
            while cell < high and intervals[cell] < origin:
                states[cell, OPENED] = np.nan
                cell += 1
            mean, dev = _first_state(intervals[cell:high], counts[cell:high], origin, warm_up, guarded)
            opened, base, climbing, previous = np.nan, 0.0, False, 0.0
            last = origin - 1 if guarded else origin

        for at in range(cell, high):
            interval, count = intervals[at], float(counts[at])
            empty = interval - last - 1
            if empty > 0:  # that many updates with c = 0, in closed form
                decay = (1 - ALPHA) ** (empty - 1)
                dev = decay * ((1 - ALPHA) * dev + empty * ALPHA * mean)
                mean *= decay * (1 - ALPHA)
                opened, climbing, previous = np.nan, False, 0.0
            if guarded or interval > origin:
                noise = np.sqrt(max(mean, 1.0))
                far = count - mean > tau * max(dev, noise) if guarded else abs(count - mean) > tau * dev
                climbing = climbing and count > previous
                if not climbing:
                    if far and count > previous and count >= min_posts:
                        opened, base, climbing = float(max(interval - 1, origin)), previous, True
                    elif count <= base or (guarded and count - mean <= noise):
                        opened = np.nan
                dev = ALPHA * abs(count - mean) + (1 - ALPHA) * dev
                mean = ALPHA * count + (1 - ALPHA) * mean
            states[at, MEAN], states[at, DEV], states[at, OPENED] = mean, dev, opened
            states[at, BASE], states[at, CLIMBING] = base, climbing
            last, previous = interval, count


@kernel
def _first_state(
    intervals: Ints, counts: Ints, origin: int, warm_up: int, guarded: bool
) -> tuple[float, float]:
    """Published: the first count, and the mean absolute deviation of the first five.

    Guarded: the second lowest of them, which is neither an opening peak nor a partial first interval.
    """
    first = np.zeros(warm_up)
    total = 0.0
    for cell in range(min(len(intervals), warm_up)):
        if intervals[cell] < origin + warm_up:
            first[intervals[cell] - origin] = counts[cell]
            total += counts[cell]
    lowest, second, spread = np.inf, np.inf, 0.0
    for count in first:
        lowest, second = min(lowest, count), min(second, max(lowest, count))
        spread += abs(count - total / warm_up) / warm_up
    return (second if warm_up > 1 else lowest, 0.0) if guarded else (first[0], spread)
