"""What the owner publishes unasked, as posts arrive."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from typing import Any
from zoneinfo import ZoneInfo

import msgspec

from stream_app.engine.alerts.raised import Raised, tell
from stream_app.engine.alerts.scan import Scan
from stream_app.engine.alerts.watcher import Memory
from stream_app.engine.answers.notices import burst_notices
from stream_app.engine.selection import Selection
from stream_app.kafka.address import Role
from stream_app.kafka.follower import Follower
from stream_app.kafka.intake import View
from stream_app.kafka.link import Link
from stream_app.kafka.published import MEMORY, RAISED, header, origin_of
from stream_app.protocol import BurstNotice

TICK_S = 0.25
MAX_PAUSE_S = 2.0
SETTLE_S = 1.0
"""A partition that is absorbed and has had no record for this long holds no burst back."""
NOTICES_A_TURN = 3
_UTC = ZoneInfo("UTC")


class Announcer:
    def __init__(self, link: Link, follower: Follower, sensitivity: float) -> None:
        self._link, self._follower, self._sensitivity = link, follower, sensitivity
        self._thread = ThreadPoolExecutor(2, "announce")
        self._raised: list[Raised] = []
        self._recalled = asyncio.Event()
        self._ends: dict[int, int] = {}
        self._moved_at: dict[int, float] = {}

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._announce_alerts())
            tasks.create_task(self._announce_bursts())

    async def raised(self) -> list[Raised]:
        """Return the alerts that any owner has published."""
        await self._recalled.wait()
        return list(self._raised)

    async def _announce_alerts(self) -> None:
        """An alert and the memory are one record, so a new owner neither skips nor repeats one."""
        records = {record.key: record for record in sorted(await self._announced("alerts"), key=origin_of)}
        kept = filter(None, (header(record, RAISED) for record in records.values()))
        self._raised = [msgspec.msgpack.decode(packed, type=Raised) for packed in kept]
        self._recalled.set()
        last = next(filter(None, (header(record, MEMORY) for record in reversed(records.values()))), None)
        memory = msgspec.msgpack.decode(last, type=Memory) if last else Memory()
        scan = Scan(memory, self._sensitivity, self._follower.precedence.give_way)
        run = partial(asyncio.get_running_loop().run_in_executor, self._thread)
        while True:
            view, before_us = await self._complete()
            found, is_behind = await run(scan.advance, view.event, before_us)
            for raised, packed in found:
                if alert := await run(tell, raised, Selection((self._follower.view or view).stored), _UTC):
                    headers = [(MEMORY, packed), (RAISED, msgspec.msgpack.encode(raised))]
                    await self._link.publish("alerts", alert.at, msgspec.json.encode(alert), headers)
                    self._raised.append(raised)
            await asyncio.sleep(0 if is_behind and before_us is None else TICK_S)

    async def _announce_bursts(self) -> None:
        announced = {record.key.decode(errors="replace") for record in await self._announced("bursts")}
        looked_at = None
        while True:
            view, before_us = await self._complete()
            started, found = time.monotonic(), []
            if (state := (view.progress.next_offset, view.stored.generation.serial, before_us)) != looked_at:
                work = partial(_next_notices, view, announced, before_us, self._follower.precedence.give_way)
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
                while self._follower.is_flooded and time.monotonic() < started + 8 * spent_s:
                    await asyncio.sleep(TICK_S)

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


def _next_notices(
    view: View, known: set[str], before_us: int | None, check: Callable[[], None]
) -> list[BurstNotice]:
    return list(islice(burst_notices(view.event, known, before_us, check), NOTICES_A_TURN))
