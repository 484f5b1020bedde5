"""An event that grows, changes or goes out of reach under an open page."""

import json
import re
import shutil
import threading

import polars as pl
import pytest
from playwright.sync_api import expect

import stream_app
from stream_app.api.source import Source
from stream_app.protocol import NoWorker
from stream_app.storage.folder.embedded import EmbeddedDriver
from tests.crowd import stream
from tests.stream_app.explorer.driving import (
    expect_failed_requests,
    frame_of,
    ids,
    saved,
    shown,
    visit,
)
from tests.stream_app.explorer.serving import serving
from tests.stream_app.feeds.test_into_folder import lines, piped, written

BEFORE_THE_CUT, AFTER_THE_CUT, THE_END = "2025-09-19T15:00", "2025-09-19T16:30", "2025-09-23"


class Feed(Source):
    """The festival up to its power cut, in a folder that can grow. Its answers can be held up or fail."""

    def __init__(self, festival, folder):
        self.folder, self.model = folder, festival / "model"
        self.all = pl.read_ndjson(festival.parent / "demo" / "posts.jsonl").select(
            "id", "time", "text", "author"
        )
        self.reached, self.failing, self.awake = "", (), threading.Event()
        self.awake.set()
        self.grow(BEFORE_THE_CUT)
        super().__init__(EmbeddedDriver(folder))

    def grow(self, until):
        more = self.all.filter(pl.col("time") >= self.reached, pl.col("time") < until)
        stream_app.build(more, self.folder, model=self.model)
        self.reached = until

    def answer(self, request, *check):
        self.awake.wait()
        if request.kind in self.failing:
            raise NoWorker("No worker is running; start one with `streamgrid worker`.")
        return super().answer(request, *check)


@pytest.fixture
def feed(page, festival, source, tmp_path):
    with Feed(festival, tmp_path / "event") as feed, serving(feed) as feed.address:
        yield feed
        feed.awake.set()
        page.goto("about:blank")


def caught_up(page, feed):
    posts = feed.status().posts
    expect(page.locator("#count")).to_contain_text(f"of {posts:,} posts")
    drawn = "document.querySelector('#timeline .plot').data[0].y.slice(0, -1)"
    page.wait_for_function(f"posts => {drawn}.reduce((a, b) => a + b) === posts", arg=posts)


def test_the_post_being_read_keeps_its_place_selection_and_focus(page, feed):
    page.set_viewport_size({"width": 1400, "height": 600})
    visit(page, feed.address)
    earlier = shown(page)
    with stream_app.open(feed.all, model=feed.model) as whole:
        leaving = next(id for id in earlier[3:] if id not in ids(whole.summarize()))
    post = page.locator(f"[data-id='{leaving}']")
    post.get_by_role("button", name="Only").focus()
    post.locator(".words").evaluate("words => getSelection().selectAllChildren(words)")
    post.scroll_into_view_if_needed()
    text, top = page.evaluate("getSelection().toString()"), post.bounding_box()["y"]
    feed.grow(THE_END)
    caught_up(page, feed)
    assert set(ids(feed.summarize())) <= set(shown(page))
    expect(post).to_contain_text("No longer in the list")
    assert post.bounding_box()["y"] == pytest.approx(top, abs=1.5)
    assert text and page.evaluate("getSelection().toString()") == text
    expect(post.get_by_role("button", name="Only")).to_be_focused()

    feed.remove(ids=[leaving])
    expect(post).to_have_count(0)
    expect(page.locator("#facts")).to_contain_text("removed")


def test_compare_stays_scrolled(page, feed):
    page.set_viewport_size({"width": 600, "height": 800})
    visit(page, feed.address, show="compare", length=3)
    page.locator(".columns").evaluate("columns => columns.scrollLeft = 200")
    feed.grow(AFTER_THE_CUT)
    caught_up(page, feed)
    expect(page.locator(".columns")).to_have_js_property("scrollLeft", 200)


def test_rows_stay_under_the_pointer_and_a_chosen_topic_keeps_its_row(page, feed):
    def rows():
        return page.locator(".names button").evaluate_all("names => names.map(name => name.dataset.key)")

    visit(page, feed.address)
    page.locator("#heat-map .surface").hover()
    before, box = rows(), page.locator("#heat-map .surface").bounding_box()
    feed.grow("2025-09-21")
    caught_up(page, feed)
    assert (rows(), page.locator("#heat-map .surface").bounding_box()) == (before, box)
    page.locator(".names button").nth(9).click()
    page.mouse.move(0, 0)
    feed.grow(THE_END)
    page.wait_for_function(
        "key => document.querySelector('.names').lastChild.dataset.key !== key", arg=before[-1]
    )
    assert rows()[9] == before[9]


def test_a_new_moment_is_put_in_sight_and_in_the_title(page, feed):
    visit(page, feed.address, zoom_from="2025-09-17", zoom_to="2025-09-18")
    expect(page.locator("#live")).to_be_hidden()
    page.locator("#all-topics").scroll_into_view_if_needed()
    feed.grow(AFTER_THE_CUT)
    news = page.locator("#news > button", has_text=re.compile("power|pavilion|winters")).first
    expect(news).to_be_in_viewport()
    expect(page).to_have_title(re.compile(r"\(\d\) .* · Larkhaven"))
    news.click()
    assert BEFORE_THE_CUT <= frame_of(page)["start"] < AFTER_THE_CUT
    expect(page.locator("#posts")).to_contain_text("power")


def test_the_news_are_the_alerts_of_follow_and_the_badge_tells_how_it_ended(page, source, tmp_path):
    posts, folder = stream(), tmp_path / "event"
    with piped(folder, "--sensitivity=1.5") as (process, send):
        send(lines(posts[:1000]), 1000)
        with stream_app.open(folder) as event, serving(event) as address:
            visit(page, address)
            send(lines(posts[1000:]), 4000)
            first, second = (json.loads(process.stdout.readline())["post"] for _ in range(2))
            expect(page.locator("#news q")).to_have_text([second["text"], first["text"]])
            event.remove(ids=[second["id"]])
            expect(page.locator("#news")).not_to_contain_text(second["text"])
            expect(page.locator("#news q")).to_have_text([re.compile("ferry"), first["text"]])
            process.kill()
            expect(page.locator("#live")).to_have_text("Not being followed")
            list(stream_app.follow(written(tmp_path, posts), folder))
            expect(page.locator("#live")).to_have_text("The feed has ended")
            page.goto("about:blank")


def test_last_moves_with_the_event_and_a_silent_feed_is_told(page, feed):
    visit(page, feed.address, last="10m")
    feed.grow(AFTER_THE_CUT)
    expect(page.locator("#live")).to_have_text("Live")
    expect(page.locator("#frame")).to_contain_text("16:19")
    assert shown(page) == ids(feed.summarize(last="10m"))
    expect(page.locator("#live")).to_contain_text("No new posts for", timeout=60_000)


def test_a_server_that_hangs_is_not_live(page, feed):
    visit(page, feed.address)
    feed.grow(AFTER_THE_CUT)
    caught_up(page, feed)
    page.locator("#all-topics").scroll_into_view_if_needed()
    feed.awake.clear()
    expect(page.get_by_role("alert")).to_contain_text("not answering")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    expect(page.locator("#live")).to_have_text("Not updating")
    feed.awake.set()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_failed_parts_keep_their_data_under_one_notice_and_try_again(page, feed):
    visit(page, feed.address)
    before = shown(page)
    feed.failing = ("summary", "grid")
    feed.grow(AFTER_THE_CUT)
    expect(page.get_by_role("alert").locator("code")).to_have_text("streamgrid worker")
    assert shown(page) == before
    expect(page.locator("#heat-map .bars .point").first).to_be_visible()
    feed.failing = ()
    caught_up(page, feed)
    expect(page.get_by_role("alert")).to_have_count(0)

    feed.failing = ("summary",)
    page.get_by_label("Download as CSV").click()
    expect(page.get_by_role("alert")).to_contain_text("The download failed")
    feed.failing = ()
    saved(page, "Download as CSV")
    expect(page.get_by_role("alert")).to_have_count(0)
    expect_failed_requests(page)


def test_the_page_follows_an_event_that_is_emptied_and_built_anew(page, feed):
    visit(page, feed.address)
    feed.remove(ids=feed.all["id"].to_list())
    assert not feed.status().posts
    expect(page.locator("#waiting")).to_contain_text("No posts yet")
    expect(page.locator("#posts .post")).to_have_count(0)
    shutil.rmtree(feed.folder)
    feed.reached = "2025-09-21"
    feed.grow(THE_END)
    caught_up(page, feed)
    assert shown(page) == ids(feed.summarize())
    expect_failed_requests(page)
