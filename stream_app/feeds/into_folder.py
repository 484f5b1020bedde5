"""Following a feed into an event folder: absorb, alert, commit, and train as the posts double."""

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

import msgspec
import polars as pl

from offline.base.errors import StreamGridError
from offline.base.folders import check_target, sole_writer, staged
from offline.base.progress import notices
from offline.model.model import Model
from offline.training.blank import blank_model
from stream_app.engine.alerts.standing import hashed
from stream_app.engine.alerts.watcher import Memory, Watcher
from stream_app.engine.grid.columns import Columns
from stream_app.feeds.feed import TICK_S, Delivery, Feed, Held, Reading
from stream_app.feeds.outbox import Due, Outbox
from stream_app.storage.catalog import CATALOG_KEY, decode_catalog
from stream_app.storage.folder import inbox
from stream_app.storage.folder.manifest import MANIFEST
from stream_app.storage.folder.writing import FolderWriter, folder_writer
from stream_app.storage.reader import StoredEvent
from stream_app.storage.record.runs import Run
from stream_app.storage.training import is_outgrown, train_onward
from stream_app.storage.values import Values

if TYPE_CHECKING:
    from stream_app.feeds.webhook import Webhook

COMMIT_S = 0.5
"""A live feed is committed this often."""
SETTLING_S = 0.25
QUIET_S = 2.0
"""After so long without posts, the blocks that got some last are settled too."""
CLOSING_S = 60
"""How long the webhook may take over the alerts that still wait at the end."""
RUSHED_POSTS = 500_000
"""A file that is taken at once gets its topics and cells at its end, or from so many posts on."""

_ALERTS = "alerts"


def follow_into_folder(
    feed: Feed,
    folder: Path,
    sensitivity: float,
    zone: ZoneInfo,
    webhook: "Webhook | None" = None,
    *,
    asked: bool = False,
) -> Generator[list[Due], None, None]:
    """Yield after each commit, with the alerts that are due. The first comes once there is an event.

    `asked` says that the caller asks questions after each commit.
    A feed that fails at once leaves no new folder behind.
    """
    check_target(folder, MANIFEST)
    with ExitStack() as stack:
        reading, first = None, None
        if not (folder / MANIFEST).exists():
            reading = stack.enter_context(closing(Reading(feed, None, tuple)))
            first = reading.first()
            _create(folder)
        stack.enter_context(sole_writer(folder))
        filling = _Filling(stack.enter_context(folder_writer(folder)), feed, sensitivity, zone, webhook)
        filling.is_rushed = not (feed.is_live or asked)
        stack.enter_context(inbox.attended(folder))
        stack.callback(filling.close)
        if webhook:
            stack.callback(webhook.close)
        if reading is None:
            position = filling.writer.catalog.positions.get(feed.name)
            reading = stack.enter_context(closing(Reading(feed, position, lambda: _held(filling.frozen()))))
        yield []
        if left_over := list(filling.outbox.take()):
            yield left_over
        deliveries = first or []
        while True:
            started = time.monotonic()
            if filling.turn(deliveries):
                yield list(filling.outbox.take())
            if deliveries and feed.is_live and sum(len(each.batch.posts) for each in deliveries) < 1000:
                time.sleep(max(0, started + COMMIT_S - time.monotonic()))
            if (more := reading.next(TICK_S, 100 if feed.is_live else 1)) is None:
                break
            deliveries = more
        filling.finish()
        overdue = _after(CLOSING_S)
        while webhook and not webhook.wait(TICK_S) and not overdue():
            filling.turn([])  # for removals


def _create(folder: Path) -> None:
    with sole_writer(folder):
        if (folder / MANIFEST).exists():
            raise StreamGridError(f"Another process has just made {folder}; run the command again.")
        with staged(folder, MANIFEST) as stage, folder_writer(stage) as writer:
            writer.begin(blank_model(), trained_at=0)
            writer.settle()
            writer.commit()


def _held(event: StoredEvent) -> Iterator[Held]:
    for body in chain.from_iterable(event.bodies(block).read() for block in event.blocks):
        yield Held(body.id, body.account, body.text, body.repost_of)


class _Filling:
    def __init__(
        self, writer: FolderWriter, feed: Feed, sensitivity: float, zone: ZoneInfo, webhook: "Webhook | None"
    ) -> None:
        self.writer, self._feed = writer, feed
        self.outbox = Outbox(writer, self.frozen, zone, webhook)
        stored = writer.catalog.positions.get(_ALERTS)
        memory = msgspec.msgpack.decode(stored, type=Memory) if stored else Memory()
        self._watcher = Watcher(memory, sensitivity)
        self._watcher.resume(writer.event())
        self._training: tuple[Future[Model], int] | None = None
        self._trainer, self._is_closed = ThreadPoolExecutor(1, "train"), False
        self._failed_at, self.is_rushed = 0, False
        self._fed_at, self._is_tidy = time.monotonic(), False

    def turn(self, deliveries: Sequence[Delivery]) -> bool:
        """Take in what has come and commit, or return that there was nothing to do."""
        writer, now = self.writer, time.monotonic()
        is_quiet = self._feed.is_live and now - self._fed_at > QUIET_S
        is_trained = self._training and self._training[0].done()
        unsettled = writer.catalog.coming or (is_quiet and not self._is_tidy)
        if not (deliveries or is_trained or unsettled or inbox.notes(writer.folder)):
            return False
        with inbox.applied(writer.folder, writer):
            new = [self._absorb(list(alike)) for _, alike in groupby(deliveries, lambda each: each.again)]
            self._fed_at, is_quiet = (now, False) if deliveries else (self._fed_at, is_quiet)
            if self.is_rushed and writer.count < RUSHED_POSTS:
                writer.sweep()
            else:
                self._train(wait=not self._feed.is_live)
                enough = _after(SETTLING_S) if self._feed.is_live else lambda: False
                self._is_tidy = writer.settle(patient=not is_quiet, enough=enough) and is_quiet
            for posts in filter(None, new):
                self.outbox.add(list(self._watcher.take(posts, writer.event())))
            writer.catalog.positions[_ALERTS] = msgspec.msgpack.encode(self._watcher.memory)
            writer.commit()
        if self._feed.is_live:
            self._start_training()
        return True

    def finish(self) -> None:
        with inbox.applied(self.writer.folder, self.writer):
            for _ in range(2):  # the posts may have doubled again during a training
                self._train(wait=True)
                self.writer.settle()
            self.writer.commit()
        self.outbox.end()

    def close(self) -> None:
        """Give up a training that is under way."""
        self._is_closed = True
        self._trainer.shutdown()
        self._training = None

    def frozen(self) -> StoredEvent:
        """Return the last commit, for another thread to read."""
        values = Values(self.writer.draft.store.frozen(), self.writer.draft.values.cache)
        catalog = decode_catalog(values.get(CATALOG_KEY) or b"")
        assert catalog.generation
        return StoredEvent(catalog, catalog.generation, values)

    def _absorb(self, deliveries: Sequence[Delivery]) -> Columns | None:
        """Return the posts with hashed terms, unless the alerts have seen them."""
        writer, before = self.writer, None
        for delivery in deliveries:
            writer.remove(delivery.batch.removals)
            writer.reject(len(delivery.batch.rejected))
            for picture in delivery.pictures:
                writer.keep(picture)
            writer.catalog.positions[self._feed.name] = delivery.position
        posts = pl.concat([delivery.batch.posts for delivery in deliveries])
        if posts.is_empty():
            return None
        if deliveries[0].again:
            before = self._duplicates()
        run = Run.of(posts, writer.model)
        writer.absorb(run)
        if before is not None:
            accounts = writer.catalog.accounts
            records = accounts.records - (self._duplicates() - before)
            writer.catalog.accounts = msgspec.structs.replace(accounts, records=records)
            return None
        assert run.columns
        return (
            run.columns
            if writer.event().generation.trained_at == 0
            else hashed(run.columns, posts["text"].to_list())
        )

    def _duplicates(self) -> int:
        accounts = self.writer.catalog.accounts
        return accounts.records - accounts.removed - self.writer.count

    def _is_due(self) -> bool:
        is_free = not self._training and self.writer.count >= 2 * self._failed_at
        return is_free and is_outgrown(self.writer.catalog)

    def _start_training(self) -> None:
        """Train beside the feed, on the last commit."""
        if self._is_due():
            self._training = self._trainer.submit(train_onward, self.frozen(), self._go_on), self.writer.count

    def _go_on(self, step: str, done: int, total: int | None) -> None:
        if self._is_closed:
            raise CancelledError

    def _train(self, *, wait: bool) -> None:
        """Take up a model that is ready. With `wait`, have one made if it is due."""
        if wait and self._is_due():
            event = self.writer.event()
            self._training = self._trainer.submit(train_onward, event, self._go_on), self.writer.count
        if self._training and (wait or self._training[0].done()):
            (future, count), self._training = self._training, None
            try:
                self.writer.begin(future.result(), trained_at=count, learnt_here=True)
            except StreamGridError as error:  # as when the posts have no words yet
                notices.info(f"No new topics at {count:,} posts. {error}")
                self._failed_at = count


def _after(seconds: float) -> Callable[[], bool]:
    deadline = time.monotonic() + seconds
    return lambda: time.monotonic() > deadline
