"""The frame on which the charts open, where a long quiet tail would leave most of their axis empty."""

from collections.abc import Sequence
from typing import Unpack

from msgspec import Struct, field

from offline.base.times import find_zone, show_time
from stream_app.api.source import Framing, Source

SHARE = 0.95
FEWEST_POSTS = 200
ROUNDS = 4
"""Each looks at the last one's frame on a finer scale. Four get from decades down to hours."""
MARGIN = 0.04


class BusyFrame(Struct):
    start: str = field(name="from")
    end: str = field(name="to")
    share: float
    """Of the posts of the whole frame."""


def busy_frame(source: Source, **framing: Unpack[Framing]) -> BusyFrame | None:
    """Return a frame with most of the posts, if they lie in under half of the time."""
    zone, grid = find_zone(source.tz), source.volume(**framing | {"scale": None})
    total, busy = sum(grid.volume), None
    for _ in range(ROUNDS if total >= FEWEST_POSTS else 0):
        low, high = shortest_run(grid.volume, SHARE * sum(grid.volume))
        if 2 * (high - low) >= len(grid.volume):
            break
        margin = round(MARGIN * (high - low))
        low, high = max(low - margin, 0), min(high + margin, len(grid.volume))
        start, end = (show_time(grid.edges_ms[at] * 1000, zone) for at in (low, high))
        share = sum(grid.volume[low:high]) / total
        if share < SHARE**2:
            break
        busy = BusyFrame(start, end, share)
        grid = source.volume(**framing | {"start": start, "end": end, "scale": None})
    return busy


def shortest_run(counts: Sequence[int], wanted: float) -> tuple[int, int]:
    """Return the shortest slice whose sum is at least `wanted`, which is above 0.

    >>> shortest_run([1, 60, 38, 0, 0, 1], 95)
    (1, 3)
    """
    best, low, held = (0, len(counts)), 0, 0
    for high, count in enumerate(counts, 1):
        held += count
        while held - counts[low] >= wanted:
            held -= counts[low]
            low += 1
        if held >= wanted and high - low < best[1] - best[0]:
            best = low, high
    return best
