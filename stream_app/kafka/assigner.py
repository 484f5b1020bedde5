"""Stage 1, on every worker: NAME.posts in, segments and rejections out.

Faust pays for every record, so this service reads whole fetches with a consumer of its own. It keeps
one rule: an offset is committed only after the broker has acknowledged all that was made of it.
"""

import asyncio
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import msgspec
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, ConsumerRebalanceListener, TopicPartition, errors

from offline.model import Model
from offline.progress import notices
from offline.readers.wire import LINE_BITS, RejectedLine, read_records
from stream_app.kafka.address import Address
from stream_app.kafka.faust_app import HEARTBEAT_S, SESSION_TIMEOUT_S
from stream_app.kafka.segments import encode_segment, make_segments

FETCH_BYTES = 2_000_000
TRICKLE_BYTES = 100_000
TRICKLE_PAUSE_S = 0.2
"""After a fetch of under TRICKLE_BYTES, let posts gather, so that a slow stream makes few rows."""
KEPT_BYTES = 2_000
"""How much of a rejected line NAME.rejected repeats. All of it stays on NAME.posts."""

Output = tuple[str, bytes, bytes]
"""A topic, a key and a value."""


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

    async def run(self) -> None:
        self._consumer.subscribe([self.address.topic("posts")], listener=self)
        try:
            await self._consumer.start()
            while True:
                try:
                    await self._step()
                except (errors.CommitFailedError, errors.IllegalStateError):
                    self._next.clear()  # the partitions moved; their new reader repeats the rest
                except errors.KafkaError as error:
                    if not error.retriable:
                        raise
                    notices.warning(f"Kafka gave {type(error).__name__}; going on from the last commit.")
                    self._next.clear()
                    await asyncio.sleep(1)
        finally:
            await self._consumer.stop()

    async def _step(self) -> None:
        consumer = self._consumer
        for partition in consumer.assignment() - self._next.keys():
            offset = await consumer.committed(partition) or 0
            consumer.seek(partition, offset)
            self._next[partition] = offset
        fetched = await consumer.getmany(timeout_ms=200)
        # A position also passes offsets that hold no record. After a rebalance, nothing here is placed.
        spans = {}
        for partition in list(self._next):
            end = await consumer.position(partition)
            if end > self._next.get(partition, end):
                spans[partition] = range(self._next[partition], end)
                self._next[partition] = end
        if not spans:
            return
        await asyncio.gather(*(self._forward(at.partition, spans[at], fetched.get(at, [])) for at in spans))
        await consumer.commit({partition: span.stop for partition, span in spans.items()})
        if sum(record.serialized_value_size for part in fetched.values() for record in part) < TRICKLE_BYTES:
            await asyncio.sleep(TRICKLE_PAUSE_S)

    async def _forward(self, partition: int, offsets: range, records: list[Any]) -> None:
        loop = asyncio.get_running_loop()
        count, *outputs = await loop.run_in_executor(self._threads, self._work, partition, offsets, records)
        for output in outputs:  # rejections first: once a line counts as rejected, its reason can be read
            await asyncio.gather(*[await self._producer.send(to, value, key) for to, key, value in output])
        self.on_lines(count)

    def _work(
        self, partition: int, offsets: range, records: list[Any]
    ) -> tuple[int, list[Output], list[Output]]:
        lines = read_records(
            partition, [record.offset for record in records], [record.value for record in records]
        )
        segments = make_segments(self.model, partition, offsets, lines)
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
