"""Frames, zooms and the browser's history."""

import re
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import polars as pl
import pytest
from playwright.sync_api import expect

import stream_app
from stream_app.explorer.report import write_report
from tests.stream_app.explorer.driving import (
    enter,
    ids,
    shown,
    view_of,
    visit,
)
from tests.stream_app.explorer.serving import serving

DAY = {"from": "2025-09-19T00:00:00Z", "to": "2025-09-20T00:00:00Z"}


def zoom_of(page):
    view = view_of(page)
    return [datetime.fromisoformat(view[side]) for side in ("zoom_from", "zoom_to")]


def test_a_reversed_frame_gets_one_message_and_no_summary(page, address):
    visit(page, address, **DAY)
    enter(page, "#from", "2025-09-21T00:00")
    expect(page.get_by_role("alert")).to_contain_text("must end after it starts")
    assert shown(page) == []
    page.reload()
    page.get_by_role("alert").get_by_role("button", name="Swap them").click()
    expect(page.locator("#frame")).to_have_text("20 Sep 2025")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_side_that_is_cleared_or_left_out_is_open(page, address, source):
    visit(page, address, tz="europe/athens", **DAY)
    expect(page.locator("#zone")).to_have_value("Europe/Athens")
    enter(page, "#to", "")
    assert view_of(page) == {"from": DAY["from"], "tz": "Europe/Athens"}
    page.reload()
    expect(page.locator("#to")).to_have_value(re.compile("2025-09-22T02"))
    assert shown(page) == ids(source.summarize(start=DAY["from"]))


def test_what_the_address_cannot_mean_is_named(page, address, source):
    visit(page, address, length="many", to="soon")
    expect(page.get_by_role("alert")).to_contain_text("length=many and to=soon")
    assert shown(page) == ids(source.summarize())


def test_a_typed_time_counts_when_it_is_finished_and_is_one_step(page, address):
    visit(page, address, to="2025-09-21T00:00:00Z")
    enter(page, "#from", "2025-09-18T00:00")
    before = view_of(page)
    page.press("#length", "End")
    page.focus("#from")
    page.keyboard.type("0920")
    assert view_of(page) == before
    page.keyboard.press("Enter")
    assert view_of(page)["from"] == "2025-09-20T00:00:00Z"
    page.go_back()
    assert view_of(page) == before
    expect(page.locator("#from")).to_have_value(re.compile("2025-09-18T00:00"))


def test_back_undoes_a_search_for_a_topic_and_a_focused_length(page, address):
    visit(page, address, **DAY)
    page.locator("#search").press_sequentially("power")
    enter(page, "#length", "3")
    page.go_back()
    expect(page.locator("#length")).to_have_value("10")
    assert view_of(page) == DAY | {"search": "power"}
    page.go_back()
    expect(page.locator("#search")).to_have_value("")
    assert view_of(page) == DAY


@pytest.mark.parametrize("frame", [DAY, {}], ids=["a frame", "none"])
def test_each_zoom_in_goes_nearer_and_to_the_posts(page, address, source, frame):
    visit(page, address, **frame)
    zooms = []
    for _ in range(4):
        page.get_by_role("button", name="Zoom in").click()
        zooms.append(zoom_of(page))
    for (start, end), (inner_start, inner_end) in pairwise(zooms):
        assert start <= inner_start < inner_end <= end
        outer, inner = (source.summarize(start=a, end=b) for a, b in ((start, end), (inner_start, inner_end)))
        assert outer.posts_in_frame > inner.posts_in_frame > outer.posts_in_frame / 2


def test_only_scales_that_can_be_drawn_are_offered(page, address):
    visit(page, address, scale="1m")
    expect(page.get_by_role("alert")).to_contain_text("too long to show by minute")
    expect(page.locator("#timeline-title")).to_have_text("Posts per hour")
    expect(page.locator("#scale option[value='1m']")).to_have_count(0)
    page.select_option("#scale", "6h")
    expect(page.locator("#timeline-title")).to_have_text("Posts per 6 hours")
    expect(page.get_by_role("alert")).to_have_count(0)


def event_with(times, festival, folder):
    """The festival's first posts, with further ones at these times."""
    posts = pl.read_ndjson(festival.parent / "demo" / "posts.jsonl").select("time", "text").head(3000)
    more = pl.DataFrame({"time": [time.isoformat() for time in times], "text": "still thinking of the gala"})
    stream_app.build(pl.concat([posts, more]), folder, model=festival / "model")
    return stream_app.open(folder)


def test_a_long_quiet_tail_is_left_off_the_charts_until_asked_for(page, festival, tmp_path):
    tail = [datetime(2025, 9, 18, tzinfo=UTC) + timedelta(hours=6 * n) for n in range(100)]
    with event_with(tail, festival, tmp_path / "event") as source, serving(source) as address:
        write_report(source, tmp_path / "report.html")
        for place in ((tmp_path / "report.html").as_uri(), address):
            page.goto(place)
            expect(page.locator("#busy")).to_contain_text("busy part")
            expect(page.locator("#heat-map .axis")).to_contain_text("12:00")
        assert shown(page) == ids(source.summarize())
        page.get_by_role("button", name="Show the whole event").click()
        expect(page.locator("#heat-map .axis")).to_contain_text("Oct")
        page.goto("about:blank")


@pytest.mark.parametrize(
    "times",
    [
        [datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=n) for n in range(100)],
        [datetime(2005, 1, 1, tzinfo=UTC) + timedelta(days=2 * n) for n in range(3700)],
    ],
    ids=["3% at 1970", "twenty years"],
)
def test_a_span_of_decades_is_drawn(page, festival, tmp_path, times):
    with event_with(times, festival, tmp_path / "event") as source, serving(source) as address:
        write_report(source, tmp_path / "report.html")
        for place in ((tmp_path / "report.html").as_uri(), address):
            page.goto(place)
            expect(page.locator("#heat-map .axis span").first).to_be_visible()
        visit(page, address, zoom_from="1970-01-01")
        expect(page.locator("#heat-map .axis")).to_contain_text("2000")
        expect(page.locator("#posts time").first).to_contain_text(re.compile(r" (19|20)\d\d "))
        expect(page.get_by_role("alert")).to_have_count(0)
        page.goto("about:blank")
