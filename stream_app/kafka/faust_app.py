"""Faust, set up so that it drops no record, and the table that holds the event.

The subclasses reach into Faust's Kafka driver, which is why Faust is pinned to one release.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import faust
from faust.auth import OAuthCredentials
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, EventT
from mode.utils.queues import FlowControlEvent

from stream_app.kafka.address import Address
from stream_app.kafka.follower import Follower
from stream_app.kafka.intake import Logged
from stream_app.kafka.security import Security

SESSION_TIMEOUT_S = 6
"""How long a dead worker keeps its partitions. Brokers allow no less by default."""
HEARTBEAT_S = 0.5
FETCH_WAIT_MS = 100


class EventTable(faust.Table[bytes, bytes]):
    """The event in RocksDB. Its changelog is NAME.assigned itself, which it follows live.

    Stage 1 is the only writer, so an owner that was paused and replaced can corrupt nothing, and the
    table always stands for a gap-free prefix of that topic. Faust assigns it, keeps its standby and
    feeds it; the follower stores it, as an event folder does.
    """

    follower: Follower

    @property
    def partition(self) -> TP:
        return TP(self.changelog_topic.get_topic_name(), 0)

    def persisted_offset(self, tp: TP) -> int | None:
        return self.follower.next_offset - 1 if self.follower.next_offset else None

    async def on_changelog_event(self, event: EventT[Any]) -> None:
        """Faust awaits this before each record, which holds the changelog back while the store is behind."""
        while self.follower.is_full:
            await asyncio.sleep(0.01)

    def apply_changelog_batch(self, batch: Iterable[EventT[Any]]) -> None:
        for event in batch:
            self.follower.give(Logged(event.message.offset, event.message.key, event.message.value))


class _FlowControl(FlowControlEvent):
    def resume(self) -> None:
        """Keep what is queued. Faust resumes several times after a rebalance, and never fetches it again."""
        self._suspend.clear()
        self._resume.set()


class _ConsumerThread(driver.AIOKafkaConsumerThread):
    def _create_worker_consumer(self, transport: driver.Transport) -> Any:
        consumer = super()._create_worker_consumer(transport)
        # Faust's fixed 1.5 s lets a wait for one idle topic hold up the other.
        consumer._fetch_max_wait_ms = FETCH_WAIT_MS
        return consumer

    async def _fetch_records(
        self,
        consumer: Any,
        active_partitions: set[TP],
        timeout: float | None = None,
        max_records: int | None = None,
    ) -> Any:
        """End a fetch with its assignment. Faust would discard what it brings from the next one."""
        assignment = consumer._subscription.subscription.assignment
        if not assignment or not assignment.active or consumer._subscription.reassignment_in_progress:
            return await asyncio.sleep(0.05, {})
        fetch = asyncio.ensure_future(super()._fetch_records(consumer, active_partitions, 0.2, max_records))
        await asyncio.wait([fetch, assignment.unassign_future], return_when=asyncio.FIRST_COMPLETED)
        return {} if fetch.cancel() else fetch.result()


class _Consumer(driver.Consumer):
    def _new_consumer_thread(self) -> _ConsumerThread:
        return _ConsumerThread(self, loop=self.loop, beacon=self.beacon)


class _Transport(driver.Transport):
    Consumer = _Consumer


class _App(faust.App):
    @cached_property
    def flow_control(self) -> FlowControlEvent:
        return _FlowControl(loop=self.loop)

    def _new_transport(self) -> _Transport:
        return _Transport(self.conf.broker_consumer, self)


def make_app(address: Address, security: Security, folder: Path) -> tuple[faust.App, EventTable]:
    """Call this inside the running event loop."""
    app = _App(
        address.owners,
        broker=[f"kafka://{server}" for server in address.servers],
        broker_credentials=_credentials(security),
        broker_client_id="streamgrid",
        broker_session_timeout=SESSION_TIMEOUT_S,
        broker_heartbeat_interval=HEARTBEAT_S,
        broker_commit_interval=0.5,
        consumer_max_fetch_size=4_000_000,
        datadir=str(folder.resolve() / "faust").replace("{", "{{").replace("}", "}}"),  # Faust formats it
        env={},  # or BROKER_URL and the like, set for some other program, would override these settings
        key_serializer="raw",
        value_serializer="raw",
        store="memory://",  # it stays empty: the table has a store of its own
        Table=EventTable,
        table_standby_replicas=1,
        stream_buffer_maxsize=64,  # it counts records, and a segment may hold two megabytes
        stream_wait_empty=False,  # a costly request must not hold up a rebalance
        stream_recovery_delay=0,
        topic_allow_declare=False,
        topic_disable_leader=True,
        web_enabled=False,  # by default it shows the tables to anyone who asks
    )
    table = app.Table(
        "segments",
        partitions=1,
        key_type=bytes,
        value_type=bytes,
        changelog_topic=app.topic(address.topic("assigned"), key_type=bytes, value_type=bytes, acks=False),
        recovery_buffer_size=1,  # with 1, Faust goes on reading the changelog after recovery
        standby_buffer_size=1,
    )
    assert isinstance(table, EventTable)
    return app, table


def pulled_channel(app: faust.App, pull: Callable[[], Awaitable[object]]) -> faust.Channel[Any]:
    """Return a channel whose agent gets each value from `pull`. It has no queue for a rebalance to clear."""

    class Pulled(faust.Channel[Any]):
        async def __anext__(self) -> Any:
            return await pull()

    return Pulled(app)


def _credentials(security: Security) -> Any:
    if security.bearer:
        return OAuthCredentials(oauth_cb=security.bearer.awaitable(), ssl_context=security.tls)
    if security.username:
        login = {"username": security.username, "password": security.password}
        return faust.SASLCredentials(**login, mechanism=security.mechanism, ssl_context=security.tls)
    return security.tls and faust.SSLCredentials(security.tls)
