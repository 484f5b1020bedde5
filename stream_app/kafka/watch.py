"""Following what the workers publish."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any
from zoneinfo import ZoneInfo

import msgspec

from offline.errors import StreamGridError
from offline.progress import notices
from offline.times import find_zone, parse_time, show_time
from stream_app.kafka.cluster import Cluster
from stream_app.protocol import BurstNotice, Summary


def watch(url: str, *, tz: str = "UTC", from_start: bool = False) -> Iterator[BurstNotice | Summary]:
    """Yield bursts and summaries as they are published, without end. Each burst comes once."""
    zone, cluster = find_zone(tz), Cluster(url)
    bursts, seen = cluster.address.topic("bursts"), set()
    with cluster.explained(), closing(cluster.reader("bursts", "summaries", from_start=from_start)) as reader:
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


def _in_zone(value: Any, zone: ZoneInfo, key: str = "") -> Any:
    """Rewrite the times of a decoded message, which are in the zone of whoever asked."""
    if isinstance(value, dict):
        return {name: _in_zone(item, zone, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_in_zone(item, zone) for item in value]
    if key in ("from", "to", "time") and isinstance(value, str):
        return show_time(parse_time(value, zone), zone)
    return zone.key if key == "tz" else value
