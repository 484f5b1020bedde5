"""Stage 2, on the one worker that owns the event: answer requests side by side, announce, and train."""

import asyncio
import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial

import msgspec

from offline.base.errors import StreamGridError
from offline.base.progress import notices
from stream_app.engine.answers.alerts import alert_list
from stream_app.engine.engine import answer
from stream_app.kafka.address import MAX_RECORD_BYTES, Role
from stream_app.kafka.announcer import TICK_S, Announcer
from stream_app.kafka.control import CANCELLED, Control, decode_control
from stream_app.kafka.corrector import Corrector
from stream_app.kafka.editions import Editions
from stream_app.kafka.faust_app import EventTable
from stream_app.kafka.intake import View
from stream_app.kafka.link import Link
from stream_app.kafka.precedence import Precedence
from stream_app.protocol import Failure, Reply, Request, Status, decode_request
from stream_app.storage.training import is_outgrown

ANSWERS_AT_ONCE = 8
LAG_S = 2.0
"""How old an answer's posts may be during a backlog. No other worker can take over unnoticed in this time."""
_STATUS = Request(request_id="", kind="status")


class _Abandoned(Exception):
    pass


class Owner:
    def __init__(
        self, link: Link, table: EventTable, editions: Editions, precedence: Precedence, sensitivity: float
    ) -> None:
        self.owns = False
        self.advanced = asyncio.Event()
        """Set whenever the table has a new view."""
        self._link, self._table, self._editions = link, table, editions
        self._sensitivity, self._recovered = sensitivity, False
        self._awaited: dict[str, float] = {}
        """Until when each open request is."""
        self._precedence = precedence
        self._whole_at = -math.inf
        """The view has all that was on NAME.assigned at this time."""
        self._threads = ThreadPoolExecutor(ANSWERS_AT_ONCE, "answer")
        self._status_thread = ThreadPoolExecutor(1, "status")

    async def run(self) -> None:
        """Take over whenever Faust gives this worker the table, and let go when it moves."""
        while True:
            while not self._is_active():
                await asyncio.sleep(0.05)
            self.owns = True
            owning = asyncio.create_task(self._own())
            try:
                while self._is_active():
                    if owning.done():  # an error; one that comes of the table moving away does not get here
                        owning.result()
                    await asyncio.sleep(0.05)
            finally:
                owning.cancel()
            self._recovered = self.owns = False
            notices.info("Another worker owns the event now.")

    async def serve(self, data: bytes | None) -> bool:
        """Publish the reply to one record of NAME.requests, and return whether it is no error."""
        request = decode_control(data or b"") or decode_request(data or b"")
        if isinstance(request, Control) and (request.cancel or request.awaited_s is not None):
            if request.request_id in self._awaited:
                left_s = -math.inf if request.cancel else request.awaited_s or 0
                self._awaited[request.request_id] = time.monotonic() + left_s
            return True
        if isinstance(request, Control) and request.request_id in self._awaited:
            return True  # a rebalance delivers a retraining again that is still under way
        reply = request if isinstance(request, Failure) else await self._reply(request)
        value = msgspec.json.encode(reply)
        if len(value) > MAX_RECORD_BYTES:
            advice = "ask for a smaller length, a shorter frame or a coarser scale"
            reply = Failure(
                reply.request_id, f"The reply of {len(value):,} bytes outgrows a record; {advice}."
            )
            value = msgspec.json.encode(reply)
        public = isinstance(request, Failure) or (isinstance(request, Request) and request.kind == "summary")
        role: Role = "summaries" if public else "replies"
        await self._link.publish(role, reply.request_id, value)
        return isinstance(reply, Reply)

    async def status(self) -> Status | None:
        """Return the status if this worker is ready to answer."""
        reply = await self._answer(_STATUS) if self._recovered else None
        return reply if isinstance(reply, Status) else None

    def is_ready(self) -> bool:
        """Whether this worker is in the group, reaches the broker and, if it is the owner, has recovered."""
        app = self._table.app
        joined = app.rebalancing_count > 0 and not app.rebalancing
        return joined and self._link.in_touch and (self._recovered or not self._is_active())

    def _is_active(self) -> bool:
        return self._table.app.assignor.is_active(self._table.partition)

    async def _own(self) -> None:
        started = time.monotonic()
        view = await self._with_latest_model()
        self._announcer = Announcer(self._link, self._table.follower, self._sensitivity)
        self._corrector = Corrector(self._link, self._table.follower, self._caught_up)
        self._recovered = True
        self.advanced.set()
        seconds = time.monotonic() - started
        notices.info(f"Owning the event: {view.event.count:,} posts recovered in {seconds:.1f} s.")
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._announcer.run())
            tasks.create_task(self._corrector.run())
            tasks.create_task(self._train_as_it_grows())
            tasks.create_task(self._keep_up())

    async def _keep_up(self) -> None:
        while True:
            if self._table.follower.is_flooded:
                await self._caught_up()
            await asyncio.sleep(TICK_S)

    async def _train_as_it_grows(self) -> None:
        while True:
            if (view := self._table.follower.view) and is_outgrown(view.stored.catalog):
                await self._editions.train(self._caught_up, None)
            await asyncio.sleep(TICK_S)

    async def _caught_up(self) -> View:
        """Wait until all that stage 1 has sent by now is absorbed.

        So neither a new owner nor one that wakes from a pause ever answers from a part of the event.
        """
        asked_at = time.monotonic()
        (sent,) = (await self._link.end_offsets("assigned")).values()
        while not ((view := self._table.follower.view) and view.progress.next_offset >= sent):
            await self._next_view()
        self._whole_at = max(self._whole_at, asked_at)
        return view

    async def _current(self) -> View:
        """During a backlog the event is incomplete anyway, so a view of a moment ago is as good."""
        follower = self._table.follower
        if follower.view and follower.is_flooded and time.monotonic() - self._whole_at < LAG_S:
            return follower.view
        return await self._caught_up()

    async def _with_latest_model(self) -> View:
        await self._editions.catch_up()
        wanted, view = self._editions.latest, await self._caught_up()
        while not {wanted.model.fingerprint, self._editions.latest.model.fingerprint} & {
            *view.stored.generation.fingerprints
        }:
            await self._next_view()
            view = self._table.follower.view or view
        return view

    async def _next_view(self) -> None:
        self.advanced.clear()
        await self.advanced.wait()

    async def _reply(self, request: Request | Control) -> Reply | Failure:
        self._awaited[request.request_id] = math.inf
        try:
            while not (self._recovered and self._is_active()):
                await asyncio.sleep(0.02)
            if isinstance(request, Request):
                return await self._answer(request)

            async def look() -> View:
                view = await self._caught_up()
                self._check(request.request_id)
                return view

            if request.retrain:
                await self._editions.train(look, request.retrain)
                await self._with_latest_model()
            else:
                await self._caught_up()
                await self._corrector.correct()
            return await self._answer(msgspec.structs.replace(_STATUS, request_id=request.request_id))
        except StreamGridError as error:
            return Failure(request.request_id, str(error))
        except _Abandoned:
            return Failure(request.request_id, CANCELLED)
        except Exception as error:
            notices.exception("A request failed.")
            return Failure(request.request_id, f"The worker met {type(error).__name__}; see its log.")
        finally:
            self._awaited.pop(request.request_id, None)

    def _check(self, request_id: str) -> None:
        if time.monotonic() > self._awaited.get(request_id, math.inf):
            raise _Abandoned

    async def _answer(self, request: Request) -> Reply:
        check = partial(self._check, request.request_id)
        is_status = request.kind == "status"
        topic_id, partitions = await self._link.posts_topic() if is_status else (None, 0)
        look = self._caught_up if is_status else self._current
        ends, view = await asyncio.gather(self._link.end_offsets("posts", partitions), look())
        threads = self._status_thread if is_status else self._threads
        work: Callable[[], Reply] = partial(answer, view.event, request, check)
        if request.kind == "alerts":
            work = partial(alert_list, view.event, request, await self._announcer.raised(), check)
        with nullcontext() if is_status else self._precedence.question():
            reply = await asyncio.get_running_loop().run_in_executor(threads, work)
        if isinstance(reply, Status):
            absorbed = view.progress.absorbed_offsets(topic_id or "")
            reply.absorbed_offsets = dict.fromkeys(ends, 0) | absorbed
            reply.pending = sum(max(0, end - absorbed.get(partition, 0)) for partition, end in ends.items())
            reply.expired = view.progress.expired
        return reply
