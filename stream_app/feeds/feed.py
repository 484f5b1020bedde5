"""What every feed gives, and the thread that reads one."""

import queue
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from offline.pictures.picture import Picture
from offline.posts.post import Batch

WAITING_DELIVERIES = 8
TICK_S = 0.1
FIRST_S = 1.5


@dataclass(frozen=True, slots=True)
class Delivery:
    batch: Batch
    position: bytes
    """Where the feed goes on after it. It is stored together with the posts."""
    pictures: Sequence[Picture] = ()
    again: bool = False
    """An earlier run has probably had these posts, so their repeats are no duplicates."""


class Held(NamedTuple):
    """A post that the event has already."""

    id: str
    account: str | None
    text: str
    repost_of: str | None


@dataclass(frozen=True, slots=True)
class Outlet:
    """What a feed knows of the event that it fills."""

    position: bytes | None
    held: Callable[[], Iterable[Held]]
    """Lists the event's posts, the older first."""
    give: Callable[[Delivery], None]
    """Waits while the event is behind."""
    stopped: threading.Event


class Feed(Protocol):
    name: str
    """Its position is stored under this."""
    is_live: bool
    """Whether posts come in their own time, so that nothing may keep them waiting."""

    def run(self, outlet: Outlet) -> None:
        """Give deliveries until the feed ends or the outlet is stopped."""


class _Stopped(Exception):
    pass


class Reading:
    """Runs a feed in a thread, from its making until `close`."""

    def __init__(self, feed: Feed, position: bytes | None, held: Callable[[], Iterable[Held]]) -> None:
        self._waiting: queue.Queue[Delivery | BaseException | None] = queue.Queue(WAITING_DELIVERIES)
        self._stopped, self._is_live = threading.Event(), feed.is_live
        self._ending: list[BaseException | None] = []
        outlet = Outlet(position, held, self._give, self._stopped)
        self._thread = threading.Thread(target=self._run, args=(feed, outlet), name="feed", daemon=True)
        self._thread.start()

    def first(self) -> list[Delivery] | None:
        """Wait for the first delivery, but for a live feed only as long as a refusal would take."""
        return self.next(FIRST_S if self._is_live else None, 1)

    def next(self, timeout_s: float | None, most: int = WAITING_DELIVERIES) -> list[Delivery] | None:
        """Return what has come, or None at the end. The feed's error is raised after all that it gave."""
        found: list[Delivery] = []
        with suppress(queue.Empty):
            while not self._ending and len(found) < most:
                item = self._waiting.get(timeout=0 if found else timeout_s)
                if isinstance(item, Delivery):
                    found.append(item)
                else:
                    self._ending.append(item)
        if found or not self._ending:
            return found
        if self._ending[0]:
            raise self._ending[0]
        return None

    def close(self) -> None:
        """A thread that waits on a silent pipe is left behind."""
        self._stopped.set()
        self._thread.join(1)

    def _give(self, item: Delivery | BaseException | None) -> None:
        while not self._stopped.is_set():
            with suppress(queue.Full):
                return self._waiting.put(item, timeout=TICK_S)
        raise _Stopped

    def _run(self, feed: Feed, outlet: Outlet) -> None:
        with suppress(_Stopped):
            try:
                feed.run(outlet)
            except BaseException as error:
                self._give(error)
            else:
                self._give(None)
