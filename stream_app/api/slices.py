"""Cutting a frame into slices of one length."""

from datetime import timedelta
from zoneinfo import ZoneInfo

from offline.base.errors import StreamGridError
from offline.base.times import DAY_US, parse_duration, to_datetime, to_us

MAX_SLICES = 10_000


def slice_edges(start_us: int, end_us: int, every: str, zone: ZoneInfo, *, round_start: bool) -> list[int]:
    """Return where each slice starts, and then `end_us`. Whole days are the zone's calendar days.

    With `round_start` the first slice starts at a multiple of its length after local midnight.
    """
    step_us = parse_duration(every)
    if (end_us - start_us) // step_us > MAX_SLICES:
        raise StreamGridError(
            f"Slices of {every} would be over {MAX_SLICES:,}; use longer ones or a shorter frame."
        )
    if round_start:
        midnight = to_datetime(start_us, zone).replace(hour=0, minute=0, second=0, microsecond=0, fold=0)
        start_us -= (start_us - to_us(midnight)) % step_us if step_us < DAY_US else start_us - to_us(midnight)
    first = to_datetime(start_us, zone)
    edges = [start_us]
    while edges[-1] < end_us:
        passed_us = len(edges) * step_us
        edges.append(
            start_us + passed_us if step_us % DAY_US else to_us(first + timedelta(microseconds=passed_us))
        )
    return [*edges[:-1], end_us]
