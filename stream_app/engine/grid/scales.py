"""Scales: how time is cut into numbered intervals."""

from dataclasses import dataclass
from datetime import date, datetime, time
from zoneinfo import ZoneInfo

import numpy as np

from offline.base.errors import StreamGridError
from offline.base.kernels import Ints
from offline.base.times import (
    DAY_US,
    HOUR_US,
    MINUTE_US,
    SECOND_US,
    parse_duration,
    show_duration,
    to_datetime,
    to_us,
)

STEPS_US = (MINUTE_US, 5 * MINUTE_US, 15 * MINUTE_US, HOUR_US, 6 * HOUR_US, DAY_US)
LONG_STEPS_US = (7 * DAY_US, 30 * DAY_US, 365 * DAY_US)
SHORT_STEPS_US = (SECOND_US, 10 * SECOND_US)
MOST_INTERVALS = 300
"""A frame gets the finest step that cuts it into no more than this."""
MOST_SHORT_INTERVALS, MOST_DAYS = 60, 1000
"""Steps under a minute are for frames with few minutes, and those over a day for frames of years."""
CROWD_POSTS = 500

_MOST_INTERVALS = (
    dict.fromkeys(SHORT_STEPS_US, MOST_SHORT_INTERVALS)
    | dict.fromkeys(STEPS_US + LONG_STEPS_US, MOST_INTERVALS)
    | {DAY_US: MOST_DAYS}
)
_THINNED_US = 15 * MINUTE_US  # thin tails alone never call for steps under a minute
_QUARTER_US = 15 * MINUTE_US  # every zone's midnight falls on a quarter of an hour


@dataclass(frozen=True, slots=True)
class Scale:
    """Intervals of one length, counted from 1970 in UTC; or, with a zone, that zone's calendar days."""

    step_us: int
    zone: ZoneInfo | None = None

    def __str__(self) -> str:
        return show_duration(self.step_us)

    def intervals(self, times_us: Ints) -> Ints:
        if self.zone is None:
            return times_us // self.step_us
        quarters, inverse = np.unique(times_us // _QUARTER_US, return_inverse=True)
        days = [self.interval(quarter * _QUARTER_US) for quarter in quarters.tolist()]
        return np.array(days, np.int64)[inverse]

    def interval(self, time_us: int) -> int:
        return time_us // self.step_us if self.zone is None else to_datetime(time_us, self.zone).toordinal()

    def start_us(self, interval: int) -> int:
        if self.zone is None:
            return int(interval) * self.step_us
        return to_us(datetime.combine(date.fromordinal(interval), time(), self.zone))

    def edges_us(self, low: int, high: int) -> Ints:
        """Return where each of the intervals [low, high) starts, and then where the last one ends."""
        if self.zone is None:
            return np.arange(low * self.step_us, (high + 1) * self.step_us, self.step_us)
        return np.array([self.start_us(interval) for interval in range(low, high + 1)], np.int64)

    def covering(self, start_us: int, end_us: int) -> tuple[int, int]:
        """Return the first interval that a frame touches, and the one after its last."""
        return self.interval(start_us), self.interval(end_us - 1) + 1


def busy_length_us(times_us: Ints, start_us: int, end_us: int, event: tuple[int, int] | None) -> int:
    """Return the length that should set the scale of a frame, given its posts' ascending times.

    Time outside the event does not count. Nor do thin tails, where they would squeeze the middle half of
    the posts into under two intervals, as weeks of chatter after a match do.
    """
    first_us, last_us = event or (start_us, end_us)
    length_us = min(end_us, last_us) - max(start_us, first_us)
    length_us = length_us if length_us > 0 else end_us - start_us
    if len(times_us) < CROWD_POSTS:
        return length_us
    middle_us = int(times_us[len(times_us) * 3 // 4] - times_us[len(times_us) // 4])
    crowded = middle_us < 2 * _suited_step_us(length_us)
    return min(length_us, max(4 * middle_us, _THINNED_US)) if crowded else length_us


def _suited_step_us(frame_us: int) -> int:
    fitting = (step for step, intervals in _MOST_INTERVALS.items() if frame_us <= step * intervals)
    return next(fitting, LONG_STEPS_US[-1]) if frame_us else MINUTE_US


def choose_scale(asked: str | None, frame_us: int, zone: ZoneInfo) -> Scale:
    """Return the scale that was asked for, or else the one that suits a frame of this length."""
    if asked is None:
        step_us = _suited_step_us(frame_us)
    else:
        step_us = parse_duration(asked)
        if step_us > LONG_STEPS_US[-1]:
            raise StreamGridError(f"{asked!r} is not a scale; use one from 1s to 365d.")
    return Scale(step_us, zone if step_us == DAY_US else None)
