"""Stage 1, on every worker: NAME.posts in, segments and rejections out.

Faust pays for every record, so the agent gets whole fetches from a consumer of its own. There is one
rule: an offset is committed only after the broker has acknowledged all that was made of it.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

import msgspec
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, ConsumerRebalanceListener, TopicPartition, errors

from offline.base.progress import notices
from offline.model.model import Model
from stream_app.kafka.address import Address
from stream_app.kafka.faust_app import HEARTBEAT_S, SESSION_TIMEOUT_S, is_passing
from stream_app.kafka.segments import encode_segment, make_segments
from stream_app.kafka.wire import LINE_BITS, RejectedLine, read_records

FETCH_BYTES = 2_000_000
TRICKLE_BYTES = 100_000
TRICKLE_PAUSE_S = 0.2
"""After a fetch of under TRICKLE_BYTES, let posts gather, so that a slow stream makes few rows."""
KEPT_BYTES = 2_000
"""How much of a rejected line NAME.rejected repeats. All of it stays on NAME.posts."""

Output = tuple[str, bytes, bytes]
"""A topic, a key and a value."""


class Run(NamedTuple):
    """Consecutive offsets of one partition, and all the records that they hold."""

    partition: TopicPartition
    offsets: range
    records: list[Any]


class Assigner(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self, address: Address, model: Model, producer: AIOKafkaProducer, **client: Any) -> None:
        self.address = address
        self.model = model
        self.on_lines: Callable[[int], None] = lambda count: None
        self.joined = False
        self._producer = producer
        self._threads = ThreadPoolExecutor(2, "assign")
        self._next: dict[TopicPartition, int] = {}
        """Where each partition's next segment starts. A partition that is not here has to be placed."""
        self._consumer = AIOKafkaConsumer(
            **client,
            group_id=address.assigners,
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            isolation_level="read_committed",
            max_partition_fetch_bytes=FETCH_BYTES,
            fetch_max_wait_ms=100,
            session_timeout_ms=SESSION_TIMEOUT_S * 1000,
            heartbeat_interval_ms=int(HEARTBEAT_S * 1000),
        )

    def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        self._next.clear()

    def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        self._next.clear()
        self.joined = True
        numbers = ", ".join(str(partition.partition) for partition in sorted(assigned))
        notices.info(
            f"Assigning topics for partitions {numbers}." if numbers else "Idle: no partition is free."
        )

    async def start(self) -> None:
        self._consumer.subscribe([self.address.topic("posts")], listener=self)
        await self._consumer.start()

    async def stop(self) -> None:
        await self._consumer.stop()

    async def fetch(self) -> list[Run]:
        """Wait for records. Call it again only after `forward` has dealt with them."""
        runs: list[Run] = []
        while not runs:
            async with self._resuming():
                runs = await self._fetch()
        return runs

    async def forward(self, runs: list[Run]) -> None:
        async with self._resuming():
            await asyncio.gather(*map(self._forward, runs))
            await self._consumer.commit({run.partition: run.offsets.stop for run in runs})
        if sum(record.serialized_value_size for run in runs for record in run.records) < TRICKLE_BYTES:
            await asyncio.sleep(TRICKLE_PAUSE_S)

    @asynccontextmanager
    async def _resuming(self) -> AsyncIterator[None]:
        """After a rebalance or a passing fault, go on from the last commit. The owner ignores repeats."""
        try:
            yield
        except (errors.CommitFailedError, errors.IllegalStateError):
            self._next.clear()
        except errors.KafkaError as error:
            if not is_passing(error):
                raise
            notices.warning(f"Kafka gave {type(error).__name__}; going on from the last commit.")
            self._next.clear()
            await asyncio.sleep(1)

    async def _fetch(self) -> list[Run]:
        consumer = self._consumer
        for partition in consumer.assignment() - self._next.keys():
            offset = await consumer.committed(partition) or 0
            consumer.seek(partition, offset)
            self._next[partition] = offset
        fetched = await consumer.getmany(timeout_ms=200)
        # A position also passes offsets that hold no record. After a rebalance, nothing here is placed.
        runs = []
        for partition in list(self._next):
            end = await consumer.position(partition)
            if end > self._next.get(partition, end):
                runs.append(Run(partition, range(self._next[partition], end), fetched.get(partition, [])))
                self._next[partition] = end
        return runs

    async def _forward(self, run: Run) -> None:
        count, *outputs = await asyncio.get_running_loop().run_in_executor(self._threads, self._work, run)
        for output in outputs:  # rejections first: once a line counts as rejected, its reason can be read
            await asyncio.gather(*[await self._producer.send(to, value, key) for to, key, value in output])
        self.on_lines(count)

    def _work(self, run: Run) -> tuple[int, list[Output], list[Output]]:
        partition = run.partition.partition
        lines = read_records(partition, [r.offset for r in run.records], [r.value for r in run.records])
        segments = make_segments(self.model, partition, run.offsets, lines)
        return (
            len(lines.positions) + len(lines.rejected),
            [self._rejection(partition, line) for line in lines.rejected],
            [(self.address.topic("assigned"), *encode_segment(segment)) for segment in segments],
        )

    def _rejection(self, partition: int, rejected: RejectedLine) -> Output:
        offset, line = divmod(rejected.position, 1 << LINE_BITS)
        place = {"partition": partition, "offset": offset, "line": line}
        record = rejected.content[:KEPT_BYTES].decode(errors="backslashreplace")
        value = msgspec.json.encode(place | {"reason": rejected.reason, "record": record})
        return self.address.topic("rejected"), f"{partition}/{offset}/{line}".encode(), value
