import json
import resource
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import pytest

import stream_app
from offline.base.folders import sole_writer
from stream_app import StreamGridError
from tests.streams import Stream, labels, standing_texts

KILLED_MIDWAY = """
import os, signal, sys, stream_app

def progress(step, done, total):
    if step == "Filling the grid":
        os.kill(os.getpid(), signal.SIGKILL)

stream_app.build(sys.argv[1], sys.argv[2], progress=progress)
"""


@pytest.fixture
def event(regatta, tmp_path):
    return Path(shutil.copytree(regatta / "event", tmp_path / "event"))


@pytest.fixture
def more(tmp_path):
    stream = Stream(1)
    for n in range(3000):
        stream.post("later", 60 + n / 50, stream.words(7))
    return stream.write(tmp_path / "more.jsonl")


def answers(folder):
    with stream_app.open(folder) as source:
        return source.status(), source.summarize(), source.summarize(method="paper")


def undisturbed(regatta, more):
    stream_app.build([regatta / "posts.jsonl", more], more.parent / "calm", model=regatta / "event/model")
    return answers(more.parent / "calm")


def test_a_file_a_data_frame_and_a_folder_answer_alike(regatta):
    frame = pl.read_ndjson(regatta / "posts.jsonl")
    assert answers(regatta / "posts.jsonl") == answers(frame) == answers(regatta / "event")


def test_an_event_gains_new_posts_and_counts_the_repeats(regatta, event, more):
    with stream_app.open(event) as reader:
        before = reader.status()
        stream_app.build([more, regatta / "posts.jsonl"], event)
        after = reader.status()
        assert reader.summarize() == undisturbed(regatta, more)[1]
    assert (after.posts, after.duplicates) == (before.posts + 3000, before.posts)
    assert after.read == after.assigned + after.unassigned + after.duplicates + after.rejected


def test_a_killed_build_leaves_the_event_as_it_was(regatta, event, more):
    before = answers(event)
    assert subprocess.call([sys.executable, "-c", KILLED_MIDWAY, more, event]) == -signal.SIGKILL
    assert answers(event) == before
    stream_app.build(more, event)
    assert answers(event) == undisturbed(regatta, more)


def test_a_killed_first_build_can_be_run_again(more, tmp_path):
    assert subprocess.call([sys.executable, "-c", KILLED_MIDWAY, more, tmp_path / "new"]) == -signal.SIGKILL
    assert not (tmp_path / "new").exists()
    stream_app.build(more, tmp_path / "new")
    assert answers(tmp_path / "new")[0].posts == 3000
    assert sorted(path.name for path in tmp_path.iterdir()) == ["more.jsonl", "new"]


def test_a_full_disk_leaves_the_event_as_it_was(regatta, event, more, streamgrid):
    before = answers(event)
    done = streamgrid(
        "build",
        more,
        "--out",
        event,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000,) * 2),
    )
    assert done.returncode == 1 and "check the disk" in done.stderr and "Traceback" not in done.stderr
    assert answers(event) == before
    stream_app.build(more, event)
    assert answers(event) == undisturbed(regatta, more)


def test_a_second_writer_is_refused(event, more):
    with sole_writer(event), pytest.raises(StreamGridError, match="Another process is writing"):
        stream_app.build(more, event)


def test_readers_beside_a_writer_see_only_whole_builds(event, more):
    before = answers(event)[0].read
    with ThreadPoolExecutor(3) as threads:
        writing = threads.submit(lambda: [stream_app.build(more, event) for _ in range(5)])

        def watch():
            seen = {answers(event)[0].read}
            while not writing.done():
                seen.add(answers(event)[0].read)
            return seen

        seen = set().union(*(reader.result() for reader in [threads.submit(watch), threads.submit(watch)]))
        writing.result()
    assert seen <= set(range(before, before + 15_001, 3000))


@pytest.mark.parametrize("name", ["notes.txt", "event.json"])
def test_out_never_overwrites_what_is_not_ours(more, tmp_path, name):
    theirs = tmp_path / "theirs" / name
    theirs.parent.mkdir()
    theirs.write_text('{"title": "mine"}')
    for out in (theirs, theirs.parent):
        with pytest.raises(StreamGridError, match="new"):
            stream_app.build(more, out)
    assert [path.read_text() for path in theirs.parent.iterdir()] == ['{"title": "mine"}']


def test_an_event_refuses_another_model(event, more, tmp_path):
    stream_app.train(more, tmp_path / "other")
    with pytest.raises(StreamGridError, match="was filled with model"):
        stream_app.build(more, event, model=tmp_path / "other")


def test_an_unknown_format_is_refused(event):
    (event / "event.json").write_text(json.dumps({"streamgrid_event": 3}))
    with pytest.raises(StreamGridError, match="format 3; upgrade"):
        stream_app.open(event)


def test_lost_rows_are_noticed(event):
    for file in event.glob("store/*.sst"):
        file.unlink()
    with pytest.raises(StreamGridError, match="cannot be read"):
        answers(event)


def test_a_stored_event_of_format_1_opens_whole_and_grows(tmp_path):
    stored = Path(__file__).parents[2] / "event-format-1"
    event = shutil.copytree(stored / "event", tmp_path / "event")
    posts = [json.loads(line) for line in (stored / "posts.jsonl").read_text(encoding="utf-8").splitlines()]
    with stream_app.open(event) as source:
        found = source.summarize(method="random", length=1000).posts
        assert {post.id: post.text for post in found} == {post["id"]: post["text"] for post in posts}
        assert labels(source.summarize(length=1)) == ["capsize"]
        assert source.summarize(pictures=True).posts[0].picture == "https://example.org/boat.jpg"
        stream_app.build(stored / "posts.jsonl", event)
        assert (source.status().posts, source.status().duplicates) == (len(posts), len(posts))


def test_a_stored_event_of_format_2_opens_whole_and_remembers_its_edit_and_removal(tmp_path):
    stored = Path(__file__).parents[2] / "event-format-2"
    event = shutil.copytree(stored / "event", tmp_path / "event")
    with stream_app.open(event) as source:
        for _ in range(2):
            found = source.summarize(method="random", length=1000).posts
            assert {post.id: post.text for post in found} == standing_texts(stored / "posts.jsonl")
            assert source.summarize(match="capsizes").posts and source.status().removed == 1
            stream_app.build(stored.with_name("event-format-1") / "posts.jsonl", event)
