"""The Kafka state of each released format, as stored."""

import base64
import gzip
import json
import shutil
from pathlib import Path

import stream_app
from stream_app.kafka.address import Layout
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.topics import create_topics
from tests.stream_app.kafka.helpers import publish
from tests.streams import standing_texts

STATE = Path(__file__).parent / "state-format-1"
EVENT = Path(__file__).parents[1] / "event-format-1"


def test_a_worker_serves_stored_state_of_format_1(url, start_worker, tmp_path):
    create_topics(Cluster(url), Layout(partitions=1))
    for record in map(json.loads, (STATE / "assigned.jsonl").read_text().splitlines()):
        publish(url, "assigned", [base64.b64decode(record["value"])], key=record["key"].encode())
    (tmp_path / "old").mkdir()
    shutil.copy(STATE / "worker.json", tmp_path / "old")
    start_worker("old", model=EVENT / "event" / "model").ready()

    posts = [json.loads(line) for line in (EVENT / "posts.jsonl").read_bytes().splitlines()]
    with stream_app.open(url) as source:
        status, found = source.status(), source.summarize(method="random", length=1000).posts
    assert (status.posts, status.duplicates, status.rejected) == (len(posts), 1, 1)
    assert status.absorbed_offsets == {0: 3}
    assert {post.id: post.text for post in found} == {post["id"]: post["text"] for post in posts}


def test_a_worker_serves_stored_state_of_format_2_which_was_purged_once(url, start_worker):
    create_topics(cluster := Cluster(url), Layout(partitions=1))
    with gzip.open(STATE.with_name("state-format-2") / "records.jsonl.gz") as stored:
        for record in map(json.loads, stored):
            cluster.send(record["topic"], [base64.b64decode(record["value"])], record["key"].encode())
    start_worker(model=None).ready()
    with stream_app.open(url) as source:
        status, found = source.status(), source.summarize(method="random", length=1000).posts
    assert (status.duplicates, status.removed) == (1, 1)
    assert {post.id: post.text for post in found} == standing_texts(
        EVENT.with_name("event-format-2") / "posts.jsonl"
    )
