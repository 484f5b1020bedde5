"""`train` and `study` as whole processes."""

import json
import signal
import subprocess
import sys

import polars as pl
import pytest

from offline.model.folder import load_model, save_model
from offline.training.options import TrainOptions
from offline.training.train import train
from tests.offline.stories import story_posts

KILL_BEFORE_THE_MANIFEST = """
import os, pathlib
real = pathlib.Path.replace
pathlib.Path.replace = lambda a, b: os.kill(os.getpid(), 9) if b.name == "model.json" else real(a, b)
"""
FILL_THE_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))"


@pytest.fixture
def run(tmp_path):
    posts = story_posts(200, tagged=True).with_columns(time=pl.col("time_us") // 10**6)
    posts.select("id", "time", "text").write_csv(tmp_path / "posts.csv")

    def run(line, first=""):
        code = f"{first}\nfrom stream_app.cli.main import main; main()"
        command = [sys.executable, "-c", code, *line.split()]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)

    return run


def test_the_options_reach_the_model(run, tmp_path):
    (tmp_path / "s.txt").write_text("\ufeffrain\r\nhail\r\n")
    done = run(
        "train posts.csv --out m --pooling hashtag --topics 4 --seed 7 --stop-words s.txt --stop-words a1,b2"
    )
    assert (done.returncode, done.stdout) == (0, "")
    options = TrainOptions(pooling="hashtag", topics=4, seed=7, stop_words=("a1", "b2", "hail", "rain"))
    assert load_model(tmp_path / "m").fingerprint == train(story_posts(200, tagged=True), options).fingerprint


@pytest.mark.parametrize("fault", [KILL_BEFORE_THE_MANIFEST, FILL_THE_DISK], ids=["killed", "full"])
def test_a_fault_leaves_the_old_model_and_a_rerun_completes(run, tmp_path, fault):
    old = train(story_posts(60))
    save_model(old, tmp_path / "m")
    failed = run("train posts.csv --out m --topics 3", fault)
    assert failed.returncode == -signal.SIGKILL or failed.stderr.splitlines()[-1].startswith(
        "Error: File too"
    )
    assert load_model(tmp_path / "m").fingerprint == old.fingerprint
    assert run("train posts.csv --out m --topics 2").returncode == 0
    assert load_model(tmp_path / "m").topic_count == 2
    assert len(list((tmp_path / "m").iterdir())) == 2


def test_a_killed_first_run_leaves_no_half_model(run, tmp_path):
    assert run("train posts.csv --out m", KILL_BEFORE_THE_MANIFEST).returncode == -signal.SIGKILL
    assert not (tmp_path / "m").exists()
    save_model(train(story_posts(60)), tmp_path / "m")
    assert not list(tmp_path.glob("*partial"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train missing.csv --out posts.csv", "posts.csv exists"),
        ("train posts.csv --out m --topics many", "no number of topics"),
        ("train posts.csv --out m --stop-words missing.txt", "missing.txt"),
        ("train posts.csv --out m --pooling author", "no authors"),
        ("study posts.csv --plot posts.csv", ".png"),
    ],
)
def test_a_mistake_gets_one_sentence(run, tmp_path, line, message):
    failed = run(line)
    assert failed.returncode == 1
    assert message in failed.stderr
    assert len([line for line in failed.stderr.splitlines() if "no author was found" not in line]) == 1
    assert not (tmp_path / "m").exists()


def test_the_study_tries_each_pooling_that_can_work_at_each_count(run, tmp_path):
    done = run("study posts.csv --topics 2,5 --format json --plot curves.png")
    findings = {(row["pooling"], row["topics"]): row for row in map(json.loads, done.stdout.splitlines())}
    assert list(findings) == [
        (pooling, k) for pooling in ("hashtag", "time", "nearest", "none") for k in (2, 5)
    ]
    assert findings["hashtag", 5]["perplexity"] < findings["hashtag", 2]["perplexity"] / 1.5
    assert [row["topics"] for row in findings.values() if row["chosen"]] == [5] * 4
    assert "Left out pooling by author" in done.stderr
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")
