"""A tiny run, so that the page's timing cannot rot. No time in it is judged."""

import os

import pytest

import stream_app
from scripts.bench.page import find_browser, measure_page
from tests.streams import Stream


def test_each_step_ends_with_a_drawn_page(tmp_path):
    if find_browser() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium on PATH")
    stream_app.build(Stream().chatter(minutes=20).write(tmp_path / "posts.jsonl"), tmp_path / "event")
    waits = measure_page(tmp_path / "event", ["regatta"])
    assert list(waits) == ["first load", "a new frame", "a search"]
    assert all(0 < wait.summary <= wait.everything for wait in waits.values())
    with pytest.raises(RuntimeError, match="never closed"):
        measure_page(tmp_path / "event", ['"regatta'])
