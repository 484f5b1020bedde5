"""Stage 1, on every worker: NAME.posts in, segments and rejections out.

Faust pays for every record, so the agent gets whole fetches from a consumer of its own. There is one
rule: an offset is committed only after the broker has acknowledged all that was made of it, and of
every offset before it.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

import msgspec
from aiokafka import ConsumerRebalanceListener, TopicPartition, errors

from offline.base.progress import notices
from stream_app.kafka.editions import Editions
from stream_app.kafka.faust_app import HEARTBEAT_S, SESSION_TIMEOUT_S
from stream_app.kafka.link import Link, is_passing
from stream_app.kafka.precedence import Precedence
from stream_app.kafka.segments import Place, Segment, encode_segment, make_segments
from stream_app.kafka.wire import LINE_BITS, RejectedLine, read_records

THREADS = 2
FETCH_BYTES = 2_000_000
TRICKLE_BYTES = 100_000
TRICKLE_PAUSE_S = 0.2
"""After two fetches of under TRICKLE_BYTES, let posts gather, so that a slow stream makes few segments."""
KEPT_BYTES = 2_000
"""How much of a rejected line NAME.rejected repeats. All of it stays on NAME.posts."""
IDLE_CHECK_S = 1.0

Output = tuple[str, bytes, bytes]
"""A topic, a key and a value."""


class Stretch(NamedTuple):
    """Consecutive offsets of one partition, and all the records that they hold."""

    partition: TopicPartition
    offsets: range
    records: list[Any]
    expired: range
    """The offsets just before them that Kafka deleted unread."""


class Assigner(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(
        self, link: Link, editions: Editions, precedence: Precedence, room: Callable[[], Awaitable[None]]
    ) -> None:
        """`room` returns once stage 2 can take more."""
        self.address = link.address
        self.on_lines: Callable[[int], None] = lambda count: None
        self.joined = False
        self._link, self._editions, self._room = link, editions, room
        self._precedence = precedence
        self._threads = ThreadPoolExecutor(THREADS, "assign")
        self._consumer: Any = None
        self._topic_id: str | None = None
        self._checked_at = 0.0
        self._fetched_bytes = TRICKLE_BYTES
        self._next: dict[TopicPartition, int] = {}
        """Where each partition's next segment starts. A partition that is not here has to be placed."""
        self._acknowledged: dict[TopicPartition, int] = {}
        """Below these offsets, all is on NAME.assigned."""
        self._forwarding: asyncio.Task[None] | None = None

    def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        self._next.clear()

    def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        self._next.clear()
        self.joined = True
        numbers = ", ".join(str(partition.partition) for partition in sorted(assigned))
        notices.info(
            f"Assigning topics for partitions {numbers}." if numbers else "Idle: no partition is free."
        )

    async def warm_up(self) -> None:
        """Have each thread work on a made-up fetch, so that it has its patterns compiled and its buffers."""
        model = self._editions.latest.model
        post = {"time": "2020-01-01T00:00:00Z", "author": "ana", "reposts": 1}
        text = " ".join(model.top_terms(0, 15))
        posts = (post | {"id": str(n), "text": f"RT @bo: {text} {n}"} for n in range(FETCH_BYTES // 400))
        record = msgspec.json.Encoder().encode_lines(posts)

        def work() -> None:
            list(make_segments(model, Place("", 0), range(1), read_records(0, [0], [record])))

        await asyncio.gather(*(asyncio.wrap_future(self._threads.submit(work)) for _ in range(THREADS)))

    async def start(self) -> None:
        """Join the group on NAME.posts, waiting for that topic if it is gone."""
        while (topic_id := (await self._link.posts_topic())[0]) is None:
            await asyncio.sleep(0.2)
        self._topic_id = topic_id
        self._next.clear()
        self._consumer = self._link.consumer(
            group_id=self.address.assigners,
            max_partition_fetch_bytes=FETCH_BYTES,
            fetch_max_wait_ms=100,
            session_timeout_ms=SESSION_TIMEOUT_S * 1000,
            heartbeat_interval_ms=int(HEARTBEAT_S * 1000),
        )
        self._consumer.subscribe([self.address.topic("posts")], listener=self)
        await self._consumer.start()

    async def stop(self) -> None:
        if self._forwarding:
            self._forwarding.cancel()
        if self._consumer:
            await self._consumer.stop()

    async def fetch(self) -> list[Stretch]:
        """Wait for records. Call it again only after `forward` has taken them."""
        while True:
            if self._forwarding and self._forwarding.done():
                self._forwarding.result()
            stretches: list[Stretch] = []
            fetching = asyncio.create_task(self._fetch(stretches))
            try:
                # The consumer knows a topic by its name, and waits without end for one that is gone.
                while (
                    not (await asyncio.wait([fetching], timeout=IDLE_CHECK_S))[0]
                    and await self._is_same_topic()
                ):
                    pass
            finally:
                fetching.cancel()
            if fetching.done():
                fetching.result()
            due = stretches or time.monotonic() - self._checked_at > IDLE_CHECK_S or not fetching.done()
            if due and not await self._is_same_topic():
                notices.warning(
                    f"{self.address.topic('posts')} was deleted; reading the next topic of that name."
                )
                await (self._forwarding or asyncio.sleep(0))
                await self._consumer.stop()
                await self.start()
            elif stretches:
                return stretches

    async def forward(self, stretches: list[Stretch]) -> None:
        """Start on these, and wait for the fetch before them. So the threads always have work."""
        await self._room()
        earlier = self._forwarding
        self._forwarding = asyncio.create_task(self._forward_all(stretches, earlier))
        await (earlier or asyncio.sleep(0))
        size = sum(record.serialized_value_size for own in stretches for record in own.records)
        is_trickle, self._fetched_bytes = max(size, self._fetched_bytes) < TRICKLE_BYTES, size
        if is_trickle:
            await asyncio.sleep(TRICKLE_PAUSE_S)

    async def _forward_all(self, stretches: list[Stretch], earlier: "asyncio.Task[None] | None") -> None:
        async with self._resuming():
            await asyncio.gather(*(self._forward(stretch, earlier) for stretch in stretches))
            # If the fetch before failed, there is a gap before these, and it is about to be read again.
            ends = {
                own.partition: own.offsets.stop
                for own in stretches
                if own.expired.start == self._acknowledged[own.partition]
            }
            self._acknowledged |= ends
            if ends:
                await self._consumer.commit({at: (end, self._topic_id) for at, end in ends.items()})

    async def _is_same_topic(self) -> bool:
        self._checked_at = time.monotonic()
        return (await self._link.posts_topic())[0] == self._topic_id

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

    async def _fetch(self, stretches: list[Stretch]) -> None:
        consumer, found = self._consumer, []
        async with self._resuming():
            if unplaced := consumer.assignment() - self._next.keys():
                if self._forwarding:
                    await asyncio.wait([self._forwarding])
                committed = await self._committed()
                for partition in unplaced:
                    self._next[partition] = committed.get(partition.partition, 0)
                    self._acknowledged[partition] = self._next[partition]
                    consumer.seek(partition, self._next[partition])
            fetched = await consumer.getmany(timeout_ms=200)
            # A position also passes offsets that hold no record. After a rebalance, nothing here is placed.
            for partition in list(self._next):
                end = await consumer.position(partition)
                if end > (start := self._next.get(partition, end)):
                    records, self._next[partition] = fetched.get(partition, []), end
                    kept = start
                    if not records or records[0].offset > start:
                        oldest = (await consumer.beginning_offsets([partition]))[partition]
                        kept = max(start, min(oldest, records[0].offset if records else end))
                    found.append(Stretch(partition, range(kept, end), records, range(start, kept)))
            stretches += found

    async def _committed(self) -> dict[int, int]:
        """Return the group's offsets in this very topic. Since format 2, each names its topic's id."""
        group, topic = self.address.assigners, self.address.topic("posts")
        offsets = await self._link.administer(lambda admin: admin.list_group_offsets(group)[group])
        return {
            at.partition: max(found.offset, 0)
            for at, found in offsets.items()
            if at.topic == topic and (found.metadata or self._topic_id) == self._topic_id
        }

    async def _forward(self, stretch: Stretch, earlier: "asyncio.Task[None] | None") -> None:
        count, *outputs = await asyncio.get_running_loop().run_in_executor(self._threads, self._work, stretch)
        if earlier:  # a partition's output keeps the order of its records
            await asyncio.wait([earlier])
        producer = self._link.bulk_producer
        for output in outputs:  # rejections first: once a line counts as rejected, its reason can be read
            await asyncio.gather(*[await producer.send(to, value, key) for to, key, value in output])
        self.on_lines(count)

    def _work(self, stretch: Stretch) -> tuple[int, list[Output], list[Output]]:
        place, records, gone = (
            Place(self._topic_id or "", stretch.partition.partition),
            stretch.records,
            stretch.expired,
        )
        self._precedence.give_way()
        lines = read_records(place.partition, [r.offset for r in records], [r.value for r in records])
        self._precedence.give_way()
        model = self._editions.latest.model
        segments = list(make_segments(model, place, stretch.offsets, lines, self._precedence.give_way))
        if gone:
            notices.warning(
                f"Kafka deleted offsets {gone.start:,} to {gone.stop - 1:,} of partition {place.partition} "
                f"of {stretch.partition.topic} before they were read; raise that topic's retention."
            )
            segments.insert(0, Segment(place, gone.start << LINE_BITS, gone.stop << LINE_BITS, expired=True))
        return (
            len(lines.positions) + len(lines.rejected),
            [self._rejection(place.partition, line) for line in lines.rejected],
            [(self.address.topic("assigned"), *encode_segment(segment)) for segment in segments],
        )

    def _rejection(self, partition: int, rejected: RejectedLine) -> Output:
        offset, line = divmod(rejected.position, 1 << LINE_BITS)
        place = {"partition": partition, "offset": offset, "line": line}
        record = rejected.content[:KEPT_BYTES].decode(errors="backslashreplace")
        value = msgspec.json.encode(place | {"reason": rejected.reason, "record": record})
        return self.address.topic("rejected"), f"{partition}/{offset}/{line}".encode(), value
