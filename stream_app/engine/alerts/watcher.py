"""The clock of the alerts. It takes posts as they arrive, and looks for a moment after every few."""

from bisect import insort
from collections.abc import Iterator

import msgspec
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from offline.base.errors import StreamGridError
from offline.base.kernels import Ints
from offline.base.span import AHEAD_US, RESET_US
from offline.base.times import LATEST_US, SECOND_US
from stream_app.engine.alerts.raised import Raised
from stream_app.engine.alerts.rule import (
    HISTORY_WINDOWS,
    WINDOW_POSTS,
    WINDOW_US,
    Told,
    find_surge,
    window_sizes,
)
from stream_app.engine.alerts.standing import Standing, marks
from stream_app.engine.grid.blocks import Stored
from stream_app.engine.grid.columns import Columns
from stream_app.engine.selection import Selection

STEP_US, STEP_POSTS = 5 * SECOND_US, 10
"""A look is due at the first multiple of this time by which so many posts have been added."""
MOST_STEP_POSTS = 250
"""Of a step with more posts, an even sample is looked at."""
CLOCK_POSTS = 7
"""The stream's time is the median of so many arrivals, so that a wrong clock does not move it."""
MOST_WAITING = 100_000
MOST_TOLD = 100
LEAST_SENSITIVITY, MOST_SENSITIVITY = 0.1, 5.0

_HISTORY_POSTS, _HISTORY_US = HISTORY_WINDOWS * max(WINDOW_POSTS), HISTORY_WINDOWS * WINDOW_US
_MISLEADING_POSTS = 30


class Memory(msgspec.Struct):
    """With the event's posts, all that a watcher needs to go on. It holds no text."""

    reached_us: int = 0
    """The time of the last look."""
    arrivals_us: list[int] = []
    told: list[Told] = []


def check_sensitivity(sensitivity: float) -> None:
    if not LEAST_SENSITIVITY <= sensitivity <= MOST_SENSITIVITY:
        raise StreamGridError(
            f"{sensitivity} is no sensitivity; give one from {LEAST_SENSITIVITY} to {MOST_SENSITIVITY:g}, "
            "such as 0.5 for fewer alerts or 1.5 for more."
        )


class Watcher:
    """Its alerts depend on the posts and their order, and neither on batches nor on the event's model."""

    def __init__(self, memory: Memory, sensitivity: float = 1.0) -> None:
        self.memory = memory
        self._sensitivity = sensitivity
        self._history: Columns | None = None
        """The posts before the last look, in order. None until they have been read from the event."""
        self._waiting = Columns.joined([])
        """The posts that no look has covered, as they arrived."""

    def resume(self, event: Stored) -> None:
        """Take up the posts that an earlier watcher had been given since its last look."""
        if self.memory.reached_us:
            waiting = Selection(event).between(self.memory.reached_us, LATEST_US)
            self._waiting = Standing.of(event, waiting.slice(0, min(len(waiting), MOST_WAITING))).posts

    def take(self, posts: Columns, event: Stored) -> Iterator[Raised]:
        """Yield the alerts that these posts bring. Their terms are hashed, and `event` has absorbed them."""
        memory, low = self.memory, 0
        due = self._first_times()
        for high, (time_us, clock_us) in enumerate(self._clocked(posts.time_us), 1):
            if time_us >= memory.reached_us and (len(due) < STEP_POSTS or time_us < due[-1]):
                insort(due, time_us)
                del due[STEP_POSTS:]
            misled = clock_us < memory.reached_us - AHEAD_US and self._was_misled(clock_us)
            if misled or (len(due) == STEP_POSTS and clock_us >= _step_end(due[-1])):
                self._waiting, low = Columns.joined([self._waiting, posts.slice(low, high)]), high
                if misled:
                    memory.reached_us, self._history = _step_end(clock_us) - STEP_US, None
                elif alert := self._look(_step_end(due[-1]), event):
                    yield alert
                due = self._first_times()
        waiting = Columns.joined([self._waiting, posts.slice(low, len(posts))])
        self._waiting = waiting.slice(max(0, len(waiting) - MOST_WAITING), len(waiting))

    def _clocked(self, times_us: Ints) -> Iterator[tuple[int, int]]:
        earlier = ([0] * CLOCK_POSTS + self.memory.arrivals_us)[-CLOCK_POSTS:]
        arrivals = np.append(earlier, times_us)
        self.memory.arrivals_us = arrivals[-CLOCK_POSTS:].tolist()
        clock = np.sort(sliding_window_view(arrivals, CLOCK_POSTS), axis=1)[1:, CLOCK_POSTS // 2]
        return zip(times_us.tolist(), clock.tolist(), strict=True)

    def _first_times(self) -> list[int]:
        times = self._waiting.time_us
        first: list[int] = np.sort(times[times >= self.memory.reached_us])[:STEP_POSTS].tolist()
        return first

    def _was_misled(self, clock_us: int) -> bool:
        """Tell whether only a short run of posts took the clock so far ahead."""
        times = None if self._history is None else self._history.time_us
        if times is None or clock_us < RESET_US:
            return False
        return len(times) - int(times.searchsorted(clock_us)) < min(_MISLEADING_POSTS, len(times))

    def _look(self, at_us: int, event: Stored) -> Raised | None:
        memory, ripe = self.memory, self._waiting.time_us < at_us
        new, self._waiting = self._waiting.where(ripe), self._waiting.where(~ripe)
        if self._history is None:
            self._history = _recalled(event, memory.reached_us)
        history = self._history = _recent(_extended(self._history, new), at_us)
        memory.reached_us = at_us
        while find_surge(history, at_us, memory.told, self._sensitivity):
            # Only now are texts read: to leave out what was removed or edited since it came, and for names.
            start_us = int(history.time_us[-window_sizes(history, at_us)[0]])
            standing = Standing.of(event, Selection(event).between(start_us, at_us))
            kept = (history.time_us < start_us) | np.isin(marks(history), marks(standing.posts))
            if not kept.all():
                history = self._history = history.where(kept)
            elif surge := find_surge(history, at_us, memory.told, self._sensitivity, standing.names()):
                memory.told = [*memory.told[-MOST_TOLD:], surge.told]
                return standing.raised(surge)
            else:
                break
        return None


def _step_end(time_us: int) -> int:
    return (time_us // STEP_US + 1) * STEP_US


def _recalled(event: Stored, at_us: int) -> Columns:
    posts = Selection(event)
    lately = [_thinned(run) for run in posts.runs(at_us - _HISTORY_US, at_us)]
    older = posts.before(at_us - _HISTORY_US, max(0, _HISTORY_POSTS - sum(map(len, lately))))
    return Standing.of(event, _thinned(Columns.joined([older, *lately]))).posts


def _extended(history: Columns, new: Columns) -> Columns:
    """Add posts in their places, each once. Late ones count too."""
    low = int(history.time_us.searchsorted(new.time_us.min()))
    tail = Columns.joined([history.slice(low, len(history)), new]) if low < len(history) else new
    order = tail.order()
    tail = tail.take(order[np.append(True, np.diff(marks(tail)[order]) != 0)])
    return Columns.joined([history.slice(0, low), _thinned(tail)])


def _thinned(posts: Columns) -> Columns:
    if len(posts) <= MOST_STEP_POSTS:
        return posts
    _, firsts, steps, sizes = np.unique(posts.time_us // STEP_US, True, True, True)
    places = np.arange(len(posts)) - firsts[steps]
    return posts.where(places * MOST_STEP_POSTS % sizes[steps] < MOST_STEP_POSTS)


def _recent(posts: Columns, at_us: int) -> Columns:
    low = min(len(posts) - _HISTORY_POSTS, int(posts.time_us.searchsorted(at_us - _HISTORY_US)))
    return posts.slice(max(low, 0), len(posts))
