"""The clock of the alerts. It takes posts as they arrive, and looks for a moment after every few."""

from bisect import insort
from collections.abc import Callable, Iterator

import msgspec
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from offline.base.errors import StreamGridError
from offline.base.kernels import Ints, Mask
from offline.base.span import AHEAD_US, RESET_US
from offline.base.times import LATEST_US, SECOND_US
from stream_app.engine.alerts.raised import Raised
from stream_app.engine.alerts.rule import (
    HISTORY_WINDOWS,
    WINDOW_POSTS,
    WINDOW_US,
    Told,
    find_surge,
    may_surge,
    window_sizes,
)
from stream_app.engine.alerts.screen import Screen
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
_POSTS_A_TURN = 16_384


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

    def __init__(
        self, memory: Memory, sensitivity: float = 1.0, pause: Callable[[], None] = lambda: None
    ) -> None:
        """`pause` is called before each look, and may wait."""
        self.memory = memory
        self._sensitivity, self._pause = sensitivity, pause
        self._screen = Screen.of(Columns.joined([]))
        """Its posts are all that are held. Looks only pass their rows about, which spares copying them."""
        self._history: Ints | None = None
        """The rows before the last look, in order. None until they have been read from the event."""
        self._waiting: Ints = np.arange(0)
        """The rows that no look has covered, as they arrived."""

    def resume(self, event: Stored) -> None:
        """Take up the posts that an earlier watcher had been given since its last look."""
        if self.memory.reached_us:
            waiting = Selection(event).between(self.memory.reached_us, LATEST_US)
            waiting = waiting.slice(0, min(len(waiting), MOST_WAITING))
            self._waiting = self._hold(Standing.of(event, waiting).posts)

    def take(self, posts: Columns, event: Stored) -> Iterator[Raised]:
        """Yield the alerts that these posts bring. Their terms are hashed, and `event` has absorbed them."""
        for low in range(0, len(posts), _POSTS_A_TURN):
            yield from self._turn(posts.slice(low, min(low + _POSTS_A_TURN, len(posts))), event)

    def _turn(self, posts: Columns, event: Stored) -> Iterator[Raised]:
        memory, low, rows = self.memory, 0, self._hold(posts, forget=True)
        due = self._first_times()
        for high, (time_us, clock_us) in enumerate(self._clocked(posts.time_us), 1):
            if time_us >= memory.reached_us and (len(due) < STEP_POSTS or time_us < due[-1]):
                insort(due, time_us)
                del due[STEP_POSTS:]
            misled = clock_us < memory.reached_us - AHEAD_US and self._was_misled(clock_us)
            if misled or (len(due) == STEP_POSTS and clock_us >= _step_end(due[-1])):
                self._waiting, low = np.append(self._waiting, rows[low:high]), high
                if misled:
                    memory.reached_us, self._history = _step_end(clock_us) - STEP_US, None
                elif alert := self._look(_step_end(due[-1]), event):
                    yield alert
                due = self._first_times()
        self._waiting = np.append(self._waiting, rows[low:])[-MOST_WAITING:]

    @property
    def _posts(self) -> Columns:
        return self._screen.posts

    def _hold(self, more: Columns, *, forget: bool = False) -> Ints:
        """Add posts, and return their rows. With `forget`, those that are no longer needed make room."""
        held = self._posts
        if forget:
            history = np.arange(0) if self._history is None else self._history
            held = held.take(np.append(history, self._waiting))
            self._history = None if self._history is None else np.arange(len(history))
            self._waiting = np.arange(len(history), len(held))
        self._screen = Screen.of(Columns.joined([held, more]))
        return np.arange(len(held), len(self._posts))

    def _clocked(self, times_us: Ints) -> Iterator[tuple[int, int]]:
        earlier = ([0] * CLOCK_POSTS + self.memory.arrivals_us)[-CLOCK_POSTS:]
        arrivals = np.append(earlier, times_us)
        self.memory.arrivals_us = arrivals[-CLOCK_POSTS:].tolist()
        clock = np.sort(sliding_window_view(arrivals, CLOCK_POSTS), axis=1)[1:, CLOCK_POSTS // 2]
        return zip(times_us.tolist(), clock.tolist(), strict=True)

    def _first_times(self) -> list[int]:
        times = self._posts.time_us[self._waiting]
        first: list[int] = np.sort(times[times >= self.memory.reached_us])[:STEP_POSTS].tolist()
        return first

    def _was_misled(self, clock_us: int) -> bool:
        """Tell whether only a short run of posts took the clock so far ahead."""
        times = None if self._history is None else self._posts.time_us[self._history]
        if times is None or clock_us < RESET_US:
            return False
        return len(times) - int(times.searchsorted(clock_us)) < min(_MISLEADING_POSTS, len(times))

    def _look(self, at_us: int, event: Stored) -> Raised | None:
        self._pause()
        memory, ripe = self.memory, self._posts.time_us[self._waiting] < at_us
        new, self._waiting = self._waiting[ripe], self._waiting[~ripe]
        if self._history is None:
            self._history = self._hold(_recalled(event, memory.reached_us))
        self._history, memory.reached_us = _extended(self._posts, self._history, new, at_us), at_us
        if not may_surge(self._screen, self._history, at_us, memory.told, self._sensitivity):
            return None
        while find_surge(history := self._posts.take(self._history), at_us, memory.told, self._sensitivity):
            # Only now are texts read: to leave out what was removed or edited since it came, and for names.
            start_us = int(history.time_us[-window_sizes(history.time_us, at_us)[0]])
            standing = Standing.between(event, start_us, at_us)
            kept = (history.time_us < start_us) | np.isin(marks(history), marks(standing.posts))
            if not kept.all():
                self._history = self._history[kept]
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


def _extended(posts: Columns, history: Ints, new: Ints, at_us: int) -> Ints:
    """Add rows in their places, each post once, and drop those that are too old. Late ones count too."""
    low = int(posts.time_us[history].searchsorted(posts.time_us[new].min()))
    tail = np.append(history[low:], new)
    keys = np.stack([posts.version[tail], posts.id_key[tail], posts.time_us[tail].view(np.uint64)])
    order = np.lexsort(keys)
    tail = tail[order[np.append(True, np.diff(keys[:, order]).any(axis=0))]]
    rows = np.append(history[:low], tail[_sample(posts.time_us[tail])])
    low = min(len(rows) - _HISTORY_POSTS, int(posts.time_us[rows].searchsorted(at_us - _HISTORY_US)))
    return rows[max(low, 0) :]


def _thinned(posts: Columns) -> Columns:
    return posts.where(_sample(posts.time_us))


def _sample(times_us: Ints) -> Mask:
    """Choose evenly among the posts of each step that has too many."""
    if len(times_us) <= MOST_STEP_POSTS:
        return np.ones(len(times_us), np.bool_)
    _, firsts, steps, sizes = np.unique(times_us // STEP_US, True, True, True)
    chosen: Mask = (np.arange(len(times_us)) - firsts[steps]) * MOST_STEP_POSTS % sizes[
        steps
    ] < MOST_STEP_POSTS
    return chosen
