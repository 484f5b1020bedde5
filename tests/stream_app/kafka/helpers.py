"""A plain Kafka client's view of an event, and comparisons with the embedded driver."""

import json
import os
import subprocess
from contextlib import closing, suppress

import msgspec
from kafka import KafkaConsumer, KafkaProducer, TopicPartition

import stream_app
from offline.base.errors import StreamGridError
from scripts.local_worker import PATIENCE_S, STREAMGRID, wait_for
from stream_app.kafka.address import parse_address

USER, PASSWORD = "ana", "made-up-Pa55word"


def streamgrid(*arguments, env=None, input=None):
    command = [*STREAMGRID, *map(str, arguments)]
    env = os.environ | (env or {})
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S, env=env, input=input)


def refusal(result):
    """The one line of a command that failed as it should."""
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    return line


def plain_producer(url, **options):
    return closing(KafkaProducer(bootstrap_servers=list(parse_address(url).servers), **options))


def publish(url, role, values, **options):
    with plain_producer(url, batch_size=200_000, linger_ms=20) as producer:
        sent = [producer.send(parse_address(url).topic(role), value, **options) for value in values]
        for record in sent:
            record.get(PATIENCE_S)


def records(url, role):
    """All that a one-partition topic holds now."""
    address = parse_address(url)
    partition, found = TopicPartition(address.topic(role), 0), []
    with closing(
        KafkaConsumer(bootstrap_servers=list(address.servers), auto_offset_reset="earliest")
    ) as consumer:
        consumer.assign([partition])
        end = consumer.end_offsets([partition])[partition]
        while consumer.position(partition) < end:
            found += consumer.poll(timeout_ms=200).get(partition, [])
    return found


def reply_to(url, request_id, role="summaries"):
    """Wait for the reply under this key, and return it as JSON."""

    def replies():
        return [
            json.loads(record.value) for record in records(url, role) if record.key == request_id.encode()
        ]

    wait_for(replies, f"a reply to {request_id}")
    return replies()[0]


def status_when(url, condition):
    found = []

    def holds():
        with suppress(StreamGridError), stream_app.open(url) as source:  # a worker may be starting
            found.append(source.status())
            return condition(found[-1])

    wait_for(holds, "the status")
    return found[-1]


def absorbed(url):
    status_when(url, lambda status: status.pending == 0)
    return url


def answers(source, **changed):
    """What has to be equal on every driver, whatever happened on the way."""
    status = msgspec.structs.replace(source.status(), absorbed_offsets={}, **changed)
    return [status, source.summarize(), source.summarize(method="paper"), source.topics(), source.bursts()]


def assert_like_embedded(url, embedded, **changed):
    with stream_app.open(absorbed(url)) as source:
        assert answers(source) == answers(embedded, **changed)
