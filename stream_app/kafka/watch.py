"""Following what the workers publish, each message as it was last corrected."""

import time
from collections import OrderedDict
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing, suppress
from functools import partial
from hashlib import sha256
from itertools import chain
from typing import Any, Protocol
from zoneinfo import ZoneInfo

import msgspec
from kafka import KafkaConsumer, OffsetAndMetadata, TopicPartition, errors

from offline.base.errors import StreamGridError
from offline.base.progress import notices
from offline.base.times import find_zone, parse_time, show_time
from stream_app.kafka.address import Role
from stream_app.kafka.client import KafkaDriver
from stream_app.kafka.cluster import Cluster, NoEvent
from stream_app.kafka.published import KINDS, origin_of
from stream_app.protocol import Alert, BurstNotice, Summary

PATIENCE_S = 30
FRESH_S = 0.05
"""A message is passed on only within this time of reading its topic to the end."""


class Receiver(Protocol):
    """Takes the alerts too, at its own pace. A later watch goes on where it got to."""

    address: str

    def send(self, read: Callable[[], Alert | None], done: Callable[[], None]) -> None: ...

    def close(self) -> None: ...


def published(
    url: str, *, bursts: bool, summaries: bool, tz: str, from_start: bool, receiver: Receiver | None = None
) -> Generator[Alert | BurstNotice | Summary | None, None, None]:
    """Yield the alerts and what else is asked for, without end, and None in each pause. Each comes once."""
    zone, cluster = find_zone(tz), Cluster(url)
    wanted: dict[Role, bool] = {"alerts": True, "bursts": bursts, "summaries": summaries}
    with cluster.explained(), ExitStack() as stack:
        roles = [role for role in wanted if wanted[role]]
        reader = stack.enter_context(closing(_reader(cluster, roles, from_start)))
        bookmark, posted = None, None
        if receiver:
            bookmark = stack.enter_context(closing(_Bookmark(cluster, receiver.address)))
            stack.callback(receiver.close)
            posted = bookmark.resume(reader)
        if from_start or posted is not None:
            _await_corrections(cluster)
        backlog = _Backlog(reader, {cluster.address.topic(role): KINDS[role] for role in roles}, zone)
        delivered = backlog.alerts_before(posted or 0)
        notices.info(f"Watching {cluster.address}; Ctrl-C stops.")
        while True:
            if record := backlog.next():
                message = backlog.decode(record)
                if receiver and bookmark and isinstance(message, Alert) and record.key not in delivered:
                    receiver.send(
                        partial(backlog.alert, record.key), partial(bookmark.move, origin_of(record) + 1)
                    )
                if message:
                    yield message
            else:
                yield None


class _Backlog:
    """Reads ahead to the topics' ends, so that a correction replaces a message which is still waiting."""

    def __init__(self, reader: KafkaConsumer, kinds: dict[str, Any], zone: ZoneInfo) -> None:
        self._reader, self._kinds, self._zone = reader, kinds, zone
        self._waiting: OrderedDict[tuple[str, Any], Any] = OrderedDict()
        self._seen: set[tuple[str, Any]] = set()
        self._alerts: dict[bytes, Any] = {}
        self._starts = {partition.topic: reader.position(partition) for partition in reader.assignment()}
        """Of the first reading, in which a correction may be all that compaction has left of a message."""
        self._catch_up()
        self._starts = {}
        self._waiting = OrderedDict(sorted(self._waiting.items(), key=lambda item: self._place(item[1])))

    def next(self) -> Any:
        """Return the next record, or None after a short wait."""
        if not self._waiting:
            self._poll(250)
        if not self._waiting:
            return None
        if time.monotonic() - self._read_at > FRESH_S:
            try:
                self._catch_up()
            except errors.KafkaTimeoutError:  # the broker is away
                return None
        return self._waiting.popitem(last=False)[1]

    def decode(self, record: Any) -> Any:
        """Return None for a withdrawn alert, an error reply, or a record of some other producer."""
        with suppress(ValueError, RecursionError, StreamGridError):
            fields = _in_zone(msgspec.json.decode(record.value or b""), self._zone)
            return msgspec.convert(fields, self._kinds[record.topic])
        return None

    def alert(self, key: bytes) -> Alert | None:
        found: Alert | None = self.decode(self._alerts[key])
        return found

    def alerts_before(self, offset: int) -> set[bytes]:
        return {key for key, record in self._alerts.items() if origin_of(record) < offset}

    def _place(self, record: Any) -> tuple[int, int]:
        return list(self._kinds).index(record.topic), origin_of(record)

    def _catch_up(self) -> None:
        ends = self._reader.end_offsets(list(self._reader.assignment()))
        while any(self._reader.position(partition) < end for partition, end in ends.items()):
            self._poll(50)
        self._read_at = time.monotonic()

    def _poll(self, timeout_ms: int) -> None:
        for record in chain.from_iterable(self._reader.poll(timeout_ms=timeout_ms).values()):
            kind, origin = self._kinds[record.topic], origin_of(record)
            name = record.topic, origin if kind is Summary else record.key
            is_first = origin == record.offset or origin >= self._starts.get(record.topic, record.offset)
            if name in self._waiting or (is_first and name not in self._seen):
                self._waiting[name] = record
            if kind is not Summary:
                self._seen.add(name)
            if kind is Alert:
                self._alerts[record.key] = record


class _Bookmark:
    """How far a receiver has got on NAME.alerts, kept as the offset of a consumer group of its own."""

    def __init__(self, cluster: Cluster, address: str) -> None:
        self._admin, self._partition = cluster.admin(), TopicPartition(cluster.address.topic("alerts"), 0)
        self._group = f"{cluster.address.name}.webhook-{sha256(address.encode()).hexdigest()[:16]}"
        self._has_failed = False

    def resume(self, reader: KafkaConsumer) -> int | None:
        """Return the offset that an earlier watch reached, and take the reader back to it."""
        position, offset = reader.position(self._partition), -1
        with suppress(errors.GroupAuthorizationFailedError, errors.CoordinatorNotAvailableError):
            found = self._admin.list_group_offsets({self._group: [self._partition]})[self._group]
            offset = found[self._partition].offset if self._partition in found else -1
        if offset < 0:
            self.move(position)
            return None
        reader.seek(self._partition, min(position, offset))
        return offset

    def move(self, offset: int) -> None:
        try:
            place = {self._partition: OffsetAndMetadata(offset, "", -1)}
            fault = self._admin.alter_group_offsets(self._group, place)[self._partition]
        except errors.KafkaError as error:
            fault = type(error)
        if fault is not errors.NoError and not self._has_failed:
            notices.warning(
                f"Kafka did not note how far the webhook has got ({fault.__name__}), so another watch may "
                f"not go on from here. That takes Read on the group {self._group}."
            )
        self._has_failed = fault is not errors.NoError

    def close(self) -> None:
        self._admin.close()


def _await_corrections(cluster: Cluster) -> None:
    """The owner corrects by itself within a second. Where this user may ask it, not even that is risked."""
    with suppress(StreamGridError, errors.KafkaError):
        with cluster.admin() as admin:
            if not cluster.has_workers(admin):
                return
        with closing(KafkaDriver(str(cluster.address))) as driver:
            driver.correct()


def _reader(cluster: Cluster, roles: list[Role], from_start: bool) -> KafkaConsumer:
    """Wait for an event whose worker or replay is only starting, and then miss nothing of it."""
    deadline = None
    while True:
        try:
            return cluster.reader(
                *roles, from_start=from_start or deadline is not None, fetch_max_wait_ms=100
            )
        except NoEvent:
            if deadline is None:
                notices.info(f"There is no event {cluster.address} yet; waiting up to {PATIENCE_S} s for it.")
                deadline = time.monotonic() + PATIENCE_S
            if time.monotonic() > deadline:
                raise
            time.sleep(0.5)


def _in_zone(value: Any, zone: ZoneInfo, key: str = "") -> Any:
    """Rewrite the times of a decoded message, which are in the zone of whoever asked."""
    if isinstance(value, dict):
        return {name: _in_zone(item, zone, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_in_zone(item, zone) for item in value]
    if key in ("at", "from", "to", "time") and isinstance(value, str):
        return show_time(parse_time(value, zone), zone)
    return zone.key if key == "tz" else value
