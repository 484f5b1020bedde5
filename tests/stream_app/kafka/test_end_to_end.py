import json
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest

import stream_app
from stream_app.kafka.address import Layout
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.topics import create_topics
from stream_app.protocol import METHODS, Request
from tests.places import SHARED
from tests.stream_app.kafka.helpers import (
    absorbed,
    assert_like_embedded,
    publish,
    records,
    reply_to,
    streamgrid,
)

MATCH = SHARED / "events/match-australia-netherlands/posts.csv.gz"
R1 = b'{"request_id": "r1", "length": 10}'


def ten_posts(source):
    return [(post.id, post.text, post.rank, post.score) for post in source.summarize(length=10).posts]


def ten_posts_of_a_plain_client(url):
    publish(url, "requests", [R1])
    reply = reply_to(url, "r1")
    assert reply["request_id"] == "r1"
    assert len(reply["posts"]) == 10
    return [(post["id"], post["text"], post["rank"], post["score"]) for post in reply["posts"]]


def test_a_plain_client_gets_the_embedded_summary_of_packed_records(served, demo):
    assert ten_posts_of_a_plain_client(served.url) == ten_posts(demo.embedded)
    assert_like_embedded(served.url, demo.embedded)


def test_a_plain_client_gets_the_embedded_summary_of_one_post_a_record(url, demo, start_worker):
    start_worker().ready()
    publish(url, "posts", demo.lines)
    assert ten_posts_of_a_plain_client(absorbed(url)) == ten_posts(demo.embedded)


def test_a_request_that_waited_for_the_first_worker_is_answered(url, start_worker):
    create_topics(Cluster(url), Layout())
    publish(url, "requests", [R1])
    start_worker()
    assert reply_to(url, "r1")["posts"] == []


@pytest.mark.skipif(not MATCH.exists(), reason="the shared events are absent")
def test_a_real_match_is_trained_replayed_and_summarised(url, start_worker, tmp_path):
    assert streamgrid("train", MATCH, "--out", tmp_path / "model", "--topics", 50).returncode == 0
    start_worker(model=tmp_path / "model").ready()
    assert streamgrid("replay", MATCH, "--into", url).returncode == 0
    status = json.loads(streamgrid("status", url, "--format", "json").stdout)
    assert status["read"] == status["assigned"] + status["unassigned"] == 96_834
    assert status["pending"] == 0
    with stream_app.open(MATCH, model=tmp_path / "model") as embedded:
        assert_like_embedded(url, embedded)


def test_one_client_serves_many_threads_with_every_kind_of_request(served, demo):
    picture = demo.embedded.summarize(pictures=True).posts[0].digest
    requests = [
        *(Request(request_id="same", method=method, length=4) for method in METHODS),
        *(
            Request(request_id="same", kind=kind, tz="Asia/Tokyo")
            for kind in ("topics", "bursts", "posts", "grid")
        ),
        Request(request_id="same", pictures=True),
        Request(request_id="same", kind="picture", digest=picture),
    ]
    with stream_app.open(served.url) as source, ThreadPoolExecutor(6) as threads:
        assert list(threads.map(source.answer, requests)) == list(map(demo.embedded.answer, requests))


def test_only_summaries_and_errors_reach_the_public_topic(served):
    publish(served.url, "requests", [b'{"request_id": "s1", "kind": "status"}'])
    assert reply_to(served.url, "s1", "replies")["pending"] == 0
    assert all({"method", "error"} & json.loads(r.value).keys() for r in records(served.url, "summaries"))


def test_metrics_and_health(served, demo):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert opener.open(f"{served.metrics}/health").read() == b"ok\n"
    text = opener.open(f"{served.metrics}/metrics").read().decode()
    assert "streamgrid_owner 1.0" in text
    assert f"streamgrid_stored_posts {demo.embedded.status().posts}.0" in text
    assert f"streamgrid_lines_total {len(demo.lines)}.0" in text
    assert f'streamgrid_event_records{{state="assigned"}} {demo.embedded.status().assigned}.0' in text
