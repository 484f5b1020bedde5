"""kafka-python clients for one event, whose failures become one plain sentence."""

import logging
import re
import time
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition, errors

from offline.base.errors import StreamGridError
from stream_app.kafka.address import MAX_SEGMENT_BYTES, Role, parse_address
from stream_app.kafka.security import load_security, tls_fault

CONNECT_TIMEOUT_S = 5
READ_TIMEOUT_S = 30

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

    def reader(self, *roles: Role, from_start: bool, **options: Any) -> KafkaConsumer:
        """Return a consumer outside any group, placed at the start or the end of these topics."""
        consumer = KafkaConsumer(
            **self._options(),
            **options,
            allow_auto_create_topics=False,
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            isolation_level="read_committed",
            max_partition_fetch_bytes=4 * MAX_SEGMENT_BYTES,
        )
        try:
            partitions = []
            for topic in map(self.address.topic, roles):
                numbers = consumer.partitions_for_topic(topic)
                if not numbers:
                    with self.admin() as admin:  # it raises if the topic is only hidden from this user
                        self.describe(admin, *roles)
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

    def describe(
        self, admin: KafkaAdminClient, *roles: Role, hidden_too: bool = False
    ) -> dict[Role, tuple[str | None, int]]:
        """Return each topic's id and number of partitions. The id is None if there is no such topic.

        A topic that this user may not see is an error, or with `hidden_too` is left out.
        """
        found = {
            topic["name"]: topic for topic in admin.describe_topics(list(set(map(self.address.topic, roles))))
        }
        described: dict[Role, tuple[str | None, int]] = {}
        for role in roles:
            topic = found[self.address.topic(role)]
            if topic["error_code"] == errors.TopicAuthorizationFailedError.errno:
                if not hidden_too:
                    raise errors.TopicAuthorizationFailedError(topic["name"])
            elif topic["error_code"] == errors.UnknownTopicOrPartitionError.errno:
                described[role] = None, 0
            elif topic["error_code"]:
                raise errors.for_code(topic["error_code"])(topic["name"])
            else:  # brokers before 2.8 give no id
                described[role] = str(topic.get("topic_id") or ""), len(topic["partitions"])
        return described

    def topic_ids(self, admin: KafkaAdminClient, *roles: Role) -> dict[Role, str | None]:
        return {role: topic_id for role, (topic_id, _) in self.describe(admin, *roles).items()}

    def end_offsets(self, role: Role) -> dict[int, int]:
        with self.explained(), closing(self.reader(role, from_start=True)) as reader:
            return {
                at.partition: end for at, end in sorted(reader.end_offsets(list(reader.assignment())).items())
            }

    def records(
        self, role: Role, starts: Mapping[int, int] = {}, ends: Mapping[int, int] | None = None
    ) -> Generator[Any, None, None]:
        """Yield what a topic holds now, or between some offsets, a partition after another."""
        with self.explained(), closing(self.reader(role, from_start=True)) as reader:
            for partition, end in sorted(reader.end_offsets(list(reader.assignment())).items()):
                end = end if ends is None else ends.get(partition.partition, 0)
                reader.assign([partition])
                oldest = reader.beginning_offsets([partition])[partition]
                reader.seek(partition, max(starts.get(partition.partition, 0), oldest))
                deadline = time.monotonic() + READ_TIMEOUT_S
                while reader.position(partition) < end:
                    if fetched := reader.poll(timeout_ms=200).get(partition):
                        yield from (record for record in fetched if record.offset < end)
                        deadline = time.monotonic() + READ_TIMEOUT_S
                    if time.monotonic() > deadline:
                        raise errors.KafkaTimeoutError

    def send(self, role: Role, values: Iterable[bytes], key: bytes | None = None, partition: int = 0) -> int:
        """Append records to one partition, strictly in order; return the last offset."""
        offset, topic = -1, self.address.topic(role)
        with self.explained(), closing(self.producer(max_request_size=MAX_SEGMENT_BYTES)) as producer:
            for value in values:
                offset = (
                    producer.send(topic, value, key, partition=partition).get(timeout=READ_TIMEOUT_S).offset
                )
        return offset

    def has_workers(self, admin: KafkaAdminClient) -> bool:
        """Raises GroupAuthorizationFailedError if this user may not know."""
        try:
            groups = admin.describe_groups([self.address.owners])
        except errors.CoordinatorNotAvailableError:  # a new cluster, on which no group has ever run
            return False
        if any("GroupAuthorizationFailed" in str(group.get("error")) for group in groups.values()):
            raise errors.GroupAuthorizationFailedError(self.address.owners)
        return any(group["members"] for group in groups.values())

    def no_event(self) -> NoEvent:
        return NoEvent(
            f"There is no event named {self.address.name} on {self.address.cluster}; check the name, "
            "or create it with `streamgrid worker` or `streamgrid replay`."
        )

    def denied(self, error: Exception) -> StreamGridError:
        """Explain an authorisation error of kafka-python or aiokafka, which have the same names."""
        kind = "group" if type(error).__name__.startswith("Group") else "topic"
        names = sorted(set(re.findall(rf"{re.escape(self.address.name)}\.\w+", str(error))))
        return StreamGridError(
            f"Kafka denies this user the {kind} {', '.join(names) or self.address.name + '.*'}; "
            "grant the rights that docs/kafka.md lists."
        )

    @contextmanager
    def explained(self) -> Iterator[None]:
        cluster = self.address.cluster
        try:
            yield
        except (errors.KafkaTimeoutError, errors.KafkaConnectionError, errors.RequestTimedOutError):
            # kafka-python reports a refused login or certificate as a timeout too.
            protocol = self.security.protocol
            if self.security.tls and (fault := tls_fault(self.security, self.address.servers[0])):
                raise StreamGridError(f"Kafka at {cluster} answers, but {fault}.") from None
            raise StreamGridError(
                f"Cannot reach Kafka at {cluster} over {protocol}; check that the broker runs on that port"
                f"{_ALSO_CHECK[protocol]}."
            ) from None
        except (errors.TopicAuthorizationFailedError, errors.GroupAuthorizationFailedError) as error:
            raise self.denied(error) from None
        except errors.KafkaError as error:
            raise StreamGridError(
                f"Kafka at {cluster} answered {type(error).__name__}; check the broker's log and your rights."
            ) from None

    def _options(self) -> dict[str, Any]:
        if self.security.bearer:
            self.security.bearer.token()  # a client would report its failure as a timeout
        return self.security.client_options() | {
            "bootstrap_servers": list(self.address.servers),
            "client_id": "streamgrid",
            "bootstrap_timeout_ms": CONNECT_TIMEOUT_S * 1000,
            "reconnect_backoff_max_ms": 1000,
        }
