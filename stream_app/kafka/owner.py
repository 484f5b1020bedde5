"""Stage 2, on the one worker that owns the event: fold the table, answer requests, announce bursts."""

import asyncio
import gc
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

import msgspec
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition, errors

from offline.base.errors import StreamGridError
from offline.base.progress import notices
from offline.model.model import Model
from stream_app.engine.engine import Engine
from stream_app.kafka.address import MAX_RECORD_BYTES, Address, Role
from stream_app.kafka.faust_app import SegmentTable, is_passing
from stream_app.kafka.intake import Intake
from stream_app.kafka.segments import decode_segment
from stream_app.kafka.stamp import STAMP_KEY
from stream_app.protocol import Failure, Reply, Request, Status, decode_request

TICK_S = 0.25
MAX_PAUSE_S = 2.0
SETTLE_S = 1.0
"""A partition that is absorbed and has had no record for this long holds no burst back."""
NOTICES_A_TURN = 3
"""Requests wait while the engine makes notices."""

Result = TypeVar("Result")


class Owner:
    """`lookout` is a started consumer with no partitions, so its questions never queue behind a fetch."""

    def __init__(
        self,
        address: Address,
        model: Model,
        table: SegmentTable,
        producer: AIOKafkaProducer,
        lookout: AIOKafkaConsumer,
    ) -> None:
        self.address = address
        self.model = model
        self.owns = False
        self._table = table
        self._producer = producer
        self._lookout = lookout
        self._intake: Intake | None = None
        self._warm = False
        self._folded = False
        self._in_touch = True
        self._advanced = asyncio.Event()
        self._reading = threading.Lock()
        self._thread = ThreadPoolExecutor(1, "answer")
        table.on_stored = self._on_stored

    async def warm_up(self) -> None:
        """Load the kernels. Requests queue behind this, so the worker may join its groups meanwhile."""
        await self._off_loop(Engine(self.model, bytes).warm_up)
        # Each fetch makes many short-lived objects, which would set off scans of all that is loaded by now.
        gc.freeze()
        gc.set_threshold(100_000)
        self._warm = True

    async def run(self) -> None:
        """Take over whenever Faust gives this worker the table, and let go when it moves."""
        while True:
            while not self._is_active():
                await self._end_offsets()  # only to know whether the broker is there
                await asyncio.sleep(TICK_S)
            self.owns = True
            reign = asyncio.create_task(self._reign())
            try:
                while self._is_active():
                    if reign.done():  # an error; one that comes of the table moving away does not get here
                        reign.result()
                    await asyncio.sleep(0.05)
            finally:
                reign.cancel()
            self._intake, self._folded, self.owns = None, False, False
            notices.info("Another worker owns the event now.")

    async def serve(self, data: bytes | None) -> bool:
        """Publish the reply to one record of NAME.requests, and return whether it is no error."""
        request = decode_request(data or b"")
        reply = request if isinstance(request, Failure) else await self._answer(request)
        value = msgspec.json.encode(reply)
        if len(value) > MAX_RECORD_BYTES:
            advice = "ask for a smaller length, a shorter frame or a coarser scale"
            reply = Failure(
                reply.request_id, f"The reply of {len(value):,} bytes outgrows a record; {advice}."
            )
            value = msgspec.json.encode(reply)
        role: Role = "summaries" if isinstance(request, Failure) or request.kind == "summary" else "replies"
        await self._publish(role, reply.request_id, value)
        return isinstance(reply, Reply)

    async def status(self) -> Status | None:
        """Return the status if this worker is ready to answer."""
        reply = await self._answer(Request(request_id="", kind="status")) if self._folded else None
        return reply if isinstance(reply, Status) else None

    def is_ready(self) -> bool:
        """Whether this worker is in the group, reaches the broker and, if it is the owner, has recovered."""
        app = self._table.app
        joined = app.rebalancing_count > 0 and not app.rebalancing
        return joined and self._warm and self._in_touch and (self._folded or not self._is_active())

    def _is_active(self) -> bool:
        return self._table.app.assignor.is_active(self._table.partition)

    def _on_stored(self, key: bytes, value: bytes) -> None:
        if self._intake and key != STAMP_KEY:
            self._intake.add(key, decode_segment(value))
        self._advanced.set()

    def _bodies(self, key: bytes) -> bytes:
        with self._reading:
            value = self._table.data[key]
        return decode_segment(value).bodies

    async def _reign(self) -> None:
        started = time.monotonic()
        while self._table.app.rebalancing and not self._table.app.in_recovery:
            await asyncio.sleep(0.05)  # Faust has yet to open the store
        self._intake = Intake(Engine(self.model, self._bodies))
        for key, value in self._table.stored():
            self._on_stored(key, value)
            await asyncio.sleep(0)
        self._folded = True
        self._advanced.set()
        announced = await self._announced_keys()
        if status := await self.status():
            seconds = time.monotonic() - started
            notices.info(f"Owning the event: {status.posts:,} posts recovered in {seconds:.1f} s.")
        await self._announce_bursts(self._intake, announced)

    async def _caught_up(self) -> tuple[Intake, dict[int, int]]:
        """Wait until all that stage 1 has sent by now is absorbed; return the ends of NAME.posts too.

        So neither a new owner nor one that wakes from a pause ever answers from a part of the event.
        """
        sent, post_ends = await self._end_offsets()
        while not (self._intake and self._folded and self._is_active() and self._table.next_offset >= sent):
            self._advanced.clear()
            await self._advanced.wait()
        return self._intake, post_ends

    async def _answer(self, request: Request) -> Reply | Failure:
        intake, ends = await self._caught_up()
        absorbed = intake.absorbed_offsets()  # before the counts, which therefore include these
        try:
            reply = await self._off_loop(partial(intake.engine.answer, request))
        except StreamGridError as error:
            return Failure(request.request_id, str(error))
        except Exception as error:
            if intake is not self._intake or not self._is_active():  # the table moved away meanwhile
                return await self._answer(request)
            notices.exception(f"A {request.kind} request failed.")
            return Failure(request.request_id, f"The worker met {type(error).__name__}; see its log.")
        if isinstance(reply, Status):
            reply.absorbed_offsets = dict.fromkeys(sorted(ends), 0) | absorbed
            reply.pending = sum(max(0, end - absorbed.get(partition, 0)) for partition, end in ends.items())
        return reply

    async def _announce_bursts(self, intake: Intake, announced: set[str]) -> None:
        last_ends: dict[int, int] = {}
        moved_at: dict[int, float] = {}
        last_view = None
        while True:
            _, ends = await self._end_offsets()
            now, absorbed = time.monotonic(), intake.absorbed_offsets()
            for partition, end in ends.items():
                if end != last_ends.get(partition, 0) or end > absorbed.get(partition, 0):
                    moved_at[partition] = now
            before_us = intake.complete_before_us(at for at in moved_at if now - moved_at[at] < SETTLE_S)
            last_ends, view, found = ends, (intake.segments, before_us), []
            if view != last_view:
                announce = partial(
                    intake.engine.announce, before_us=before_us, most=NOTICES_A_TURN, known=announced
                )
                found = await self._off_loop(announce)
            spent_s = time.monotonic() - now
            for notice in found:
                await self._publish("bursts", notice.key, msgspec.json.encode(notice))
            if len(found) < NOTICES_A_TURN:
                last_view = view
                await asyncio.sleep(TICK_S)
            if found and before_us is not None:  # posts are arriving, and absorbing them comes first
                await asyncio.sleep(min(8 * spent_s, MAX_PAUSE_S))

    async def _announced_keys(self) -> set[str]:
        """Read what earlier owners announced."""
        bursts = TopicPartition(self.address.topic("bursts"), 0)
        end = (await self._patiently(lambda: self._lookout.end_offsets([bursts])))[bursts]
        keys: set[str] = set()
        self._lookout.assign([bursts])
        try:
            while await self._lookout.position(bursts) < end:
                fetched = await self._lookout.getmany(timeout_ms=200)
                keys.update(
                    record.key.decode(errors="replace") for record in fetched.get(bursts, []) if record.key
                )
        finally:
            self._lookout.unsubscribe()
        return keys

    async def _end_offsets(self) -> tuple[int, dict[int, int]]:
        topic, assigned = self.address.topic("posts"), TopicPartition(*self._table.partition)
        numbers = await self._patiently(lambda: self._producer.partitions_for(topic))
        posts = [TopicPartition(topic, number) for number in numbers]
        ends = await self._patiently(lambda: self._lookout.end_offsets([assigned, *posts]))
        return ends[assigned], {partition.partition: ends[partition] for partition in posts}

    async def _publish(self, role: Role, key: str | None, value: bytes) -> None:
        encoded = None if key is None else key.encode()
        await self._patiently(lambda: self._producer.send_and_wait(self.address.topic(role), value, encoded))

    async def _off_loop(self, work: Callable[[], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    async def _patiently(self, call: Callable[[], Awaitable[Result]]) -> Result:
        """Repeat a call for as long as the broker is away."""
        while True:
            try:
                result = await call()
            except errors.KafkaError as error:
                if not is_passing(error):
                    raise
                if self._in_touch:
                    notices.warning(f"Kafka does not answer ({type(error).__name__}); trying on.")
                self._in_touch = False
                await asyncio.sleep(0.5)
            else:
                if not self._in_touch:
                    notices.info("Kafka answers again.")
                self._in_touch = True
                return result
