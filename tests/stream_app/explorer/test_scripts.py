"""The page's pure functions, called in the browser."""

from itertools import combinations

import pytest


@pytest.fixture
def run(page, address):
    page.goto(f"{address}static/icon.svg")  # any document of the page's origin can import its modules

    def run(module, code, given=None):
        return page.evaluate(
            f"async (given) => {{ const m = await import('./{module}'); return {code}; }}", given
        )

    return run


def test_rows_tell_the_story(run):
    timelines = {
        "late": [0, 0, 0, 0, 90],
        "steady": [50, 50, 50, 50, 50],
        "recurring": [30, 0, 30, 0, 30],
        "early": [0, 40, 20, 0, 0],
    }
    rows = [
        {
            "topic": name,
            "counts": counts,
            "cells": [[at, 1] for at, n in enumerate(counts) if n not in (0, 50)],
        }
        for name, counts in timelines.items()
    ]
    ordered = "[9, 3].map((most) => m.storyRows(given, most).map((row) => row.topic))"
    assert run("story.js", ordered, rows) == [
        ["early", "late", "recurring", "steady"],
        ["early", "late", "recurring"],
    ]


def test_a_topic_that_only_follows_the_volume_never_rises(run):
    volume = [100, 100, 3000, 100, 100]
    rows = [[10, 10, 300, 10, 10], [1, 1, 30, 40, 1], [0, 2, 0, 0, 0]]
    risen = "given[1].map((counts) => m.rises(counts, given[0]).map(([at]) => at))"
    assert run("story.js", risen, [volume, rows]) == [[], [3], []]


@pytest.mark.parametrize(
    ("start", "end", "words"),
    [
        ("2025-09-19T00:00", "2025-09-20T00:00", "19 Sep 2025"),
        ("2025-09-17T00:00", "2025-09-20T00:00", "17 Sep – 19 Sep 2025"),
        ("2025-09-19T18:00", "2025-09-20T00:00", "19 Sep 2025, 18:00 – 24:00"),
        ("2024-12-31T23:00", "2025-01-01T01:00", "31 Dec 2024, 23:00 – 1 Jan 2025, 01:00"),
    ],
)
def test_frames_are_named_as_people_name_them(run, start, end, words):
    named = "new m.Clock('Asia/Tokyo').frame(given.map((text) => Date.parse(text + '+09:00')))"
    assert run("clock.js", named, [start, end]) == words


def test_ticks_follow_the_zones_clock(run):
    ticks = """new m.Clock(given[0]).ticks(given.slice(1).map(Date.parse), 4)
        .map(({ at, text }) => [m.iso(at), text])"""
    assert run("clock.js", ticks, ["Europe/Athens", "2025-03-29T00:00Z", "2025-04-01T00:00Z"]) == [
        ["2025-03-29T22:00:00Z", "30 Mar"],
        ["2025-03-30T21:00:00Z", "31 Mar"],  # summer time has begun
        ["2025-03-31T21:00:00Z", "1 Apr"],
    ]
    assert run("clock.js", ticks, ["Asia/Kathmandu", "2025-01-01T00:00Z", "2025-01-01T03:00Z"])[0] == [
        "2025-01-01T00:15:00Z",
        "06:00",
    ]


def test_crowded_flags_never_overlap(run):
    flags = [
        {"x": 200 + 37 * n % 150, "number": n, "terms": ["floodlights", "failed", "again"]} for n in range(8)
    ]
    placed = run("flags.js", "m.placeFlags(given, 500, { count: 4, height: 21, terms: 3 })", flags)
    assert len(placed) == len(flags)
    assert all(0 <= flag["left"] < flag["right"] <= 500 for flag in placed)
    for a, b in combinations(placed, 2):
        assert a["lane"] != b["lane"] or a["right"] < b["left"] or b["right"] < a["left"]
