"""Alerts for an event whose posts arrive in no one order, as on Kafka: they are read back by time."""

from collections.abc import Callable

import msgspec

from offline.base.span import AHEAD_US, RESET_US
from offline.base.times import LATEST_US, SECOND_US
from stream_app.engine.alerts.raised import Raised
from stream_app.engine.alerts.rule import REST_US, REST_WINDOWS, WINDOW_POSTS
from stream_app.engine.alerts.standing import Standing
from stream_app.engine.alerts.watcher import Memory, Watcher
from stream_app.engine.event import Event
from stream_app.engine.selection import Selection

MISSED_POSTS = 50


class Scan:
    """It gives the alerts that a folder gives for the same posts in time order."""

    def __init__(self, memory: Memory, sensitivity: float, pause: Callable[[], None] = lambda: None) -> None:
        self._sensitivity, self._pause = sensitivity, pause
        self._watcher = Watcher(Memory(memory.reached_us, [], memory.told), sensitivity, pause)
        self._read_us = memory.reached_us
        self._passed: int | None = None
        """How many posts lay before `_read_us` as it went by them."""

    def advance(self, event: Event, before_us: int | None) -> tuple[list[tuple[Raised, bytes]], bool]:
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
        self._pause()
        standing = Standing.between(event.stored, int(posts.time_us[0]), self._read_us)
        alerts = self._watcher.take(standing.posts, event.stored)
        found = [(alert, msgspec.msgpack.encode(self._watcher.memory)) for alert in alerts]
        return found, self._read_us < end_us and bool(stream.parts(self._read_us, end_us))

    def _behind(self, stream: Selection) -> int:
        return sum(part.size for part in stream.parts(0, self._read_us))

    def _fall_back(self, stream: Selection, before_us: int) -> None:
        """Go back to where posts now arrive, if wrong clocks led far ahead; but never behind an alert."""
        told = self._watcher.memory.told
        back_us = max(before_us, told[-1].at_us if told else 0)
        is_ahead = before_us >= RESET_US and back_us < self._read_us - AHEAD_US
        if is_ahead and self._passed is not None and self._behind(stream) > self._passed + MISSED_POSTS:
            self._watcher = Watcher(Memory(back_us, [], told), self._sensitivity, self._pause)
            self._read_us, self._passed = back_us, None


class Review:
    """The alerts of an event that nobody has watched. It scans only as far as it is asked, and only once."""

    def __init__(self) -> None:
        self._start_us, self._scan = LATEST_US, Scan(Memory(), 1)
        self._raised: list[Raised] = []

    def raised(self, event: Event, start_us: int, end_us: int, check: Callable[[], None]) -> list[Raised]:
        if start_us >= end_us:
            return []
        if start_us < self._start_us:  # it starts early enough to know what would be only an echo
            count = REST_WINDOWS * max(WINDOW_POSTS)
            before = Selection(event.stored).before(start_us - REST_US, count)
            memory = Memory(int(before.time_us[0]) if len(before) == count else 0)
            self._start_us, self._scan, self._raised = start_us, Scan(memory, 1), []
        is_behind = True
        while is_behind and not (self._raised and self._raised[-1].at_us >= end_us):
            check()
            found, is_behind = self._scan.advance(event, None)
            self._raised += [raised for raised, _ in found]
        return list(self._raised)
