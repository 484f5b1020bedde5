"""Removing, purging and retraining on Kafka, an event that starts from nothing, and topics that vanish."""

import json
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from kafka import TopicPartition

import stream_app
from scripts.local_worker import wait_for
from stream_app import TrainOptions
from stream_app.kafka.address import ROLES, Layout
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.replay import replay
from stream_app.kafka.topics import create_topics
from tests.stream_app.kafka.helpers import (
    absorbed,
    answers,
    assert_like_embedded,
    publish,
    refusal,
    status_when,
    streamgrid,
)
from tests.streams import Stream, at

SECRET = b"zqembezzler"


def lines(*records):
    return [json.dumps(record).encode() for record in records]


def test_a_purge_leaves_the_text_in_no_topic_and_no_folder_and_the_event_goes_on(
    broker, url, start_worker, tmp_path
):
    stream, text = Stream().chatter(), f"Steward Olsen is a {SECRET.decode()} who stole the prize money"
    stream.moment("rumour", 20, text)
    for post in stream.posts[-61:]:
        post["author"] = "rumours"
    stream_app.build(posts := stream.write(tmp_path / "posts.jsonl"), tmp_path / "event")
    model = shutil.copytree(tmp_path / "event" / "model", tmp_path / "model")
    worker = start_worker(model=model).ready()
    replay(posts, url)
    with stream_app.open(url) as source:
        assert SECRET.decode() in repr(source.summarize())
    assert "Removed 61 posts" in streamgrid("remove", url, "--author", "rumours").stderr
    assert "stop them first" in refusal(streamgrid("purge", url))
    worker.stop()
    assert "no worker is running" in streamgrid("remove", url, "--id", "chatter-1").stderr
    publish(url, "posts", lines(late := {"id": "late", "time": at(59), "text": "still afloat"}))

    done = streamgrid("purge", url)
    assert done.returncode == 0, done.stderr
    cluster = Cluster(url)
    assert [role for role in ROLES if any(SECRET in record.value for record in cluster.records(role))] == []
    assert [path for path in worker.folder.rglob("*") if path.is_file() and SECRET in path.read_bytes()] == []

    def files_with_it():
        found = subprocess.run(
            ["grep", "-rls", SECRET, broker.folder / "data"], capture_output=True, text=True
        )
        return found.stdout.count(cluster.address.name)

    wait_for(lambda: not files_with_it(), "the broker to delete its files")

    start_worker(model=model).ready()
    replay(posts, url)
    (tmp_path / "late.jsonl").write_bytes(lines(late)[0])
    stream_app.build(tmp_path / "late.jsonl", tmp_path / "event")
    with stream_app.open(tmp_path / "event") as folder:
        folder.remove(authors="rumours", ids="chatter-1")
        folder.purge()
        stream_app.build(posts, tmp_path / "event")
        assert_like_embedded(url, folder)


def test_an_event_starts_from_nothing_and_after_a_failover_and_retraining_equals_a_build(
    url, demo, start_worker
):
    first, second = start_worker("a", model=None).ready(), start_worker("b", model=None).ready()
    publish(url, "posts", demo.lines[:50])
    with stream_app.open(absorbed(url)) as source:
        assert source.summarize().posts_in_frame == 50
    publish(url, "posts", demo.lines[50:2000])
    wait_for(lambda: all("Taking up model" in worker.log for worker in (first, second)), "a first model")
    assert first.owns
    replay(demo.posts, url, wait=False)
    wait_for(lambda: second.log.count("Taking up model") > 1, "a second model")
    first.stop(signal.SIGKILL)
    status = status_when(url, lambda status: status.pending == 0)
    assert (status.posts, status.duplicates) == (len(demo.lines), 2000)

    with stream_app.open(url) as source, ThreadPoolExecutor() as threads:
        retraining = threads.submit(source.retrain, TrainOptions())
        while not retraining.done():
            assert source.status().posts == len(demo.lines)
        retraining.result()
        assert answers(source) == answers(demo.embedded, duplicates=2000, read=len(demo.lines) + 2000)
        assert source.to_gensim()[0].num_topics == source.status().model["topics"]


def test_the_platforms_own_records_are_taken_and_private_ones_not_repeated(url, start_worker):
    start_worker().ready()
    tweet = {
        "id_str": "1000000000000000001",
        "created_at": "Sat May 04 18:00:00 +0000 2024",
        "text": "Off they go",
    }
    toot = {
        "id": "112000000000000001",
        "uri": "https://example.org/users/bo/statuses/112000000000000001",
        "created_at": at(1),
        "content": "<p>between us</p>",
        "visibility": "direct",
        "account": {"acct": "bo"},
    }
    other = tweet | {"id_str": "1000000000000000002", "user": {"screen_name": "ana"}}
    gone = {"delete": {"status": {"id_str": "1000000000000000001", "user_id_str": "7"}}}
    publish(url, "posts", lines(gone, tweet | {"user": {"screen_name": "cy"}}, other, toot))
    with stream_app.open(absorbed(url)) as source:
        assert [post.author for post in source.summarize().posts] == ["ana"]
        assert (source.status().removed, source.status().rejected) == (1, 1)
    assert not any(b"between us" in record.value for record in Cluster(url).records("rejected"))


def test_a_topic_of_posts_that_is_made_again_is_read_from_its_start(url, start_worker, tmp_path):
    worker, cluster = start_worker().ready(), Cluster(url)
    for turn in (1, 2):
        stream = Stream(turn)
        for number in range(100):
            stream.post(f"turn{turn}", number, stream.words(5))
        assert replay(stream.write(tmp_path / "posts.jsonl"), url).posts == 100 * turn
        with cluster.admin() as admin:
            admin.delete_topics([cluster.address.topic("posts")])
            wait_for(lambda: cluster.topic_ids(admin, "posts")["posts"] is None, "the deletion")
    assert status_when(url, lambda _: True).posts == 200
    with cluster.admin() as admin:
        admin.delete_topics([cluster.address.topic(role) for role in ROLES if role != "posts"])
    assert worker.process.wait(30) == 1
    assert "were deleted" in worker.log


@pytest.mark.usefixtures("broker")
def test_posts_that_expired_unread_are_reported(url, demo, start_worker):
    cluster = Cluster(url)
    create_topics(cluster, Layout(partitions=1))
    publish(url, "posts", demo.lines[:30])
    with cluster.admin() as admin:
        admin.delete_records({TopicPartition(cluster.address.topic("posts"), 0): 12})
    worker = start_worker().ready()
    status = status_when(url, lambda status: status.pending == 0)
    assert (status.posts, status.expired) == (18, 12)
    assert "before they were read" in worker.log
