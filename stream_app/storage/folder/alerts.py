"""A folder's alerts. `follow` commits them with the posts, and notes in a file how far they are delivered."""

import threading
from collections.abc import Callable
from pathlib import Path

import msgspec

from offline.base.folders import write_atomically
from stream_app.engine.alerts.raised import Raised
from stream_app.engine.alerts.scan import Review
from stream_app.engine.answers.alerts import alert_list, alerts_frame
from stream_app.engine.event import Event
from stream_app.protocol import AlertList, Request
from stream_app.storage.catalog import Catalog
from stream_app.storage.folder import inbox

KEPT_ALERTS = 1000
"""So many of the latest are kept, and all that are still to be delivered."""
_POSITION = "raised"
_RECEIPTS = "follow.json"


class AlertLog(msgspec.Struct, frozen=True):
    first: int = 0
    """The number of the first one that is kept."""
    raised: list[Raised] = []

    @classmethod
    def of(cls, catalog: Catalog) -> "AlertLog | None":
        packed = catalog.positions.get(_POSITION)
        return msgspec.msgpack.decode(packed, type=cls) if packed else None

    @property
    def end(self) -> int:
        return self.first + len(self.raised)

    def since(self, number: int) -> list[tuple[int, Raised]]:
        return list(enumerate(self.raised, self.first))[max(0, number - self.first) :]

    def extended(self, more: list[Raised], needed: int) -> "AlertLog":
        first = max(self.first, min(needed, self.end + len(more) - KEPT_ALERTS))
        return AlertLog(first, [*self.raised, *more][first - self.first :])

    def keep(self, catalog: Catalog) -> None:
        catalog.positions[_POSITION] = msgspec.msgpack.encode(self)


class Receipts(msgspec.Struct, frozen=True):
    shown: int
    """The number of the first alert that has not been shown."""
    posted: int | None = None
    """Likewise for the webhook, if the last run had one."""
    ended: bool = False
    """The last run reached the end of its feed."""

    @classmethod
    def of(cls, folder: Path) -> "Receipts | None":
        try:
            return msgspec.json.decode((folder / _RECEIPTS).read_bytes(), type=cls)
        except (FileNotFoundError, ValueError):
            return None

    def keep(self, folder: Path) -> None:
        write_atomically(folder / _RECEIPTS, msgspec.json.encode(self))


class FolderAlerts:
    """Answers `alerts` requests. Where no feed was followed, it finds those that `follow` would raise."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._turn = folder, threading.Lock()
        self._reviewed, self._review = "", Review()

    def answer(
        self, event: Event, catalog: Catalog, request: Request, check: Callable[[], None]
    ) -> AlertList:
        if log := AlertLog.of(catalog):
            reply, is_running = alert_list(event, request, log.raised, check), inbox.is_attended(self._folder)
            receipts = Receipts.of(self._folder)
            reply.feed = "ended" if receipts and receipts.ended else "running" if is_running else "stopped"
            return reply
        with self._turn:
            if self._reviewed != catalog.event:
                self._reviewed, self._review = catalog.event, Review()
            raised = self._review.raised(event, *alerts_frame(event, request), check)
        return alert_list(event, request, raised, check)
