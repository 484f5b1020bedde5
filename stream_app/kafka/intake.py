"""Stage 2 without Kafka: the records of NAME.assigned go into a store, and each source line counts once."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import msgspec
import numpy as np

from offline.base.span import RESET_US
from stream_app.engine.event import Event
from stream_app.kafka.coverage import Progress
from stream_app.kafka.models import Edition
from stream_app.kafka.segments import Chunk, Segment, decode_record, unpacked
from stream_app.kafka.stamp import STAMP_KEY, Origin
from stream_app.kafka.wire import LINE_BITS
from stream_app.storage.catalog import CATALOG_KEY, decode_catalog
from stream_app.storage.reader import StoredEvent
from stream_app.storage.record.runs import Run
from stream_app.storage.store import Store
from stream_app.storage.values import Cache, Values
from stream_app.storage.writer import Writer

_POSITION = "kafka"
_EARLY_SHARE = 0.05
"""So many of a segment's posts may be older than the time that it has reached, or have a wrong clock."""


class Logged(NamedTuple):
    offset: int
    key: bytes | None
    value: bytes | None


class View(NamedTuple):
    """A commit, which later ones do not change."""

    event: Event
    stored: StoredEvent
    progress: Progress


class Intake:
    """Segments may come in any order and with any overlap. What stage 1 repeats is not even a duplicate."""

    def __init__(self, store: Store, origin: Origin, edition: Edition) -> None:
        self._store, self._cache = store, Cache()
        self._edition = edition
        self._parts: list[bytes] = []
        self._event: Event | None = None
        self.progress = Progress(origin.offset)
        self.writer: Writer | None = None
        """None until the event that a purge left has been restored."""
        if store.get(CATALOG_KEY) or not origin.stamp.purges:
            self._open()

    def take(self, records: Iterable[Logged]) -> None:
        runs = []
        for offset, key, value in records:
            if offset > self.progress.next_offset:
                raise RuntimeError(
                    f"NAME.assigned skipped from offset {self.progress.next_offset} to {offset}"
                )
            if key is None or value is None:
                raise RuntimeError(f"NAME.assigned holds a record that no worker wrote, at {offset}")
            if offset == self.progress.next_offset:
                found = None if key == STAMP_KEY else decode_record(key, value)
                if isinstance(found, Segment):
                    runs += self._account_for(found)
                elif found and not self.writer:  # else it is of a purge that was never completed
                    self._restore(found, offset)
                self.progress.next_offset = offset + 1
        for derived in (True, False):
            if self.writer and (own := [run for run in runs if (run.columns is not None) == derived]):
                self.writer.absorb(Run.joined(own))

    def adopt(self, edition: Edition) -> None:
        """Start a generation with this model, unless it is the event's already."""
        self._edition = edition
        if self.writer:
            catalog = self.writer.catalog
            latest = catalog.coming or catalog.generation
            if latest and edition.model.fingerprint in latest.fingerprints:
                latest.trained_at = edition.trained_at
            else:
                self.writer.begin(
                    edition.model, trained_at=edition.trained_at, learnt_here=edition.learnt_here
                )

    def settle(self, *, patient: bool, recent: int, enough: Callable[[], bool]) -> bool:
        return not self.writer or self.writer.settle(patient=patient, recent=recent, enough=enough)

    def note_progress(self) -> None:
        assert self.writer
        self.writer.catalog.positions[_POSITION] = msgspec.msgpack.encode(self.progress)

    def commit(self) -> View | None:
        if not self.writer:
            return None
        self.note_progress()
        self.writer.commit()
        values = Values(self._store.frozen(), self._cache)
        catalog = decode_catalog(values.get(CATALOG_KEY) or b"")
        assert catalog.generation
        stored = StoredEvent(catalog, catalog.generation, values)
        self._event = Event(stored, self._event)
        return View(self._event, stored, _progress(catalog.positions[_POSITION]))

    def _open(self) -> None:
        self.writer = Writer(self._store, self._cache)
        if stored := self.writer.catalog.positions.get(_POSITION):
            self.progress = _progress(stored)
        self.adopt(self._edition)
        if not self.writer.catalog.generation:
            self.writer.settle()

    def _restore(self, chunk: Chunk, offset: int) -> None:
        """The catalog comes last."""
        self._parts.append(chunk.data)
        if chunk.last:
            value, self._parts = b"".join(self._parts), []
            if chunk.key == CATALOG_KEY:
                catalog = decode_catalog(value)
                progress = msgspec.structs.replace(
                    _progress(catalog.positions[_POSITION]), next_offset=offset + 1
                )
                catalog.positions[_POSITION] = msgspec.msgpack.encode(progress)
                value = msgspec.msgpack.encode(catalog)
            self._store.write({chunk.key: value})
            if chunk.key == CATALOG_KEY:
                self._open()

    def _account_for(self, segment: Segment) -> list[Run]:
        """Take in all but its posts, and return those of them that are new."""
        assert self.writer and self.writer.catalog.generation
        covered = self.progress.covered(segment.place.topic_id, segment.place.partition)
        new = np.flatnonzero(covered.lacks(unpacked(segment.positions)))
        self.writer.reject(int(covered.lacks(unpacked(segment.rejected)).sum()))
        self.writer.remove(segment.removals)
        if segment.picture:
            self.writer.keep(segment.picture)
        gained = covered.add(segment.start, segment.end)
        self.progress.expired += gained >> LINE_BITS if segment.expired else 0
        if not len(new):
            return []
        run = segment.run(self.writer.catalog.generation.fingerprints)
        times_us = run.records["time_us"]
        if len(times_us := times_us[times_us >= RESET_US]):
            reached_us = int(np.quantile(times_us, _EARLY_SHARE, method="lower"))
            covered.front = max(covered.front, (segment.start, reached_us))
        return [run.take(new)]


def _progress(packed: bytes) -> Progress:
    return msgspec.msgpack.decode(packed, type=Progress)
