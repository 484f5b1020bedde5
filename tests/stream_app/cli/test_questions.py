"""The commands that ask about an event, run as a user runs them."""

import csv
import io
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from stream_app.cli.main import COMMANDS
from stream_app.cli.main import streamgrid as group
from stream_app.protocol import METHODS
from tests.streams import at


@pytest.fixture
def ask(regatta):
    def run(command, *arguments, format="json"):
        line = [command, str(regatta / "event"), "--format", format, *map(str, arguments)]
        out = CliRunner().invoke(group, line, catch_exceptions=False).stdout
        return [json.loads(line) for line in out.splitlines()] if format == "json" else out

    return run


def test_a_summary_has_the_documented_shape(ask):
    (summary,) = ask("summarize", "-n", 2)
    assert summary.keys() >= {"request_id", "from", "to", "method", "posts_in_frame", "posts"}
    assert (summary["method"], summary["posts_in_frame"]) == ("moments", 1502)
    assert [post["id"].split("-")[0] for post in summary["posts"]] == ["capsize", "record"]
    fields = {
        "id",
        "time",
        "text",
        "author",
        "media",
        "url",
        "topic",
        "topic_terms",
        "rank",
        "score",
        "copies",
    }
    assert summary["posts"][0].keys() >= fields


def test_every_cuts_the_frame_without_gaps(ask):
    slices = ask("summarize", "--every", "25m", "--from", at(5), "--to", at(60))
    assert [(one["from"], one["to"]) for one in slices] == [
        (at(5), at(30)),
        (at(30), at(55)),
        (at(55), at(60)),
    ]
    assert sum(one["posts_in_frame"] for one in ask("summarize", "--every", "7m")) == 1502


def test_a_zone_reads_the_frame_and_shows_the_times(ask):
    (summary,) = ask("summarize", "--tz", "Asia/Kolkata", "--from", "2024-05-04 23:50", "--to", "2024-05-05")
    assert (summary["from"], summary["tz"]) == ("2024-05-04T23:50:00+05:30", "Asia/Kolkata")
    assert summary["posts_in_frame"] == 401
    assert "(Asia/Kolkata)" in ask("summarize", "--tz", "Asia/Kolkata", format="table")


def test_an_empty_frame_gives_an_empty_summary(ask):
    (summary,) = ask("summarize", "--from", "2030-01-01")
    assert (summary["posts"], summary["posts_in_frame"]) == ([], 0)


def test_bursts_come_by_rate_with_their_terms(ask):
    first, second = ask("bursts")
    assert at(20) <= first["from"] < at(20.2) < first["to"] < at(22)
    assert 70 <= first["posts"] <= 120 and first["rate"] > second["rate"]
    assert first["terms"][0] in first["post"]["text"].lower()
    assert {"kenyan", "rower", "achieng", "record"} & set(second["terms"])


def test_topics_lead_to_their_bursts_and_posts(ask):
    topics = ask("topics", "--sort", "peakiness")
    assert sum(topic["posts"] for topic in topics) == ask("status")[0]["assigned"]
    peakiest = topics[0]
    assert peakiest["peakiness"] > 0.3 and peakiest["posts"] >= 10
    assert {burst["topic"] for burst in ask("bursts", "--topic", peakiest["topic"])} == {peakiest["topic"]}
    posts = ask("posts", "--topic", peakiest["topic"], "-n", 5)
    assert [(post["rank"], post["topic"]) for post in posts] == [(n, peakiest["topic"]) for n in range(1, 6)]
    lasting = [topic["persistence"] for topic in ask("topics", "--sort", "persistence", "-n", 3)]
    assert lasting == sorted(lasting, reverse=True)


def test_compare_takes_the_top_bursts_and_scores_a_reference(ask, tmp_path):
    reference = tmp_path / "reference.txt"
    reference.write_text("Norwegian boat capsizes near northern buoy; crew rescued.", encoding="utf-8-sig")
    first, second = ask("compare", "-n", 1, "--reference", reference)
    assert [summary["method"] for summary in first["summaries"]] == list(METHODS)
    assert (first["from"][:16], second["from"][:16]) == (at(20)[:16], at(40)[:16])
    assert (first["rouge"]["moments"]["rouge2"]["recall"], second["rouge"]["moments"]["rouge1"]["f1"]) == (
        1,
        0,
    )


@pytest.mark.parametrize("command", ["summarize", "status", "topics", "bursts", "posts", "compare"])
def test_every_format_shows_the_result(ask, command):
    header, *records = csv.reader(io.StringIO(ask(command, format="csv")))
    assert records and {len(record) for record in records} == {len(header)}
    assert ("\n> " if command in ("summarize", "posts") else "|---|") in ask(command, format="md")
    assert "2024-05-04" in ask(command, format="table")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.csv"], "missing.csv"),
        (["empty.csv"], "empty"),
        (["posts.csv", "--method", "best"], "moments"),
        (["posts.csv", "--text-column", "words"], "words"),
        (["posts.csv", "--from", "2024-05-05", "--to", "2024-05-04"], "reversed"),
    ],
)
def test_bad_input_gets_one_sentence(streamgrid, tmp_path, arguments, cause):
    (tmp_path / "empty.csv").touch()
    (tmp_path / "posts.csv").write_text("time,text\n2024-05-04T18:00:00Z,hello there\n")
    done = streamgrid("summarize", *arguments, cwd=tmp_path)
    assert (done.returncode > 0, done.stdout, len(done.stderr.splitlines())) == (True, "", 1)
    assert cause in done.stderr


@pytest.mark.parametrize(
    ("arguments", "shown", "unused"),
    [
        (["--help"], COMMANDS, ["numpy", "polars", "kafka", "aiohttp"]),
        (["summarize", "event"], ["capsizes"], ["polars", "gensim", "faust", "sklearn", "cv2"]),
    ],
)
def test_heavy_libraries_load_only_where_needed(regatta, arguments, shown, unused):
    command = [sys.executable, "-X", "importtime", "-m", "stream_app", *arguments]
    done = subprocess.run(command, cwd=regatta, capture_output=True, text=True, check=True)
    assert all(word in done.stdout for word in shown)
    assert {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}.isdisjoint(unused)
