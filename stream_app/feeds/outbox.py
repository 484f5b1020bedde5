"""Alerts on their way out. Each is worded at the last moment, and counts as delivered only afterwards."""

import threading
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from stream_app.engine.alerts.raised import Raised, tell
from stream_app.engine.grid.blocks import Stored
from stream_app.engine.selection import Selection
from stream_app.protocol import Alert
from stream_app.storage.folder.alerts import AlertLog, Receipts
from stream_app.storage.folder.writing import FolderWriter

if TYPE_CHECKING:
    from stream_app.feeds.webhook import Webhook


class Due(NamedTuple):
    at_us: int
    read: Callable[[], Alert | None]
    done: Callable[[], None]


class Outbox:
    """It starts with what an earlier run committed and did not deliver."""

    def __init__(
        self, writer: FolderWriter, committed: Callable[[], Stored], zone: ZoneInfo, webhook: "Webhook | None"
    ) -> None:
        self._writer, self._committed, self._zone, self._webhook = writer, committed, zone, webhook
        self._log, self._turn = AlertLog.of(writer.catalog) or AlertLog(), threading.Lock()
        last = Receipts.of(writer.folder) or Receipts(self._log.end)
        self._shown = min(last.shown, self._log.end)
        self._posted = self._shown if last.posted is None else min(last.posted, self._log.end)
        self._receipts = Receipts(self._shown, self._posted if webhook else None)
        self._note()
        self._log.keep(writer.catalog)

    def add(self, raised: list[Raised]) -> None:
        """They become part of the writer's next commit."""
        if raised:
            shown, posted = self._receipts.shown, self._receipts.posted
            self._log = self._log.extended(raised, shown if posted is None else min(shown, posted))
            self._log.keep(self._writer.catalog)

    def take(self) -> Iterator[Due]:
        """After a commit, hand the new alerts to the webhook, and yield those to show."""
        if self._webhook:
            for number, raised in self._log.since(self._posted):
                self._webhook.send(partial(self._tell, raised), partial(self._note, posted=number + 1))
        due, self._shown, self._posted = self._log.since(self._shown), self._log.end, self._log.end
        for number, raised in due:
            yield Due(raised.at_us, partial(self._tell, raised), partial(self._note, shown=number + 1))

    def end(self) -> None:
        self._note(ended=True)

    def _tell(self, raised: Raised) -> Alert | None:
        return tell(raised, Selection(self._committed()), self._zone)

    def _note(self, **news: int) -> None:
        with self._turn:
            self._receipts = replace(self._receipts, **news)
            self._receipts.keep(self._writer.folder)
