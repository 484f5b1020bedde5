"""Publishing exports on NAME.posts, and waiting until the grid has absorbed them."""

import math
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import timedelta
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
from kafka import errors

from offline.base.errors import StreamGridError
from offline.base.progress import Progress, notices, silent
from offline.base.span import core_span
from offline.base.times import SECOND_US
from offline.pictures.gather import gather
from offline.pictures.options import PictureOptions
from offline.pictures.picture import Picture
from offline.posts.options import ReadOptions
from offline.posts.post import Batch
from offline.posts.readers import Input, read
from stream_app.kafka import wire
from stream_app.kafka.address import MAX_RECORD_BYTES, USUAL_LAYOUT, Layout
from stream_app.kafka.client import KafkaDriver
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.topics import create_topics
from stream_app.protocol import Request, Status

RECORDS_IN_FLIGHT = 8
PACE_S = 0.1
LONGEST_POLL_S = 0.5
PATIENCE_S = 60
"""How long a replay waits while nothing is absorbed. A worker may be starting, or the broker restarting."""


def replay(
    inputs: Input | list[Input] | tuple[Input, ...],
    url: str,
    *,
    reading: ReadOptions = ReadOptions(),
    picturing: PictureOptions = PictureOptions(),
    layout: Layout = USUAL_LAYOUT,
    speed: float | None = None,
    wait: bool = True,
    progress: Progress = silent,
) -> Status | None:
    """Publish exports or data frames to kafka://HOST:PORT/NAME, and return the status once they are absorbed.

    `speed` paces them by event time, in event seconds a second. Without `wait`, return None as soon as the
    broker has them. Running it again is safe: posts that arrived before count as duplicates.
    """
    if speed is not None and not 0 < speed < math.inf:
        raise StreamGridError(f"{speed} is no speed; give event seconds a second, such as 60.")
    cluster = Cluster(url)
    listed = list(inputs) if isinstance(inputs, list | tuple) else [inputs]
    items = gather(read(listed, reading, progress), picturing, progress)
    records = _packed(items) if speed is None else _paced(items, speed, progress)
    ends = publish(cluster, layout, records)
    return wait_until_absorbed(url, ends, reading.tz, progress) if wait else None


def wait_until_absorbed(
    url: str, ends: dict[int, int], tz: str = "UTC", progress: Progress = silent
) -> Status:
    """Return the first status that covers every partition of NAME.posts up to its offset in `ends`."""
    trouble, most, least = "", 0, math.inf
    deadline = (started := time.monotonic()) + PATIENCE_S
    with ExitStack() as stack:
        driver = None
        while time.monotonic() < deadline:
            try:
                driver = driver or stack.enter_context(closing(KafkaDriver(url)))
                status = driver.answer(Request(request_id="", kind="status", tz=tz))
            except StreamGridError as error:
                if str(error) != trouble:
                    notices.info(f"{error} Waiting up to {PATIENCE_S} s.")
                trouble = str(error)
                time.sleep(0.5)
                continue
            assert isinstance(status, Status)
            left = sum(max(0, end - status.absorbed_offsets.get(at, 0)) for at, end in ends.items())
            if not left:
                return status
            if left < least:
                most, least, deadline = max(most, left), left, time.monotonic() + PATIENCE_S
            progress("Absorbing", most - left, most)
            # Each status costs the owner some time, so ask often only when the end is near.
            waited_s = time.monotonic() - started
            time.sleep(min(waited_s * left / (most - left + 1) / 5, waited_s / 8 + 0.01, LONGEST_POLL_S))
    raise StreamGridError(
        f"The posts are on {url}, but nothing was absorbed for {PATIENCE_S} s; "
        "start a worker, and follow it with `streamgrid status`."
    )


def publish(cluster: Cluster, layout: Layout, records: Iterator[bytes]) -> dict[int, int]:
    """Send records to the partitions in turn; return the offset after each partition's last."""
    topic = cluster.address.topic("posts")
    in_flight: deque[Any] = deque()
    ends = {}

    def settle(keep: int) -> None:
        while len(in_flight) > keep:
            acknowledged = in_flight.popleft().get()
            ends[acknowledged.partition] = acknowledged.offset + 1

    with cluster.explained():
        producer = cluster.producer(delivery_timeout_ms=PATIENCE_S * 1000, request_timeout_ms=15_000)
        try:
            first = next(records)  # a file that cannot be read leaves no topics behind
            partitions = create_topics(cluster, layout)
            for number, record in enumerate(chain([first], records)):
                in_flight.append(producer.send(topic, record, partition=number % partitions))
                settle(RECORDS_IN_FLIGHT)
            settle(0)
        except (errors.InvalidRecordError, errors.CorruptRecordError):
            raise StreamGridError(
                f"{topic} refuses records without a key, as a compacted topic does; "
                "set its cleanup.policy to delete."
            ) from None
        except (errors.MessageSizeTooLargeError, errors.RecordListTooLargeError):
            raise StreamGridError(
                f"{topic} refuses records of this size; raise its max.message.bytes to {MAX_RECORD_BYTES:,}."
            ) from None
        finally:
            producer.close(timeout=1)
    return ends


def _packed(items: Iterable[Batch | Picture]) -> Iterator[bytes]:
    for item in items:
        if isinstance(item, Picture):
            yield wire.picture_record(item)
        else:
            yield from wire.rejection_records(item.rejected)
            yield from wire.removal_records(item.removals)
            yield from wire.post_records(item.posts)


def _paced(items: Iterable[Batch | Picture], speed: float, progress: Progress) -> Iterator[bytes]:
    """Yield the posts in time order, each when its time comes. Stray times wait for nothing."""
    frames = []
    for item in items:
        if isinstance(item, Batch):
            frames.append(item.posts)
            item = replace(item, posts=item.posts.clear())
        yield from _packed([item])
    posts = pl.concat(frames).sort("time_us", maintain_order=True)
    if posts.is_empty():
        return
    times_us = posts["time_us"].to_numpy()
    start_us, end_us = core_span(times_us)
    due_s = (times_us.clip(start_us, end_us) - start_us) / SECOND_US / speed
    notices.info(f"At this speed the replay takes {timedelta(seconds=round(min(due_s[-1], 1e12)))}.")
    started, sent = time.monotonic(), 0
    while sent < len(posts):
        time.sleep(PACE_S)
        due = int(np.searchsorted(due_s, time.monotonic() - started, side="right"))
        yield from wire.post_records(posts[sent:due])
        sent = due
        progress("Replaying", sent, len(posts))
