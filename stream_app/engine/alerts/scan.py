"""Alerts for an event whose posts arrive in no one order, as on Kafka: they are read back by time."""

import msgspec

from offline.base.span import AHEAD_US, RESET_US
from offline.base.times import SECOND_US
from stream_app.engine.alerts.standing import Standing
from stream_app.engine.alerts.watcher import Memory, Watcher
from stream_app.engine.event import Event
from stream_app.engine.selection import Selection
from stream_app.protocol import Alert

MISSED_POSTS = 50


class Scan:
    """It gives the alerts that a folder gives for the same posts in time order."""

    def __init__(self, memory: Memory, sensitivity: float) -> None:
        self._sensitivity = sensitivity
        self._watcher = Watcher(Memory(memory.reached_us, [], memory.told), sensitivity)
        self._read_us = memory.reached_us
        self._passed: int | None = None
        """How many posts lay before `_read_us` as it went by them."""

    def advance(self, event: Event, before_us: int | None) -> tuple[list[tuple[Alert, bytes]], bool]:
        """Read on, by a block at most. Return the alerts, each with the memory, and whether more is left.

        `before_us` is the time up to which the posts are complete, or None if none are arriving.
        """
        if event.now_us is None:
            return [], False
        stream, end_us = Selection(event.stored), event.now_us - SECOND_US  # the last second may get more
        if before_us is not None:
            end_us = min(end_us, before_us)
            self._fall_back(stream, before_us)
        if self._read_us >= end_us or (posts := next(stream.runs(self._read_us, end_us), None)) is None:
            return [], False
        self._passed = (self._behind(stream) if self._passed is None else self._passed) + len(posts)
        self._read_us = int(posts.time_us[-1]) + 1
        alerts = self._watcher.take(Standing.of(event.stored, posts).posts, event.stored)
        return [(alert, msgspec.msgpack.encode(self._watcher.memory)) for alert in alerts], True

    def _behind(self, stream: Selection) -> int:
        return sum(part.size for part in stream.parts(0, self._read_us))

    def _fall_back(self, stream: Selection, before_us: int) -> None:
        """Go back to where posts now arrive, if wrong clocks led far ahead; but never behind an alert."""
        told = self._watcher.memory.told
        back_us = max(before_us, told[-1].at_us if told else 0)
        is_ahead = before_us >= RESET_US and back_us < self._read_us - AHEAD_US
        if is_ahead and self._passed is not None and self._behind(stream) > self._passed + MISSED_POSTS:
            self._watcher = Watcher(Memory(back_us, [], told), self._sensitivity)
            self._read_us, self._passed = back_us, None
