"""Creating and deleting an event's topics."""

from contextlib import suppress
from typing import Any

from kafka import errors
from kafka.admin import ConfigResource

from offline.base.errors import StreamGridError
from offline.base.progress import notices
from stream_app.kafka.address import ROLES, Layout, Role
from stream_app.kafka.cluster import Cluster

MAX_SEGMENT_BYTES = 2_000_000

# Kafka expires records by their timestamps, and a producer may set those to an event time years ago.
_FOREVER = {"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"}
_SHORT_LIVED = {"cleanup.policy": "delete", "message.timestamp.type": "LogAppendTime"}
_HOUR_MS = str(3_600_000)
_WEEK_MS = str(7 * 24 * 3_600_000)

CONFIGS: dict[Role, dict[str, str]] = {
    "posts": _FOREVER,
    "assigned": _FOREVER | {"max.message.bytes": str(MAX_SEGMENT_BYTES)},
    "rejected": {"cleanup.policy": "compact"},
    "bursts": {"cleanup.policy": "compact"},
    "requests": _SHORT_LIVED | {"retention.ms": _WEEK_MS},
    "summaries": _SHORT_LIVED | {"retention.ms": _WEEK_MS},
    "replies": _SHORT_LIVED | {"retention.ms": _HOUR_MS, "segment.ms": _HOUR_MS},
}


def create_topics(cluster: Cluster, layout: Layout) -> int:
    """Create the topics that are missing, and return the number of partitions of NAME.posts."""
    address = cluster.address
    names = [address.topic(role) for role in ROLES]
    with cluster.explained(), cluster.admin() as admin:
        missing = set(names) - set(admin.list_topics())
        if missing:
            replication = _replication(layout, len(admin.describe_cluster()["brokers"]))
            wanted = {address.topic(role): _topic(role, layout, replication) for role in ROLES}
            created = admin.create_topics({name: wanted[name] for name in missing}, raise_errors=False)
            for topic in created["topics"]:
                # Another worker or a replay may be creating them at the same moment.
                if topic["error_code"] not in (0, errors.TopicAlreadyExistsError.errno):
                    reason = topic["error_message"] or errors.for_code(topic["error_code"]).__name__
                    raise StreamGridError(f"Kafka did not create {topic['name']}: {reason}")
            admin.wait_for_topics(names, timeout_ms=30_000)
        for role in ("posts", "assigned"):
            if address.topic(role) not in missing:
                _complete_configs(admin, address.topic(role), CONFIGS[role])
        partitions = {topic["name"]: len(topic["partitions"]) for topic in admin.describe_topics(names)}
    for name in (address.topic("assigned"), address.topic("requests")):
        if partitions[name] != 1:
            raise StreamGridError(
                f"{name} has {partitions[name]} partitions, but an event has one owner; "
                "create that topic with one partition, or use another name."
            )
    return partitions[address.topic("posts")]


def existing_topics(cluster: Cluster) -> list[str]:
    with cluster.explained(), cluster.admin() as admin:
        present = set(admin.list_topics())
    found = [name for name in map(cluster.address.topic, ROLES) if name in present]
    if not found:
        raise cluster.no_event()
    return found


def delete_topics(cluster: Cluster, names: list[str]) -> None:
    """Delete these topics of the event, and its consumer groups."""
    with cluster.explained(), cluster.admin() as admin:
        if cluster.has_workers(admin):
            raise StreamGridError(f"Workers are running on {cluster.address}; stop them first.")
        with suppress(errors.CoordinatorNotAvailableError):  # no group has ever run on this cluster
            admin.delete_groups([cluster.address.assigners, cluster.address.owners])
        admin.delete_topics(names)


def _complete_configs(admin: Any, topic: str, wanted: dict[str, str]) -> None:
    """Set what the topic does not set itself. One that a producer auto-created would expire its posts."""
    configs = admin.describe_configs([ConfigResource("topic", topic)])["topic"][topic]
    own = {name for name, config in configs.items() if config["config_source"] == "DYNAMIC_TOPIC_CONFIG"}
    if unset := {name: value for name, value in wanted.items() if name not in own}:
        outcome = admin.alter_configs(
            [ConfigResource("topic", topic, unset)], raise_on_unknown=False, incremental=True
        )
        if outcome["topic"][topic] != "OK":
            notices.warning(f"Kafka did not let {topic} be kept for ever; set its retention.ms to -1.")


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
