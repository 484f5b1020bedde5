"""The worker: both stages in one Faust app, from its checks at start to a clean stop."""

import asyncio
import signal
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.errors import KafkaError
from faust import StreamT
from faust.exceptions import ConsistencyError

from offline.base.errors import StreamGridError
from offline.base.folders import check_target, sole_writer
from offline.base.progress import notices
from offline.model.model import Model
from stream_app.kafka.address import USUAL_LAYOUT, Address, Layout
from stream_app.kafka.assigner import Assigner, Run
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.faust_app import make_app, pulled_channel
from stream_app.kafka.metrics import Metrics
from stream_app.kafka.owner import Owner
from stream_app.kafka.stamp import STAMP_FILE, claim_event, claim_folder
from stream_app.kafka.topics import MAX_SEGMENT_BYTES, create_topics

STOP_TIMEOUT_S = 8


@dataclass(frozen=True, slots=True, kw_only=True)
class WorkerOptions:
    folder: Path
    layout: Layout = USUAL_LAYOUT
    metrics_host: str = "127.0.0.1"
    metrics_port: int | None = None


def run_worker(url: str, model: Model, options: WorkerOptions) -> None:
    """Work until SIGTERM or Ctrl-C. Call it on the main thread."""
    cluster = Cluster(url)
    check_target(options.folder, STAMP_FILE)
    with sole_writer(options.folder):
        create_topics(cluster, options.layout)
        claim_folder(options.folder, claim_event(cluster, model.fingerprint))
        notices.info(f"Starting on {cluster.address} with model {model.fingerprint}.")

        async def work() -> None:
            await _Worker(cluster, model, options).run()

        # asyncio.run would wait for every task of Faust's, and some never end while the broker is away.
        try:
            asyncio.new_event_loop().run_until_complete(work())
        except Exception as error:
            raise _explained(error, options.folder) from None


class _Worker:
    def __init__(self, cluster: Cluster, model: Model, options: WorkerOptions) -> None:
        address = cluster.address
        client = cluster.security.client_options() | {
            "bootstrap_servers": list(address.servers),
            "client_id": "streamgrid",
            "metadata_max_age_ms": 30_000,
            "request_timeout_ms": 15_000,
        }
        self._options = options
        self._outcome: asyncio.Future[BaseException | None] = asyncio.get_running_loop().create_future()
        self._producer = AIOKafkaProducer(
            **client, acks="all", max_request_size=MAX_SEGMENT_BYTES, max_batch_size=500_000
        )
        self._lookout = AIOKafkaConsumer(
            **client, isolation_level="read_committed", auto_offset_reset="earliest"
        )
        self._app, table = make_app(address, cluster.security, options.folder)
        table.on_failure = self._finish
        self._assigner = Assigner(address, model, self._producer, **client)
        self._owner = Owner(address, model, table, self._producer, self._lookout)
        self._metrics = Metrics(self._assigner, self._owner)
        self._declare_agents(address)

    def _declare_agents(self, address: Address) -> None:
        app = self._app

        @app.agent(pulled_channel(app, self._assigner.fetch))
        async def assign_topics(fetches: StreamT[list[Run]]) -> None:
            async with self._fatal():
                async for runs in fetches:
                    await self._assigner.forward(runs)

        @app.agent(app.topic(address.topic("requests"), allow_empty=True))
        async def answer_requests(requests: Any) -> None:
            async with self._fatal():
                # Faust would acknowledge a request whose agent fails or is stopped, and so lose it.
                async for event in requests.noack().events():
                    started = time.monotonic()
                    outcome = "ok" if await self._owner.serve(event.message.value) else "error"
                    event.ack()
                    self._metrics.requests.labels(outcome).observe(time.monotonic() - started)

    async def run(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, self._finish)
        async with self._metrics.served(self._options.metrics_host, self._options.metrics_port):
            parts = asyncio.create_task(self._run_parts())
            error = await self._outcome
            notices.info("Stopping.")
            parts.cancel()
            # Leaving the groups hands the partitions over at once. Giving up on that loses nothing.
            running = (self._app, self._assigner, self._producer, self._lookout)
            await asyncio.wait([asyncio.create_task(part.stop()) for part in running], timeout=STOP_TIMEOUT_S)
        if error:
            raise error

    async def _run_parts(self) -> None:
        async with self._fatal(), asyncio.TaskGroup() as tasks:
            tasks.create_task(self._owner.warm_up())
            await asyncio.gather(self._producer.start(), self._lookout.start(), self._assigner.start())
            tasks.create_task(self._owner.run())
            tasks.create_task(self._report_ready())
            await self._app.start()
            await self._app.wait_until_stopped()
            self._finish(self._app.crash_reason)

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
            self._finish(error)
            await asyncio.Future()

    def _finish(self, error: BaseException | None = None) -> None:
        if not self._outcome.done():
            self._outcome.set_result(error)


def _explained(error: BaseException, folder: Path) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, ConsistencyError):
        return StreamGridError(f"{folder} holds more than Kafka does; delete it, and the worker rebuilds it.")
    if isinstance(error, KafkaError):
        return StreamGridError(
            f"Kafka gave {type(error).__name__}; check the broker's log, then start again."
        )
    return error
