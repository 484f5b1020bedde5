"""A worker's way to the broker beside its two groups. It waits out the broker's absence."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition, errors
from kafka import errors as admin_errors

from offline.base.progress import notices
from stream_app.kafka.address import MAX_SEGMENT_BYTES, Role
from stream_app.kafka.cluster import Cluster

Result = TypeVar("Result")


class Link:
    """Make it inside the running event loop."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.address = cluster.address
        self.in_touch = True
        self.options = cluster.security.client_options(aiokafka=True) | {
            "bootstrap_servers": list(self.address.servers),
            "client_id": "streamgrid",
            "metadata_max_age_ms": 30_000,
            "request_timeout_ms": 15_000,
        }
        self.bulk_producer, self._producer = (
            AIOKafkaProducer(
                **self.options, acks="all", max_request_size=MAX_SEGMENT_BYTES, max_batch_size=500_000
            )
            for _ in range(2)  # so that no reply queues behind the segments of stage 1
        )
        self._offsets = self.consumer()  # it has no partitions, so its questions never queue behind a fetch
        self._admin: Any = None
        self._admin_thread = ThreadPoolExecutor(1, "admin")

    def consumer(self, **options: Any) -> AIOKafkaConsumer:
        return AIOKafkaConsumer(
            **self.options,
            **options,
            enable_auto_commit=False,
            isolation_level="read_committed",
            auto_offset_reset="earliest",
        )

    async def start(self) -> None:
        await asyncio.gather(self.bulk_producer.start(), self._producer.start(), self._offsets.start())

    async def stop(self) -> None:
        await asyncio.gather(self.bulk_producer.stop(), self._producer.stop(), self._offsets.stop())

    async def administer(self, call: Callable[[Any], Result]) -> Result:
        """Make a call with kafka-python's admin client, which knows topics' ids."""

        def work() -> Result:
            self._admin = self._admin or self.cluster.admin()
            return call(self._admin)

        return await self.patiently(
            lambda: asyncio.get_running_loop().run_in_executor(self._admin_thread, work)
        )

    async def posts_topic(self) -> tuple[str | None, int]:
        """Return the id of NAME.posts, or None while there is no such topic, and its number of partitions."""
        return await self.administer(lambda admin: self.cluster.describe(admin, "posts")["posts"])

    async def end_offsets(self, role: Role, partitions: int = 1) -> dict[int, int]:
        wanted = [TopicPartition(self.address.topic(role), number) for number in range(partitions)]
        ends = await self.patiently(lambda: self._offsets.end_offsets(wanted)) if wanted else {}
        return {partition.partition: end for partition, end in sorted(ends.items())}

    async def publish(
        self, role: Role, key: str | None, value: bytes | None, headers: list[tuple[str, bytes]] | None = None
    ) -> None:
        topic, encoded = self.address.topic(role), None if key is None else key.encode()
        await self.patiently(lambda: self._producer.send_and_wait(topic, value, encoded, headers=headers))

    async def patiently(self, call: Callable[[], Awaitable[Result]]) -> Result:
        """Repeat a call for as long as the broker is away."""
        while True:
            try:
                result = await call()
            except (errors.KafkaError, admin_errors.KafkaError) as error:
                if not is_passing(error):
                    raise
                if self.in_touch:
                    notices.warning(f"Kafka does not answer ({type(error).__name__}); trying on.")
                self.in_touch = False
                await asyncio.sleep(0.5)
            else:
                if not self.in_touch:
                    notices.info("Kafka answers again.")
                self.in_touch = True
                return result


def is_passing(error: Exception) -> bool:
    """Whether the same call may succeed later, as when a broker restarts."""
    passing = errors.KafkaTimeoutError | admin_errors.RetriableError
    return isinstance(error, passing) or (isinstance(error, errors.KafkaError) and error.retriable)
