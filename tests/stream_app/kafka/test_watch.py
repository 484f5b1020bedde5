import json
import signal
import subprocess

import stream_app
from scripts.local_worker import STREAMGRID, wait_for
from stream_app.engine.answers.notices import burst_notices
from stream_app.kafka.address import Layout
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.replay import replay
from stream_app.kafka.topics import create_topics
from stream_app.storage.folder.embedded import EmbeddedDriver
from tests.stream_app.kafka.helpers import records


def test_bursts_are_watched_as_they_open_and_a_new_owner_repeats_none(url, demo, start_worker, tmp_path):
    output, notices = tmp_path / "watched", tmp_path / "notices"
    with output.open("wb") as out, notices.open("wb") as err:
        watch = subprocess.Popen(
            [*STREAMGRID, "watch", url, "--bursts", "--summaries", "--format=json", "--tz=Asia/Tokyo"],
            stdout=out,
            stderr=err,
        )
    try:
        wait_for(lambda: "no event" in notices.read_text(), "watch to start")
        create_topics(Cluster(url), Layout())
        worker = start_worker().ready()
        wait_for(lambda: "Watching" in notices.read_text(), "watch to find the event")
        replay(demo.posts, url, speed=60_000)
        with stream_app.open(url) as source:
            summary = source.summarize()
        wait_for(lambda: '"method"' in output.read_text() and '"key"' in output.read_text(), "both kinds")
    finally:
        watch.send_signal(signal.SIGINT)
    assert watch.wait(30) == 0
    watched = [json.loads(line) for line in output.read_text().splitlines()]
    assert all(message["from"].endswith("+09:00") for message in watched)
    (shown,) = [message for message in watched if "method" in message]
    assert [post["id"] for post in shown["posts"]] == [post.id for post in summary.posts]

    worker.stop()
    start_worker("new").ready()
    engine_keys = {notice.key for notice in finished_bursts(demo)}
    wait_for(lambda: engine_keys <= {record.key.decode() for record in records(url, "bursts")}, "all bursts")
    announced = [json.loads(record.value) for record in records(url, "bursts")]
    assert sorted(notice["key"] for notice in announced) == sorted(engine_keys)
    assert all(notice["topic_terms"] and notice["post"]["topic"] == notice["topic"] for notice in announced)


def finished_bursts(demo):
    """What an engine announces that has all the posts from the start."""
    return list(burst_notices(EmbeddedDriver(demo.model.parent).event(), ()))
