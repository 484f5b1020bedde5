"""Creating, checking and deleting an event's topics. A topic that was there first is never changed."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from kafka import TopicPartition, errors
from kafka.admin import ConfigResource

from offline.base.errors import StreamGridError
from offline.base.progress import notices
from stream_app.kafka.address import FILLER, MAX_SEGMENT_BYTES, ROLES, Layout, Role
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.published import COMPACTION_S

# Kafka expires records by their timestamps, and a producer may set those to an event time years ago.
_FOREVER = {"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"}
_SHORT_LIVED = {"cleanup.policy": "delete", "message.timestamp.type": "LogAppendTime"}
_CORRECTED = {"cleanup.policy": "compact", "max.compaction.lag.ms": str(1000 * COMPACTION_S)}
_AT_ONCE = "1"
_HOUR_MS = str(3_600_000)
_WEEK_MS = str(7 * 24 * 3_600_000)

CONFIGS: dict[Role, dict[str, str]] = {
    "posts": _FOREVER,
    "assigned": _FOREVER | {"max.message.bytes": str(MAX_SEGMENT_BYTES)},
    "models": _FOREVER,
    "rejected": {"cleanup.policy": "compact"},
    "bursts": _CORRECTED,
    "alerts": _CORRECTED,
    "requests": _SHORT_LIVED | {"retention.ms": _WEEK_MS},
    "summaries": _SHORT_LIVED | {"retention.ms": _WEEK_MS},
    "replies": _SHORT_LIVED | {"retention.ms": _HOUR_MS, "segment.ms": _HOUR_MS},
}
_OPTIONAL = ("segment.ms", "max.compaction.lag.ms", "min.insync.replicas")
"""Some managed clusters keep these to themselves."""
_REFUSED = (errors.InvalidConfigurationError.errno, errors.PolicyViolationError.errno)


def create_topics(cluster: Cluster, layout: Layout) -> int:
    """Create the missing topics that this user may see, and return the number of partitions of NAME.posts."""
    address = cluster.address
    with cluster.explained(), cluster.admin() as admin:
        found = cluster.describe(admin, *ROLES, hidden_too=True)
        if missing := [role for role, (topic_id, _) in found.items() if topic_id is None]:
            replication = _replication(layout, len(admin.describe_cluster()["brokers"]))
            _create(admin, {address.topic(role): _topic(role, layout, replication) for role in missing})
        found = cluster.describe(admin, "posts", *found)
        check_retention(cluster, admin)
    for role in found.keys() & {"assigned", "models", "requests"}:
        if found[role][1] != 1:
            raise StreamGridError(
                f"{address.topic(role)} has {found[role][1]} partitions, but an event has one owner; "
                "create that topic with one partition, or use another name."
            )
    return found["posts"][1]


def check_retention(cluster: Cluster, admin: Any) -> None:
    """Refuse settings under which Kafka would delete the event's record, or not take it."""
    for role in ("assigned", "models"):
        topic = cluster.address.topic(role)
        found = {name: config["value"] for name, config in _configs(admin, topic).items()}
        wrong = [name for name, value in _FOREVER.items() if found.get(name, value) != value]
        if int(found.get("max.message.bytes", MAX_SEGMENT_BYTES)) < int(
            CONFIGS[role].get("max.message.bytes", 0)
        ):
            wrong.append("max.message.bytes")
        if wrong:
            raise StreamGridError(
                f"{topic} is the event's record, and would lose posts with "
                f"{', '.join(f'{name}={found[name]}' for name in wrong)}; "
                f"set {', '.join(f'{name}={CONFIGS[role][name]}' for name in wrong)} on that topic."
            )


def is_ours(cluster: Cluster, role: Role) -> bool:
    """Tell whether a topic has just the settings of its own that StreamGrid gives to one that it creates."""
    with cluster.explained(), cluster.admin() as admin:
        configs = _configs(admin, cluster.address.topic(role))
    own = {name: c["value"] for name, c in configs.items() if c["config_source"] == "DYNAMIC_TOPIC_CONFIG"}
    if own.get("segment.ms") == _AT_ONCE:  # a purge was killed
        own = {
            name: value
            for name, value in (own | {"segment.ms": CONFIGS[role].get("segment.ms")}).items()
            if value
        }
    return own.pop("min.insync.replicas", None) is not None and own == CONFIGS[role]


def existing_topics(cluster: Cluster) -> list[str]:
    with cluster.explained(), cluster.admin() as admin:
        found = [
            cluster.address.topic(role)
            for role, at in cluster.topic_ids(admin, *ROLES).items()
            if at is not None
        ]
    if not found:
        raise cluster.no_event()
    return found


def require_stopped(cluster: Cluster) -> None:
    with cluster.explained(), cluster.admin() as admin:
        if cluster.has_workers(admin):
            raise StreamGridError(f"Workers are running on {cluster.address}; stop them first.")


def delete_topics(cluster: Cluster, names: list[str]) -> None:
    """Delete these topics of the event, and its consumer groups."""
    require_stopped(cluster)
    with cluster.explained(), cluster.admin() as admin:
        with suppress(errors.CoordinatorNotAvailableError):  # no group has ever run on this cluster
            admin.delete_groups([cluster.address.assigners, cluster.address.owners])
        admin.delete_topics(names)


def renew_topics(cluster: Cluster, roles: Sequence[Role]) -> None:
    """Empty some topics. Kafka drops no records of a compacted one, so that is made again."""
    for role in roles:
        name = cluster.address.topic(role)
        with cluster.explained(), cluster.admin() as admin:
            configs = _configs(admin, name)
            if configs.get("cleanup.policy", {}).get("value") != "compact":
                close_files(cluster, role)
                drop_records(cluster, role, cluster.end_offsets(role))
                continue
            partitions = admin.describe_topics([name])[0]["partitions"]
            own = {
                key: c["value"] for key, c in configs.items() if c["config_source"] == "DYNAMIC_TOPIC_CONFIG"
            }
            layout = {
                "num_partitions": len(partitions),
                "replication_factor": len(partitions[0]["replica_nodes"]),
            }
            admin.delete_topics([name])
            while cluster.topic_ids(admin, role)[role] is not None:
                time.sleep(0.05)
            _create(admin, {name: layout | {"configs": own}})


def drop_records(cluster: Cluster, role: Role, before: dict[int, int]) -> None:
    topic = cluster.address.topic(role)
    with cluster.explained(), cluster.admin() as admin:
        admin.delete_records(
            {TopicPartition(topic, partition): offset for partition, offset in before.items()}
        )


def close_files(cluster: Cluster, role: Role) -> None:
    """End each partition's present file on the broker, by a record that means nothing."""
    if is_ours(cluster, role):
        with new_file(cluster, role):
            for partition in cluster.end_offsets(role):
                cluster.send(role, [FILLER], partition=partition)


@contextmanager
def new_file(cluster: Cluster, role: Role) -> Iterator[None]:
    """Have the broker open a new file with the record sent in the block. It deletes only whole files."""
    topic = cluster.address.topic(role)
    if not is_ours(cluster, role):
        notices.info(f"The broker keeps the dropped records of {topic} on its disk until it rolls that log.")
        yield
        return
    with cluster.explained(), cluster.admin() as admin:
        admin.alter_configs([ConfigResource("topic", topic, {"segment.ms": _AT_ONCE})], incremental=True)
        try:
            time.sleep(0.5)  # brokers apply it a moment after they report it
            yield
        finally:
            own = CONFIGS[role].get("segment.ms")
            setting = {"segment.ms": own or ("DELETE", None)}
            admin.alter_configs([ConfigResource("topic", topic, setting)], incremental=True)


def _create(admin: Any, wanted: dict[str, dict[str, Any]]) -> None:
    for topic in admin.create_topics(wanted, raise_errors=False)["topics"]:
        name, code = topic["name"], topic["error_code"]
        configs = wanted[name]["configs"]
        if code in _REFUSED and configs.keys() & _OPTIONAL:
            needed = {key: value for key, value in configs.items() if key not in _OPTIONAL}
            _create(admin, {name: wanted[name] | {"configs": needed}})
        elif code not in (0, errors.TopicAlreadyExistsError.errno):  # another worker may be creating it
            reason = topic["error_message"] or errors.for_code(code).__name__
            if code == errors.TopicAuthorizationFailedError.errno:
                reason = "this user lacks the right; grant it, or create the topics that docs/kafka.md lists."
            raise StreamGridError(f"Kafka did not create {name}: {reason}")
    admin.wait_for_topics(list(wanted), timeout_ms=30_000)


def _configs(admin: Any, topic: str) -> dict[str, dict[str, Any]]:
    """Return a topic's settings, or none if this user may not read them."""
    described = admin.describe_configs([ConfigResource("topic", topic)], config_filter="all")
    return dict(described.get("topic", {}).get(topic, {}))


def _replication(layout: Layout, brokers: int) -> int:
    if layout.replication and layout.replication > brokers:
        raise StreamGridError(f"The cluster cannot hold {layout.replication} copies; use at most {brokers}.")
    return layout.replication or min(3, brokers)


def _topic(role: Role, layout: Layout, replication: int) -> dict[str, Any]:
    return {
        "num_partitions": layout.partitions if role == "posts" else 1,
        "replication_factor": replication,
        "configs": CONFIGS[role] | {"min.insync.replicas": "2" if replication > 2 else "1"},
    }
