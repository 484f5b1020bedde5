"""kafka-python clients for one event, whose failures become one plain sentence."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition, errors

from offline.base.errors import StreamGridError
from stream_app.kafka.address import Role, parse_address
from stream_app.kafka.security import load_security

CONNECT_TIMEOUT_S = 5

_ALSO_CHECK = {
    "PLAINTEXT": "",
    "SSL": ", and the certificates",
    "SASL_PLAINTEXT": ", and the user name, password and mechanism",
    "SASL_SSL": ", and the CA certificate, user name, password and mechanism",
}

logging.getLogger("kafka").addHandler(logging.NullHandler())


class NoEvent(StreamGridError):
    """The event's topics do not exist, or not yet."""


class Cluster:
    """Makes clients; the caller closes them, and uses them inside `explained`."""

    def __init__(self, url: str) -> None:
        self.address = parse_address(url)
        self.security = load_security()

    def admin(self) -> KafkaAdminClient:
        return KafkaAdminClient(**self._options(), request_timeout_ms=15_000)

    def producer(self, **options: Any) -> KafkaProducer:
        return KafkaProducer(**self._options(), allow_auto_create_topics=False, **options)

    def reader(self, *roles: Role, from_start: bool) -> KafkaConsumer:
        """Return a consumer outside any group, placed at the start or the end of these topics."""
        consumer = KafkaConsumer(
            **self._options(),
            allow_auto_create_topics=False,
            enable_auto_commit=False,
            auto_offset_reset="earliest",
        )
        try:
            partitions = []
            for topic in map(self.address.topic, roles):
                numbers = consumer.partitions_for_topic(topic)
                if not numbers:
                    raise self.no_event()
                partitions += [TopicPartition(topic, number) for number in numbers]
            consumer.assign(partitions)
            if not from_start:
                for partition, offset in consumer.end_offsets(partitions).items():
                    consumer.seek(partition, offset)
        except BaseException:
            consumer.close()
            raise
        return consumer

    def has_workers(self, admin: KafkaAdminClient) -> bool:
        try:
            groups = admin.describe_groups([self.address.owners])
        except errors.CoordinatorNotAvailableError:  # a new cluster, on which no group has ever run
            return False
        return any(group["members"] for group in groups.values())

    def no_event(self) -> NoEvent:
        return NoEvent(
            f"There is no event named {self.address.name} on {self.address.cluster}; check the name, "
            "or create it with `streamgrid worker` or `streamgrid replay`."
        )

    @contextmanager
    def explained(self) -> Iterator[None]:
        cluster = self.address.cluster
        try:
            yield
        except (errors.KafkaTimeoutError, errors.KafkaConnectionError, errors.RequestTimedOutError):
            # kafka-python reports a refused login or certificate as a timeout too.
            protocol = self.security.protocol
            raise StreamGridError(
                f"Cannot reach Kafka at {cluster} over {protocol}; check that the broker runs on that port"
                f"{_ALSO_CHECK[protocol]}."
            ) from None
        except errors.KafkaError as error:
            raise StreamGridError(
                f"Kafka at {cluster} answered {type(error).__name__}; check the broker's log and your rights."
            ) from None

    def _options(self) -> dict[str, Any]:
        return self.security.client_options() | {
            "bootstrap_servers": list(self.address.servers),
            "client_id": "streamgrid",
            "bootstrap_timeout_ms": CONNECT_TIMEOUT_S * 1000,
            "reconnect_backoff_max_ms": 1000,
        }
