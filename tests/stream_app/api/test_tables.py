"""Exports, data frames, and the examples in the docs."""

import json
import re
import shlex
from datetime import datetime
from zoneinfo import ZoneInfo

import polars as pl
import pytest

import stream_app
from stream_app.demo import write_festival
from tests.places import ROOT

ZONE = "Europe/Athens"


@pytest.fixture(scope="module")
def source(regatta):
    with stream_app.open(regatta / "event", tz=ZONE) as source:
        yield source


def test_each_format_of_an_export_has_the_same_posts(source, regatta, tmp_path):
    posts = [json.loads(line) for line in (regatta / "posts.jsonl").read_bytes().splitlines()]
    for suffix, read in ((".parquet", pl.read_parquet), (".csv", pl.read_csv), (".jsonl", pl.read_ndjson)):
        assert source.export(tmp_path / f"all{suffix}") == len(posts)
        found = read(tmp_path / f"all{suffix}")
        assert dict(found.select("id", "text").iter_rows()) == {post["id"]: post["text"] for post in posts}
        assert {"time", "author", "topic", "topic_probability", "language", "copy_set"} <= set(found.columns)
        assert source.export(tmp_path / f"none{suffix}", match="zeppelin") == 0
    assert pl.read_parquet(tmp_path / "all.parquet")["time"][0] == datetime(
        2024, 5, 4, 21, tzinfo=ZoneInfo(ZONE)
    )
    assert len(list(tmp_path.iterdir())) == 6


def test_an_export_that_fails_leaves_the_old_file(source, tmp_path):
    (tmp_path / "posts.csv").write_text("mine")
    for out, framing in (("posts.csv", {"match": '"open'}), ("posts.xls", {}), ("no/posts.csv", {})):
        with pytest.raises(stream_app.StreamGridError):
            source.export(tmp_path / out, **framing)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_every_reply_is_a_data_frame_with_real_times(source):
    summary, grid = source.summarize(), source.grid()
    replies = [summary, grid, source.topics(), source.bursts(), source.posts(), source.status()]
    replies += [source.trace(summary.posts[0].id), source.summarize(match="zeppelin")]
    for reply in replies:
        ours, theirs = reply.to_polars(), reply.to_pandas()
        assert ours.shape == theirs.shape
        for name in {"time", "from"} & set(ours.columns):
            assert ours[name].dtype == pl.Datetime("us", ZONE)
            assert ours[name].to_list() == theirs[name].tolist()
    assert summary.to_polars()["text"].to_list() == [post.text for post in summary.posts]
    assert grid.to_polars()[f"topic_{grid.rows[0].topic}"].to_list() == grid.rows[0].counts


def test_a_notebook_shows_text_as_text(source):
    summary = source.summarize(match="boat")
    summary.posts[0].text = "<script>$x$</script>"
    shown = summary._repr_html_()
    assert "<script>" not in shown and "&lt;script&gt;" in shown and "that match “boat”" in shown


def test_the_guide_runs_on_the_demo(tmp_path, monkeypatch, streamgrid):
    monkeypatch.chdir(tmp_path)
    stream_app.build(write_festival(tmp_path / "demo").posts, "demo/event")
    guide = (ROOT / "docs" / "questions.md").read_text(encoding="utf-8")
    for command in re.findall(r"^streamgrid ((?!demo).*?)(?: +#.*)?$", guide, re.MULTILINE):
        done = streamgrid(*shlex.split(command))
        assert done.returncode == 0 and "no posts" not in done.stdout, done.stderr
    exec(re.search(r"```python\n(.*?)```", guide, re.DOTALL)[1], names := {})
    assert len(names["posts"]) > 100
