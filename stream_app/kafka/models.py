"""NAME.models: each edition of the event's model, in parts, and where workers keep their folders."""

import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import msgspec

from offline.model.model import Model
from offline.model.packing import pack_model, unpack_model
from stream_app.kafka.cluster import Cluster

PART_BYTES = 900_000


class Edition(msgspec.Struct, frozen=True, kw_only=True, dict=True):
    """The event's model is the edition with the highest number, and of equals the first that is whole."""

    number: int
    packed: bytes
    earlier: list[str] = []
    """The fingerprints of the editions before it."""
    trained_at: int | None = None
    """In a live event, the number of posts when it was trained."""
    learnt_here: bool = False
    """It was trained on this event's own posts."""

    @cached_property
    def model(self) -> Model:
        return unpack_model(self.packed)

    def followed_by(self, model: Model, trained_at: int | None, *, learnt_here: bool = True) -> "Edition":
        return Edition(
            number=self.number + 1,
            packed=pack_model(model),
            earlier=[*self.earlier, self.model.fingerprint],
            trained_at=trained_at,
            learnt_here=learnt_here,
        )


class Part(msgspec.Struct, frozen=True, tag="part"):
    message: str
    index: int
    count: int
    data: bytes


class WorkerFolder(msgspec.Struct, frozen=True, tag="folder"):
    host: str
    path: str


@dataclass
class Models:
    """What the records of NAME.models have said so far."""

    latest: Edition | None = None
    folders: set[WorkerFolder] = field(default_factory=set)
    next_offset: int = 0
    _parts: dict[str, dict[int, bytes]] = field(default_factory=dict)

    def take(self, offset: int, value: bytes) -> bool:
        """Return whether the event has a new model now."""
        self.next_offset = offset + 1
        record = msgspec.msgpack.decode(value, type=Part | WorkerFolder)
        if isinstance(record, WorkerFolder):
            self.folders.add(record)
            return False
        parts = self._parts.setdefault(record.message, {})
        parts[record.index] = record.data
        if len(parts) < record.count:
            return False
        del self._parts[record.message]
        edition = msgspec.msgpack.decode(b"".join(parts[at] for at in range(record.count)), type=Edition)
        newer = self.latest is None or edition.number > self.latest.number
        self.latest = edition if newer else self.latest
        return newer


def edition_records(edition: Edition) -> Iterator[bytes]:
    data, message = msgspec.msgpack.encode(edition), uuid.uuid4().hex
    starts = range(0, len(data), PART_BYTES)
    for index, start in enumerate(starts):
        yield msgspec.msgpack.encode(Part(message, index, len(starts), data[start : start + PART_BYTES]))


def read_models(cluster: Cluster) -> Models:
    models = Models()
    for record in cluster.records("models"):
        models.take(record.offset, record.value)
    return models
