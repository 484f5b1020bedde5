"""A tiny run, so that the benchmark cannot rot. No time in it is judged."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

from scripts.local_kafka import missing_tools
from tests.places import ROOT
from tests.streams import Stream


def test_the_benchmark_gives_every_ratio(tmp_path):
    peers = (
        None
        if all(map(find_spec, ("quixstreams", "tomotopy")))
        else 'Install the peers: pip install -e ".[bench]".'
    )
    if advice := missing_tools() or peers:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(advice)
    posts = Stream().chatter(minutes=20).write(tmp_path / "posts.jsonl")
    command = [sys.executable, ROOT / "scripts" / "benchmark.py", "--posts", posts, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert set(result["ratios"]) == {
        *(
            "replay_vs_faust",
            "replay_vs_tuned_faust",
            "single_vs_quix",
            "train_vs_gensim",
            "train_vs_tomotopy",
        ),
        *("summary_vs_kmeans", "search_vs_fts5"),
    }
    assert result["posts"] == 400 and min(result["ratios"].values()) > 0 and result["search"]["matches"] >= 1
    assert result["search"]["matches"] == result["search"]["fts5_matches"]
