"""What the owner publishes unasked, as posts arrive."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from typing import Any

import msgspec

from stream_app.engine.alerts.scan import Scan
from stream_app.engine.alerts.watcher import Memory
from stream_app.engine.answers.notices import burst_notices
from stream_app.kafka.address import Role
from stream_app.kafka.follower import Follower
from stream_app.kafka.intake import View
from stream_app.kafka.link import Link
from stream_app.protocol import BurstNotice

TICK_S = 0.25
MAX_PAUSE_S = 2.0
SETTLE_S = 1.0
"""A partition that is absorbed and has had no record for this long holds no burst back."""
NOTICES_A_TURN = 3
MEMORY = "streamgrid-memory"


class Announcer:
    def __init__(self, link: Link, follower: Follower, sensitivity: float) -> None:
        self._link, self._follower, self._sensitivity = link, follower, sensitivity
        self._thread = ThreadPoolExecutor(2, "announce")
        self._ends: dict[int, int] = {}
        self._moved_at: dict[int, float] = {}

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._announce_alerts())
            tasks.create_task(self._announce_bursts())

    async def _announce_alerts(self) -> None:
        """Each carries the watcher's memory, from which a new owner goes on."""
        memories = [dict(record.headers).get(MEMORY) for record in await self._announced("alerts")]
        last = next(filter(None, reversed(memories)), None)
        scan = Scan(msgspec.msgpack.decode(last, type=Memory) if last else Memory(), self._sensitivity)
        while True:
            view, before_us = await self._complete()
            work = partial(scan.advance, view.event, before_us)
            found, is_behind = await asyncio.get_running_loop().run_in_executor(self._thread, work)
            for alert, memory in found:
                await self._link.publish("alerts", alert.at, msgspec.json.encode(alert), [(MEMORY, memory)])
            await asyncio.sleep(0 if is_behind and before_us is None else TICK_S)

    async def _announce_bursts(self) -> None:
        announced = {record.key.decode(errors="replace") for record in await self._announced("bursts")}
        looked_at = None
        while True:
            view, before_us = await self._complete()
            started, found = time.monotonic(), []
            if (state := (view.progress.next_offset, view.stored.generation.serial, before_us)) != looked_at:
                work = partial(_next_notices, view, announced, before_us)
                found = await asyncio.get_running_loop().run_in_executor(self._thread, work)
            spent_s = time.monotonic() - started
            for notice in found:
                await self._link.publish("bursts", notice.key, msgspec.json.encode(notice))
                announced.add(notice.key)
            if len(found) < NOTICES_A_TURN:
                looked_at = state
                await asyncio.sleep(TICK_S)
            if before_us is not None:  # posts are arriving, and absorbing them comes first
                await asyncio.sleep(min(8 * spent_s, MAX_PAUSE_S))

    async def _complete(self) -> tuple[View, int | None]:
        """Return the event, and the time before which it has all its posts; None if none are arriving."""
        deadline = time.monotonic() + MAX_PAUSE_S
        while self._follower.is_flooded and time.monotonic() < deadline:  # a backlog of posts comes first
            await asyncio.sleep(TICK_S)
        topic_id, partitions = await self._link.posts_topic()
        ends = await self._link.end_offsets("posts", partitions)
        view, now = self._follower.view, time.monotonic()
        assert view
        absorbed = view.progress.absorbed_offsets(topic_id or "")
        for partition, end in ends.items():
            if end != self._ends.get(partition, 0) or end > absorbed.get(partition, 0):
                self._moved_at[partition] = now
        self._ends = ends
        moving = (partition for partition, at in self._moved_at.items() if now - at < SETTLE_S)
        return view, view.progress.complete_before_us(topic_id or "", moving)

    async def _announced(self, role: Role) -> list[Any]:
        """Read what earlier owners announced."""

        def read() -> list[Any]:
            return [record for record in self._link.cluster.records(role) if record.key]

        await self._link.end_offsets(role)  # waits for the broker
        return await asyncio.get_running_loop().run_in_executor(self._thread, read)


def _next_notices(view: View, known: set[str], before_us: int | None) -> list[BurstNotice]:
    return list(islice(burst_notices(view.event, known, before_us), NOTICES_A_TURN))
