"""Following a feed onto NAME.posts. The feed's position travels in a header of the records that it covers.

All go to the first partition, so they keep their order, and a position is never ahead of its posts.
"""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, suppress
from functools import cached_property
from typing import Any

import polars as pl

from stream_app.feeds.feed import TICK_S, Delivery, Feed, Held, Reading
from stream_app.kafka import wire
from stream_app.kafka.address import Layout
from stream_app.kafka.cluster import Cluster, NoEvent
from stream_app.kafka.topics import create_topics

HEADER = "streamgrid-position "
"""Followed by the feed's name."""
PATIENCE_S = 600
"""How long the broker may be away."""
_RECORDS_A_READ = 1000
_IDENTITY = pl.struct("id", "time_us", "text").hash()


def follow_into_kafka(feed: Feed, url: str, layout: Layout) -> Generator[list[Any], None, None]:
    """Yield once the topics exist, and after each batch that the broker has. The workers raise the alerts."""
    cluster = Cluster(url)
    topic, sent, header = cluster.address.topic("posts"), _Sent(cluster), HEADER + feed.name
    with cluster.explained(), ExitStack() as stack:
        reading = stack.enter_context(closing(Reading(feed, sent.position(header), sent.held)))
        deliveries = reading.first()  # a bad file leaves no topics behind
        create_topics(cluster, layout)
        producer = cluster.producer(delivery_timeout_ms=PATIENCE_S * 1000, request_timeout_ms=15_000)
        stack.callback(producer.close, timeout=1)
        yield []
        while deliveries is not None:
            futures = []
            for delivery in deliveries:
                records = list(_records(delivery, sent))
                for number, record in enumerate(records, 1):
                    headers = [(header, delivery.position)] if number == len(records) else []
                    futures.append(producer.send(topic, record, partition=0, headers=headers))
            for future in futures:
                future.get()
            if futures:
                yield []
            deliveries = reading.next(TICK_S)


def _records(delivery: Delivery, sent: "_Sent") -> Iterator[bytes]:
    posts = delivery.batch.posts
    if delivery.again:
        posts = posts.filter(~_IDENTITY.is_in(sent.identities.implode()))
    yield from map(wire.picture_record, delivery.pictures)
    yield from wire.rejection_records(delivery.batch.rejected)
    yield from wire.removal_records(delivery.batch.removals)
    yield from wire.post_records(posts)


class _Sent:
    """What earlier runs left on the topic."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._ends: dict[int, int] = {}
        with suppress(NoEvent):
            self._ends = {0: cluster.end_offsets("posts")[0]}

    def position(self, header: str) -> bytes | None:
        position = None
        for record in self._records():
            position = dict(record.headers).get(header, position)
        return position

    def held(self) -> Iterator[Held]:
        for posts in self._posts():
            yield from (Held(*row) for row in posts.select(*Held._fields).iter_rows())

    @cached_property
    def identities(self) -> pl.Series:
        found = [posts.select(_IDENTITY).to_series() for posts in self._posts()]
        return pl.concat([pl.Series(dtype=pl.UInt64), *found])

    def _records(self) -> Iterator[Any]:
        return self._cluster.records("posts", ends=self._ends) if self._ends.get(0) else iter(())

    def _posts(self) -> Iterator[pl.DataFrame]:
        offsets: list[int] = []
        values: list[bytes] = []
        size = 0
        for record in self._records():
            offsets.append(record.offset)
            values.append(record.value or b"")
            size += len(values[-1])
            if len(values) == _RECORDS_A_READ or size > wire.RECORD_BYTES:
                yield wire.read_records(0, offsets, values).posts
                offsets, values, size = [], [], 0
        if values:
            yield wire.read_records(0, offsets, values).posts
