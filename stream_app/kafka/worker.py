"""The worker: both stages in one Faust app, from its checks at start to a clean stop."""

import asyncio
import signal
import socket
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from aiokafka.errors import GroupAuthorizationFailedError, KafkaError, TopicAuthorizationFailedError
from faust import StreamT
from faust.exceptions import ConsistencyError

from offline.base.errors import StreamGridError
from offline.base.folders import check_target, sole_writer
from offline.base.progress import notices
from offline.model.model import Model
from offline.training.blank import blank_model
from stream_app.engine.alerts.watcher import check_sensitivity
from stream_app.kafka.address import USUAL_LAYOUT, Layout
from stream_app.kafka.assigner import Assigner, Stretch
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.editions import Editions
from stream_app.kafka.faust_app import make_app, pulled_channel
from stream_app.kafka.follower import Follower
from stream_app.kafka.intake import Intake
from stream_app.kafka.link import Link
from stream_app.kafka.metrics import Metrics
from stream_app.kafka.models import Models, WorkerFolder
from stream_app.kafka.owner import Owner
from stream_app.kafka.precedence import Precedence
from stream_app.kafka.stamp import STAMP_FILE, STORE, Origin, claim_event, claim_folder
from stream_app.kafka.topics import check_retention, create_topics
from stream_app.kafka.tuning import keep_freed_memory, return_freed_memory, tune_interpreter
from stream_app.storage.store import Store
from stream_app.storage.warm_up import warm_up

STOP_TIMEOUT_S = 8
WATCH_S = 1.0
"""How often a worker looks whether the event's record is still there, and still kept for ever."""
OPEN_REQUESTS = 256


@dataclass(frozen=True, slots=True, kw_only=True)
class WorkerOptions:
    folder: Path
    layout: Layout = USUAL_LAYOUT
    metrics_host: str = "127.0.0.1"
    metrics_port: int | None = None
    sensitivity: float = 1.0


def run_worker(url: str, model: Model | None, options: WorkerOptions) -> None:
    """Work until SIGTERM or Ctrl-C. Call it on the main thread. With no model, a new event trains its own."""
    keep_freed_memory()
    cluster, folder = Cluster(url), options.folder
    check_sensitivity(options.sensitivity)
    check_target(folder, STAMP_FILE)
    folder.mkdir(parents=True, exist_ok=True)
    with sole_writer(folder):
        create_topics(cluster, options.layout)
        origin, models = claim_event(cluster, model)
        claim_folder(folder, origin.stamp)
        if (here := WorkerFolder(socket.gethostname(), str(folder.resolve()))) not in models.folders:
            cluster.send("models", [msgspec.msgpack.encode(here)])
        assert models.latest
        notices.info(f"Starting on {cluster.address} with model {models.latest.model.fingerprint}.")

        async def work() -> None:
            await _Worker(cluster, origin, models, options).run()

        # asyncio.run would wait for every task of Faust's, and some never end while the broker is away.
        try:
            with cluster.explained():
                asyncio.new_event_loop().run_until_complete(work())
        except Exception as error:
            raise _explained(error, folder, cluster) from None


class _Worker:
    def __init__(self, cluster: Cluster, origin: Origin, models: Models, options: WorkerOptions) -> None:
        soon = asyncio.get_running_loop().call_soon_threadsafe
        self._options = options
        self._warm = False
        self._outcome: asyncio.Future[BaseException | None] = asyncio.get_running_loop().create_future()
        self._link = Link(cluster)
        self._editions = Editions(self._link, models)
        self._store = Store(options.folder / STORE, create=True)
        self._app, table = make_app(cluster.address, cluster.security, options.folder)
        precedence = Precedence()
        self._owner = Owner(self._link, table, self._editions, precedence, options.sensitivity)
        self._follower = table.follower = Follower(
            Intake(self._store, origin, self._editions.latest),
            precedence,
            on_view=partial(soon, self._owner.advanced.set),
            on_failure=partial(soon, self._finish),
        )
        self._editions.on_new = self._follower.adopt
        self._assigner = Assigner(self._link, self._editions, precedence, self._room_in_table)
        self._metrics = Metrics(self._assigner, self._owner, self._follower, lambda: self._warm)
        self._declare_agents()

    def _declare_agents(self) -> None:
        app = self._app

        @app.agent(pulled_channel(app, self._assigner.fetch))
        async def assign_topics(fetches: StreamT[list[Stretch]]) -> None:
            async with self._fatal():
                async for stretches in fetches:
                    await self._assigner.forward(stretches)

        @app.agent(app.topic(self._link.address.topic("requests"), allow_empty=True))
        async def answer_requests(requests: Any) -> None:
            # Faust would acknowledge a request whose agent fails or is stopped, and so lose it. It may also
            # commit past one that is still open, so they are acknowledged in their order.
            waiting: deque[tuple[asyncio.Task[None], Any]] = deque()

            def acknowledge(_: object) -> None:
                while waiting and waiting[0][0].done() and not waiting[0][0].cancelled():
                    waiting.popleft()[1].ack()

            room = asyncio.Semaphore(OPEN_REQUESTS)
            async with self._fatal():
                async for event in requests.noack().events():
                    await room.acquire()
                    waiting.append(
                        (task := asyncio.create_task(self._serve(event.message.value, room)), event)
                    )
                    task.add_done_callback(acknowledge)

    async def _room_in_table(self) -> None:
        """Stage 1 shares the cores with this worker's table, and would only make its answers wait."""
        while self._follower.is_behind:
            await asyncio.sleep(0.01)

    async def _serve(self, request: bytes | None, room: asyncio.Semaphore) -> None:
        async with self._fatal():
            started = time.monotonic()
            outcome = "ok" if await self._owner.serve(request) else "error"
            self._metrics.requests.labels(outcome).observe(time.monotonic() - started)
            room.release()

    async def run(self) -> None:
        soon = asyncio.get_running_loop().call_soon_threadsafe
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: soon(self._finish))
        self._follower.start()
        async with self._metrics.served(self._options.metrics_host, self._options.metrics_port):
            parts = asyncio.create_task(self._run_parts())
            error = await self._outcome
            notices.info("Stopping.")
            parts.cancel()
            # Leaving the groups hands the partitions over at once. Giving up on that loses nothing.
            running = (self._app, self._assigner, self._editions, self._link)
            await asyncio.wait([asyncio.create_task(part.stop()) for part in running], timeout=STOP_TIMEOUT_S)
        if self._follower.stop(STOP_TIMEOUT_S) and not error:
            self._store.flush()
        if error:
            raise error

    async def _run_parts(self) -> None:
        async with self._fatal(), asyncio.TaskGroup() as tasks:
            tasks.create_task(self._warm_up())
            tasks.create_task(return_freed_memory())
            await asyncio.gather(self._link.start(), self._assigner.start())
            for part in (self._editions.follow, self._owner.run, self._watch_record, self._report_ready):
                tasks.create_task(part())
            await self._app.start()
            await self._app.wait_until_stopped()
            self._finish(self._app.crash_reason)

    async def _warm_up(self) -> None:
        await asyncio.to_thread(warm_up, self._editions.latest.model)
        await asyncio.to_thread(blank_model)  # alerts are raised with it
        await self._assigner.warm_up()
        tune_interpreter()
        self._warm = True

    async def _watch_record(self) -> None:
        cluster, first = self._link.cluster, None
        while True:
            ids = await self._link.administer(lambda admin: cluster.topic_ids(admin, "assigned", "models"))
            if None in ids.values() or ids != (first := first or ids):
                raise StreamGridError(
                    f"The topics of {cluster.address} were deleted; to start a new event under that name, "
                    f"delete {self._options.folder} too."
                )
            await self._link.administer(partial(check_retention, cluster))
            await asyncio.sleep(WATCH_S)

    async def _report_ready(self) -> None:
        while not self._metrics.is_ready():
            await asyncio.sleep(0.05)
        notices.info("Ready.")

    @asynccontextmanager
    async def _fatal(self) -> AsyncIterator[None]:
        """Stop the worker on an error, without committing. Faust would restart the agent past its record."""
        try:
            yield
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            self._finish(error)
            await asyncio.Future()

    def _finish(self, error: BaseException | None = None) -> None:
        if not self._outcome.done():
            self._outcome.set_result(error)


def _explained(error: BaseException, folder: Path, cluster: Cluster) -> BaseException:
    if isinstance(error, ConsistencyError):
        return StreamGridError(f"{folder} holds more than Kafka does; delete it, and the worker rebuilds it.")
    if isinstance(error, TopicAuthorizationFailedError | GroupAuthorizationFailedError):
        return cluster.denied(error)
    if isinstance(error, KafkaError):
        return StreamGridError(
            f"Kafka gave {type(error).__name__}; check the broker's log, then start again."
        )
    return error
