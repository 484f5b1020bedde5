"""After each fault, the counts and the summaries equal those of an undisturbed embedded build."""

import random
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from kafka import OffsetAndMetadata, TopicPartition

from scripts.local_kafka import LocalKafka
from scripts.local_worker import STREAMGRID, wait_for
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.replay import replay
from tests.stream_app.kafka.helpers import assert_like_embedded, records, status_when


@pytest.fixture
def parts(demo, tmp_path):
    """The demo's posts in four files, shuffled, so that most come days late."""
    lines = random.Random(1).sample(demo.lines, len(demo.lines))
    shutil.copytree(demo.posts.parent / "media", tmp_path / "media")
    paths = [tmp_path / f"part{number}.jsonl" for number in range(4)]
    for number, path in enumerate(paths):
        path.write_bytes(b"\n".join(lines[number::4]))
    return paths


def owner_of(*workers):
    wait_for(lambda: sum(worker.owns for worker in workers) == 1, "one owner")
    return next(worker for worker in workers if worker.owns)


def test_a_killed_worker_restarts_with_its_folder_and_with_an_empty_one(url, demo, parts, start_worker):
    worker = start_worker("a").ready()
    for part, folder in zip(parts, ["a", "empty"], strict=False):
        before = len(records(url, "assigned"))
        with ThreadPoolExecutor() as threads:
            replaying = threads.submit(replay, part, url, wait=False)
            wait_for(lambda: len(records(url, "assigned")) > before, "a segment")  # noqa: B023
            worker.stop(signal.SIGKILL)
        replaying.result()
        worker = start_worker(folder).ready()
    replay(parts[2:], url)
    assert_like_embedded(url, demo.embedded)


def test_workers_join_pause_die_and_leave(url, demo, parts, start_worker):
    first = start_worker("a").ready()
    replay(parts[0], url, wait=False)
    second = start_worker("b").ready()
    assert owner_of(first, second) is first

    replay(parts[1], url, wait=False)
    first.process.send_signal(signal.SIGSTOP)
    wait_for(lambda: second.owns, "the takeover")
    seen = replay(parts[2], url).posts
    first.process.send_signal(signal.SIGCONT)
    assert status_when(url, lambda _: True).posts >= seen  # the sleeper never answers from what it remembers

    owner = owner_of(first, second)
    replay(parts[3], url, wait=False)
    owner.stop(signal.SIGKILL)
    assert_like_embedded(url, demo.embedded)
    (survivor,) = {first, second} - {owner}
    assert survivor.stop(signal.SIGINT) == 0
    assert "Traceback" not in first.log + second.log


def test_posts_that_stage_1_reads_again_change_no_count(url, demo, start_worker, tmp_path):
    """As if no commit had ever reached the broker. The new batches have other edges than the old."""
    worker = start_worker().ready()
    (tmp_path / "bad.jsonl").write_bytes(demo.lines[0] + b'\n{"text": "no time"}\n')
    replay([demo.posts, tmp_path / "bad.jsonl"], url)
    assert worker.stop() == 0
    segments, cluster = len(records(url, "assigned")), Cluster(url)
    rewound = {
        TopicPartition(cluster.address.topic("posts"), at): OffsetAndMetadata(0, "", -1) for at in range(4)
    }
    with cluster.admin() as admin:
        admin.alter_group_offsets(cluster.address.assigners, rewound)
    start_worker().ready()
    wait_for(lambda: len(records(url, "assigned")) > 1.5 * segments, "the repeats")
    assert_like_embedded(url, demo.embedded, duplicates=1, rejected=1, read=len(demo.lines) + 2)


def test_a_killed_replay_is_run_again_and_files_overlap(url, demo, parts, start_worker):
    start_worker().ready()
    with subprocess.Popen([*STREAMGRID, "replay", demo.posts, "--into", url, "--speed", "3600"]) as paced:
        try:
            status_when(url, lambda status: status.posts > 0)
        finally:
            paced.kill()
    replay([demo.posts, parts[0]], url)
    status = status_when(url, lambda status: status.pending == 0)
    assert status.duplicates > len(demo.lines) // 4
    assert_like_embedded(
        url, demo.embedded, duplicates=status.duplicates, read=len(demo.lines) + status.duplicates
    )


@pytest.mark.usefixtures("broker")  # for its skip
def test_the_broker_is_killed_during_a_replay(demo, start_worker, tmp_path):
    with LocalKafka(tmp_path / "broker") as kafka, ThreadPoolExecutor() as threads:
        url = f"kafka://{kafka.address}/restarted"
        worker = start_worker(url=url).ready()
        replaying = threads.submit(replay, demo.posts, url, speed=50_000)
        status_when(url, lambda status: status.posts > 0)
        kafka.stop(signal.SIGKILL)
        kafka.start()
        assert replaying.result().posts == len(demo.lines)
        assert_like_embedded(url, demo.embedded)
        assert worker.stop() == 0
