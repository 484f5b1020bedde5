"""remove, purge, retrain and the migration, as a user runs them on a folder."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import stream_app
from stream_app import StreamGridError, TrainOptions
from stream_app.storage import store, writer
from tests.pictures import drawing
from tests.streams import Stream, at, labels

SECRET = "zqembezzler"
FORMAT_1 = Path(__file__).parents[2] / "event-format-1"
KILLED = """
import os, signal, sys, stream_app

def progress(step, done, total):
    if step == sys.argv[2]:
        os.kill(os.getpid(), signal.SIGKILL)

stream_app.open(sys.argv[1], progress=progress).retrain(stream_app.TrainOptions(topics=3), progress=progress)
"""


@pytest.fixture
def event(regatta, tmp_path):
    return Path(shutil.copytree(regatta / "event", tmp_path / "event"))


@pytest.fixture
def accused(tmp_path, monkeypatch):
    """An event with an accusation that has a picture and reposts, and a post that was corrected."""
    monkeypatch.setenv("STREAMGRID_CACHE", str(tmp_path / "cache"))
    drawing(1).save(tmp_path / "proof.png")
    stream, text = Stream().chatter(), f"Steward Olsen is a {SECRET} who stole the prize money"
    stream.post("claim", 20, text, id="claim", author="rumours", media=["proof.png"])
    for number in range(40):
        stream.post("repost", 20.5 + number / 40, f"{stream.words(2)} RT @rumours: {text}")
    stream.post("fixed", 30, "Twelve zqcapsized boats", id="fixed", author="desk")
    stream.post("fixed", 30, "Two boats turned over", id="fixed", author="desk", edited=at(31))
    stream_app.build(stream.write(tmp_path / "posts.jsonl"), tmp_path / "event")
    return tmp_path / "event"


def everything(source):
    replies = [source.summarize(length=50), source.topics(), source.bursts(), source.grid(), source.posts()]
    return repr([*replies, source.summarize(pictures=True), source.summarize(method="paper")])


def holders(folder, content):
    return [path.name for path in folder.rglob("*") if path.is_file() and content in path.read_bytes()]


def test_a_removed_post_leaves_every_answer_for_good_and_a_purge_takes_it_off_the_disk(accused, streamgrid):
    cache = accused.parent / "cache"
    with stream_app.open(accused) as source:
        digest, topics = source.summarize(pictures=True).posts[0].digest, source.topics().topics
        assert SECRET in everything(source) and holders(cache, digest.encode())
        assert "Removed 41 posts" in streamgrid("remove", accused, "--id", "claim").stderr
        stream_app.build(accused.parent / "posts.jsonl", accused)
        shown, status = everything(source), source.status()
        assert SECRET not in shown and "zqcapsized" not in shown
        assert (status.removed, status.removals, status.pictures) == (41, 1, 0)
        assert status.read == status.posts + status.duplicates + status.removed
        assert {topic.topic for topic in source.topics().topics} <= {topic.topic for topic in topics}
        with pytest.raises(StreamGridError, match="no such picture"):
            source.answer(stream_app.protocol.Request(request_id="", kind="picture", digest=digest))

        before = shutil.copytree(accused / "model", accused.parent / "before")
        assert streamgrid("purge", accused).returncode == 0
        assert everything(source) == shown
        assert {"", SECRET}.isdisjoint(source.to_gensim()[1].token2id)
    for content in (SECRET.encode(), b"zqcapsized", b"stole the prize", b"rumours", digest.encode()):
        assert holders(accused, content) == holders(cache, content) == []
    stream_app.build(accused.parent / "posts.jsonl", accused, model=before)
    assert holders(accused, SECRET.encode()) == []


@pytest.mark.parametrize("saved", ["chatter-1\nchatter-2", '\ufeffid\r\n"chatter-1"\r\n\r\n chatter-2 ,\r\n'])
def test_a_list_of_ids_is_read_as_people_save_it(event, streamgrid, tmp_path, saved):
    (tmp_path / "ids.csv").write_text(saved, encoding="utf-8", newline="")
    assert "Removed 2 posts" in streamgrid("remove", event, "--ids", tmp_path / "ids.csv").stderr


def test_a_removal_that_cannot_be_meant_is_refused(regatta, event, streamgrid):
    assert "rounded" in streamgrid("remove", event, "--ids", "-", input="6.29697E+17\n").stderr
    assert "Name the ids" in streamgrid("remove", event).stderr
    assert "no event folder" in streamgrid("remove", regatta / "posts.jsonl", "--id", "1").stderr


def test_a_file_of_deletions_alone_is_applied(event, tmp_path):
    (tmp_path / "gone.jsonl").write_text(json.dumps({"remove": {"id": "chatter-3"}}))
    stream_app.build(tmp_path / "gone.jsonl", event)
    with stream_app.open(event) as source:
        assert source.status().removed == 1


def test_retraining_equals_a_build_and_a_kill_leaves_the_old_generation(regatta, event):
    with stream_app.open(event) as source:
        before = everything(source)
        killed = subprocess.call([sys.executable, "-c", KILLED, event, "Filling the grid"])
        assert killed == -signal.SIGKILL
        with stream_app.open(event) as again:
            assert everything(again) == before
        options, meanwhile = TrainOptions(topics=7, seed=3), set()
        source.retrain(options, progress=lambda *_: meanwhile.add(everything(source)))
        assert meanwhile == {before}
        with stream_app.open(regatta / "posts.jsonl", training=options) as built:
            assert (everything(source), source.status()) == (everything(built), built.status())


@pytest.mark.parametrize("step", ["Migrating", "Filling the grid"])
def test_a_killed_migration_is_done_again(tmp_path, step):
    calm, event = (shutil.copytree(FORMAT_1 / "event", tmp_path / name) for name in ("calm", "killed"))
    assert subprocess.call([sys.executable, "-c", KILLED, event, step]) == -signal.SIGKILL
    assert json.loads((event / "event.json").read_bytes())["streamgrid_event"] == 1
    with stream_app.open(event) as source, stream_app.open(calm) as expected:
        assert (everything(source), source.status()) == (everything(expected), expected.status())
    assert sorted(path.name for path in event.iterdir()) == ["event.json", "model", "store"]


def test_data_of_another_derivation_is_made_again(event, monkeypatch):
    with stream_app.open(event) as source:
        before = everything(source)
    for module in ("stream_app.storage.writer", "stream_app.storage.folder.embedded"):
        monkeypatch.setattr(f"{module}.DERIVATION", writer.DERIVATION + 1)
    with stream_app.open(event) as source:
        assert everything(source) == before


def test_a_reader_follows_a_folder_that_is_built_anew(event, tmp_path):
    stream = Stream(5).chatter()
    stream.moment("fire", 30, "Boathouse ablaze firefighters evacuate grandstand")
    with stream_app.open(event) as source:
        assert "capsize" in labels(source.summarize())
        shutil.rmtree(event)
        stream_app.build(stream.write(tmp_path / "other.jsonl"), event)
        with stream_app.open(event) as fresh:
            assert everything(source) == everything(fresh)


def test_many_small_appends_keep_few_files(event):
    for turn in range(60):
        stream_app.build(
            pl.DataFrame({"id": [f"late-{turn}"], "time": [at(61 + turn)], "text": ["oar"]}), event
        )
    assert len(list((event / "store").iterdir())) < 25
    with stream_app.open(event) as source:
        assert source.summarize(start=at(61)).posts_in_frame == 60


@pytest.fixture
def read_only(monkeypatch):
    """Take the right to write from a folder. The superuser is only told so; nothing may change."""
    folders, access = {}, os.access

    def listing(folder):
        return {path: path.stat().st_mtime_ns for path in [folder, *folder.rglob("*")]}

    def lock(folder):
        for path in [folder, *folder.rglob("*")]:
            path.chmod(0o555)
        folders[folder] = listing(folder)
        return folder

    def allowed(path, mode):
        return access(path, mode) and not any(Path(path).is_relative_to(folder) for folder in folders)

    monkeypatch.setattr(store.os, "access", allowed)
    yield lock
    for folder, before in folders.items():
        assert listing(folder) == before
        for path in before:
            path.chmod(0o755)


def test_a_read_only_folder_of_either_format_is_read(event, tmp_path, read_only):
    for folder in (event, shutil.copytree(FORMAT_1 / "event", tmp_path / "old")):
        with stream_app.open(read_only(folder)) as source:
            assert "capsize" in labels(source.summarize())


def test_nothing_is_written_beside_a_folder_that_exists(regatta, tmp_path):
    volume = tmp_path / "parent" / "volume"
    volume.mkdir(parents=True)
    untouched = volume.parent.stat().st_mtime_ns
    for _ in range(2):
        stream_app.build(regatta / "posts.jsonl", volume, model=regatta / "event" / "model")
    assert volume.parent.stat().st_mtime_ns == untouched
    assert sorted(path.name for path in volume.iterdir()) == ["event.json", "model", "store"]
