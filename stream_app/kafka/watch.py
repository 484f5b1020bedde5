"""Following what the workers publish."""

import time
from collections.abc import Generator
from contextlib import closing
from itertools import chain
from typing import Any
from zoneinfo import ZoneInfo

import msgspec
from kafka import KafkaConsumer

from offline.base.errors import StreamGridError
from offline.base.progress import notices
from offline.base.times import find_zone, parse_time, show_time
from stream_app.kafka.address import Role
from stream_app.kafka.cluster import Cluster, NoEvent
from stream_app.protocol import Alert, BurstNotice, Summary

PATIENCE_S = 30


def published(
    url: str, *, bursts: bool, summaries: bool, tz: str, from_start: bool
) -> Generator[Alert | BurstNotice | Summary | None, None, None]:
    """Yield the alerts and what else is asked for, without end, and None in each pause. Each comes once."""
    zone, cluster = find_zone(tz), Cluster(url)
    kinds: dict[Role, Any] = {"alerts": Alert}
    kinds |= {"bursts": BurstNotice} if bursts else {}
    kinds |= {"summaries": Summary} if summaries else {}
    by_topic, seen = {cluster.address.topic(role): kind for role, kind in kinds.items()}, set()
    with cluster.explained(), closing(_reader(cluster, list(kinds), from_start)) as reader:
        notices.info(f"Watching {cluster.address}; Ctrl-C stops.")
        while True:
            for record in chain.from_iterable(reader.poll(timeout_ms=250).values()):
                kind = by_topic[record.topic]
                if kind is not Summary:
                    if (kind, record.key) in seen:
                        continue
                    seen.add((kind, record.key))
                try:
                    message = msgspec.convert(_in_zone(msgspec.json.decode(record.value or b""), zone), kind)
                except (ValueError, RecursionError, StreamGridError):
                    continue  # an error reply, or a record of some other producer
                yield message
            yield None


def _reader(cluster: Cluster, roles: list[Role], from_start: bool) -> KafkaConsumer:
    """Wait for an event whose worker or replay is only starting, and then miss nothing of it."""
    deadline = None
    while True:
        try:
            return cluster.reader(*roles, from_start=from_start or deadline is not None)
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
    if key in ("at", "from", "to", "time") and isinstance(value, str):
        return show_time(parse_time(value, zone), zone)
    return zone.key if key == "tz" else value
