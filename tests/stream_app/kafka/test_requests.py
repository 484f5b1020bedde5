"""No request holds up the others, and none outlives its client."""

import json
import subprocess
from contextlib import closing

import pytest

from scripts.local_worker import STREAMGRID, wait_for
from stream_app.kafka.address import Layout
from stream_app.kafka.client import KafkaDriver
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.control import CANCELLED, LEASE_S
from stream_app.kafka.owner import ANSWERS_AT_ONCE
from stream_app.kafka.topics import create_topics
from stream_app.protocol import Abandoned, Request
from tests.stream_app.kafka.helpers import publish, records, reply_to


def send(url, *messages):
    publish(url, "requests", [json.dumps(message).encode() for message in messages])


def costly(request_id):
    return {"request_id": request_id, "method": "kmeans", "length": 1000}


def test_status_passes_costly_requests_and_the_work_that_nobody_awaits_ends(served):
    busy = [costly(f"busy-{n}") for n in range(ANSWERS_AT_ONCE)]
    left = [
        *(costly("cancelled"), {"request_id": "cancelled", "cancel": True}),
        *(costly("lapsed"), {"request_id": "lapsed", "awaited_s": 0.001}),
        *(costly("renewed"), {"request_id": "renewed", "awaited_s": 600}),
    ]
    send(served.url, *busy, *left, {"request_id": "passing", "kind": "status"})
    assert reply_to(served.url, "cancelled")["error"] == reply_to(served.url, "lapsed")["error"] == CANCELLED
    assert all(reply_to(served.url, name)["posts"] for name in ("renewed", "busy-0"))
    reply_to(served.url, "passing", "replies")
    answered = {r.key: r.timestamp for role in ("replies", "summaries") for r in records(served.url, role)}
    assert answered[b"passing"] < answered[b"busy-0"]


def sent(url):
    return [json.loads(record.value) for record in records(url, "requests")]


def test_a_client_cancels_what_its_caller_abandons(url):
    def gone():
        raise Abandoned("The page was closed.")

    create_topics(Cluster(url), Layout())
    with closing(KafkaDriver(url)) as driver, pytest.raises(Abandoned):
        driver.answer(Request(request_id="r"), gone)
    request, cancel = sent(url)
    assert cancel == {"request_id": request["request_id"], "cancel": True}


def test_a_waiting_client_asks_for_a_short_lease(url):
    create_topics(Cluster(url), Layout())
    with subprocess.Popen([*STREAMGRID, "status", url]) as client:
        wait_for(lambda: len(sent(url)) > 1, "a renewal")
        request, renewal, *_ = sent(url)
        client.kill()
    assert renewal == {"request_id": request["request_id"], "awaited_s": LEASE_S}
