"""The worker: both stages in one Faust app, from its checks at start to a clean stop."""

import asyncio
import signal
import time
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.errors import KafkaError
from faust import StreamT
from faust.exceptions import ConsistencyError

from offline.errors import StreamGridError
from offline.folders import check_target, sole_writer
from offline.model import Model
from offline.progress import notices
from stream_app.engine import Engine
from stream_app.kafka.address import USUAL_LAYOUT, Layout
from stream_app.kafka.assigner import Assigner
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.faust_app import make_app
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
        Engine(model, bytes).warm_up()
        # asyncio.run would wait for every task of Faust's, and some never end while the broker is away.
        asyncio.new_event_loop().run_until_complete(_work(cluster, model, options))


async def _work(cluster: Cluster, model: Model, options: WorkerOptions) -> None:
    address, loop = cluster.address, asyncio.get_running_loop()
    outcome: asyncio.Future[BaseException | None] = loop.create_future()

    def finish(error: BaseException | None = None) -> None:
        if not outcome.done():
            outcome.set_result(error)

    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, finish)
    client = cluster.security.client_options() | {
        "bootstrap_servers": list(address.servers),
        "client_id": "streamgrid",
        "metadata_max_age_ms": 30_000,
        "request_timeout_ms": 15_000,
    }
    producer = AIOKafkaProducer(
        **client, acks="all", max_request_size=MAX_SEGMENT_BYTES, max_batch_size=500_000
    )
    lookout = AIOKafkaConsumer(**client, isolation_level="read_committed", auto_offset_reset="earliest")
    app, table = make_app(address, cluster.security, options.folder)
    table.on_failure = finish
    assigner = Assigner(address, model, producer, **client)
    owner = Owner(address, model, table, producer, lookout)
    metrics = Metrics(assigner, owner)
    requests = app.topic(address.topic("requests"), key_type=bytes, value_type=bytes, allow_empty=True)

    @app.agent(requests)
    async def answer_requests(stream: StreamT[bytes]) -> None:
        # Faust would acknowledge a request whose agent fails or is stopped, and so lose it.
        async for event in stream.noack().events():
            started = time.monotonic()
            try:
                served = await owner.serve(event.message.value)
            except Exception as error:
                finish(error)
                await asyncio.Future()
            event.ack()
            metrics.requests.labels("ok" if served else "error").observe(time.monotonic() - started)

    async def run_faust() -> None:
        await app.start()
        await app.wait_until_stopped()
        finish(app.crash_reason)

    async def report_ready() -> None:
        while not metrics.is_ready():
            await asyncio.sleep(0.05)
        notices.info("Ready.")

    async with AsyncExitStack() as stack:
        if options.metrics_port is not None:
            await stack.enter_async_context(metrics.served(options.metrics_host, options.metrics_port))
        await producer.start()
        await lookout.start()
        tasks = [
            asyncio.create_task(job) for job in (run_faust(), assigner.run(), owner.run(), report_ready())
        ]
        for task in tasks:
            task.add_done_callback(
                lambda task: task.cancelled() or not task.exception() or finish(task.exception())
            )
        error = await outcome
        notices.info("Stopping.")
        for task in tasks:
            task.cancel()
        # Leaving the groups hands the partitions over at once. Giving up on that loses nothing.
        stopping = [*tasks, *map(asyncio.create_task, (app.stop(), producer.stop(), lookout.stop()))]
        await asyncio.wait(stopping, timeout=STOP_TIMEOUT_S)
    if error:
        raise _explained(error, options.folder)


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
