"""Following what the workers publish."""

import time
from collections.abc import Iterator
from contextlib import closing
from typing import Any
from zoneinfo import ZoneInfo

import msgspec
from kafka import KafkaConsumer

from offline.base.errors import StreamGridError
from offline.base.progress import notices
from offline.base.times import find_zone, parse_time, show_time
from stream_app.kafka.cluster import Cluster, NoEvent
from stream_app.protocol import BurstNotice, Summary

PATIENCE_S = 30


def watch(url: str, *, tz: str = "UTC", from_start: bool = False) -> Iterator[BurstNotice | Summary]:
    """Yield bursts and summaries as they are published, without end. Each burst comes once."""
    zone, cluster = find_zone(tz), Cluster(url)
    bursts, seen = cluster.address.topic("bursts"), set()
    with cluster.explained(), closing(_reader(cluster, from_start)) as reader:
        notices.info(f"Watching {cluster.address}; Ctrl-C stops.")
        for record in reader:
            if record.topic == bursts:
                if record.key in seen:
                    continue
                seen.add(record.key)
            try:
                kind: Any = BurstNotice if record.topic == bursts else Summary
                yield msgspec.convert(_in_zone(msgspec.json.decode(record.value or b""), zone), kind)
            except (ValueError, RecursionError, StreamGridError):
                continue  # an error reply, or a record of some other producer


def _reader(cluster: Cluster, from_start: bool) -> KafkaConsumer:
    """Wait for an event whose worker or replay is only starting, and then miss nothing of it."""
    deadline = None
    while True:
        try:
            return cluster.reader("bursts", "summaries", from_start=from_start or deadline is not None)
        except NoEvent:
            if deadline is None:
                notices.info(f"There is no event {cluster.address} yet; waiting up to {PATIENCE_S} s for it.")
                deadline = time.monotonic() + PATIENCE_S
            if time.monotonic() > deadline:
                raise
            time.sleep(0.5)


def _in_zone(value: Any, zone: ZoneInfo, key: str = "") -> Any:
    """Rewrite the times of a decoded message, which are in the zone of whoever asked."""
    if isinstance(value, dict):
        return {name: _in_zone(item, zone, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_in_zone(item, zone) for item in value]
    if key in ("from", "to", "time") and isinstance(value, str):
        return show_time(parse_time(value, zone), zone)
    return zone.key if key == "tz" else value
