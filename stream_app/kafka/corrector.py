"""Correcting what the owner has published, once a post in it is removed or edited.

A correction follows under the same key, with the first record's offset in a header. Where the topic is
compacted, the broker then erases that record.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any
from zoneinfo import ZoneInfo

import msgspec
from aiokafka import TopicPartition

from offline.base.errors import StreamGridError
from stream_app.engine.alerts.raised import Raised, tell
from stream_app.engine.answers.withdrawals import Message, Shown, posts_of, without_withdrawn
from stream_app.engine.event import Event
from stream_app.engine.selection import Selection
from stream_app.kafka.address import Role
from stream_app.kafka.follower import Follower
from stream_app.kafka.intake import View
from stream_app.kafka.link import Link
from stream_app.kafka.published import AGAIN, COMPACTION_S, CORRECTS, KINDS, RAISED, header, origin_of
from stream_app.protocol import Alert

TICK_S = 0.5


class Corrector:
    """It reads the topics back, so it also corrects what earlier owners published."""

    def __init__(self, link: Link, follower: Follower, caught_up: Callable[[], Awaitable[View]]) -> None:
        self._link, self._follower, self._caught_up = link, follower, caught_up
        self._topics = {role: _Topic(role) for role in KINDS}
        self._consumer: Any = None
        self._turn, self._thread = asyncio.Lock(), ThreadPoolExecutor(1, "correct")

    async def run(self) -> None:
        try:
            while True:
                await self.correct()
                await asyncio.sleep(TICK_S)
        finally:
            async with self._turn:
                if consumer := self._consumer:
                    self._consumer = None
                    await consumer.stop()

    async def correct(self) -> None:
        """Return once all that is published by now agrees with the latest view of the event."""
        async with self._turn:
            view, run = self._follower.view, asyncio.get_running_loop().run_in_executor
            if not view or not _withdrawals(view.event):
                return
            for topic in self._topics.values():
                await self._read(topic)
            view = await self._caught_up()  # an older one could lack posts that the messages rightly show
            for role, topic in self._topics.items():
                if offsets := await run(self._thread, topic.outdated, view.event):
                    for record, value in await run(self._thread, self._amend, role, offsets, view.event):
                        await self._publish(role, record, value)
                elif (last := topic.unsealed) and time.time() > last.timestamp / 1000 + COMPACTION_S + 1:
                    # The broker compacts no open file, and closes one only when a later record comes.
                    await self._publish(role, last, last.value, (AGAIN, b""))

    async def _read(self, topic: "_Topic") -> None:
        (end,) = (await self._link.end_offsets(topic.role)).values()
        if end <= topic.next_offset:
            return
        if not self._consumer:
            self._consumer = self._link.consumer(fetch_max_wait_ms=20)
            await self._link.patiently(self._consumer.start)
        partition = TopicPartition(self._link.address.topic(topic.role), 0)
        self._consumer.assign([partition])
        self._consumer.seek(partition, topic.next_offset)
        while topic.next_offset < end:
            fetched = await self._link.patiently(lambda: self._consumer.getmany(timeout_ms=100))
            await asyncio.get_running_loop().run_in_executor(
                self._thread, topic.take, fetched.get(partition, [])
            )
            topic.next_offset = await self._consumer.position(partition)
        self._consumer.pause(partition)

    def _amend(self, role: Role, offsets: set[int], event: Event) -> list[tuple[Any, bytes | None]]:
        posts, amended = Selection(event.stored), []
        for record in self._link.cluster.records(role, {0: min(offsets)}, {0: max(offsets) + 1}):
            message = _decode(role, record) if record.offset in offsets else None
            if message and not all(Shown.of(post).stands(posts) for post in posts_of(message)):
                left = (
                    _retold(record, posts)
                    if isinstance(message, Alert)
                    else without_withdrawn(message, posts)
                )
                amended.append((record, msgspec.json.encode(left) if left else None))
        return amended

    async def _publish(self, role: Role, record: Any, value: bytes | None, *more: tuple[str, bytes]) -> None:
        headers = {name: data for name, data in record.headers if name != AGAIN}
        headers |= {CORRECTS: str(origin_of(record)).encode(), **dict(more)}
        await self._link.publish(role, record.key.decode(errors="replace"), value, list(headers.items()))


class _Topic:
    """Which of a topic's messages show which posts. A message is known by its first offset."""

    def __init__(self, role: Role) -> None:
        self.role, self.next_offset = role, 0
        self.unsealed: Any = None
        """The last correction, until a record follows that is late enough to close the broker's file."""
        self._holders: defaultdict[Shown, list[int]] = defaultdict(list)
        self._corrected: dict[int, int] = {}
        self._unchecked: set[Shown] = set()
        self._withdrawals = self._serial = 0

    def take(self, records: list[Any]) -> None:
        for record in filter(lambda record: record.key is not None, records):
            origin, is_repeat = origin_of(record), header(record, AGAIN) is not None
            if self.unsealed and (
                is_repeat or record.timestamp > self.unsealed.timestamp + 1000 * COMPACTION_S
            ):
                self.unsealed = None
            if origin != record.offset:
                self._corrected[origin] = record.offset
                if self.role != "summaries" and not is_repeat:
                    self.unsealed = record
            message = _decode(self.role, record)
            for shown in map(Shown.of, posts_of(message) if message else ()):
                self._holders[shown].append(origin)
                self._unchecked.add(shown)

    def outdated(self, event: Event) -> set[int]:
        """Return the latest offsets of the messages with a post that has ceased to stand."""
        posts, doubtful, self._unchecked = Selection(event.stored), self._unchecked, set()
        if _withdrawals(event) != self._withdrawals:
            doubtful |= {shown for shown in self._holders if self._has_changed(posts, shown.time_us)}
            self._withdrawals = _withdrawals(event)
            self._serial = max((block.serial for block in event.stored.blocks), default=0)
        gone = (shown for shown in sorted(doubtful) if not shown.stands(posts))
        return {self._corrected.get(origin, origin) for shown in gone for origin in self._holders.pop(shown)}

    def _has_changed(self, posts: Selection, time_us: int) -> bool:
        return all(block.serial > self._serial for block in posts.touched(time_us, time_us + 1))


def _withdrawals(event: Event) -> int:
    """Return a number that rises with each removal and edit."""
    return event.stored.accounts.records - event.count


def _decode(role: Role, record: Any) -> Message | None:
    with suppress(
        ValueError, RecursionError, StreamGridError
    ):  # an error reply, or another producer's record
        message: Message = msgspec.json.decode(record.value or b"", type=KINDS[role])
        return message if all(map(Shown.of, posts_of(message))) else None
    return None


def _retold(record: Any, posts: Selection) -> Alert | None:
    packed = header(record, RAISED)
    return tell(msgspec.msgpack.decode(packed, type=Raised), posts, ZoneInfo("UTC")) if packed else None
