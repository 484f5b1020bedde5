import json
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import parse_qsl, urlencode
from xml.etree import ElementTree

import polars as pl
from PIL import Image
from playwright.sync_api import expect

from offline.model.folder import load_model
from offline.posts.post import SCHEMA
from stream_app.api.source import Source
from stream_app.render import render
from tests.stored import Fed
from tests.stream_app.explorer.serving import AUTHOR, MARKUP, MARKUP_FRAME, ids_in, serving


def visit(page, address, **view):
    page.goto(f"{address}#{urlencode(view)}")
    page.locator(".names button").first.wait_for(state="attached")
    settle(page)


def settle(page):
    """A change of view marks what it asks for as busy at once, so this cannot pass too early."""
    expect(page.locator("[aria-busy=true]")).to_have_count(0)


def view_of(page):
    settle(page)
    return dict(parse_qsl(page.evaluate("location.hash")[1:]))


def frame_of(page):
    view = view_of(page)
    return {"start": view["from"], "end": view["to"]}


def shown(page):
    settle(page)
    return ids_in(page.locator("#posts"))


def ids(reply):
    assert reply.posts
    return [post.id for post in reply.posts]


def drag(page, start, end):
    box = page.locator("#timeline .surface").bounding_box()
    page.mouse.move(box["x"] + start * box["width"], box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + end * box["width"], box["y"] + 30, steps=3)
    page.mouse.up()


def saved(page, label):
    with page.expect_download() as download:
        page.get_by_label(label, exact=True).click()
    return Path(download.value.path())


def test_dragging_gives_the_posts_of_the_command_line(page, address, festival, source):
    visit(page, address)
    assert shown(page) == ids(source.summarize())
    drag(page, 0.595, 0.405)  # the third of five days, from its end
    assert frame_of(page) == {"start": "2025-09-19T00:00:00Z", "end": "2025-09-20T00:00:00Z"}
    command = ["summarize", festival, "--from", "2025-09-19", "--to", "2025-09-20", "--format", "json"]
    printed = subprocess.check_output([sys.executable, "-m", "stream_app", *command])
    assert shown(page) == [post["id"] for post in json.loads(printed)["posts"]]
    assert saved(page, "Download as JSON").read_bytes() == printed


def test_a_burst_a_cell_and_a_topic_open_their_posts(page, address, source):
    visit(page, address)
    burst = source.bursts().bursts[0]
    page.get_by_label(f": {' '.join(burst.terms)},").click()
    assert shown(page) == ids(source.summarize(start=burst.start, end=burst.end))

    cell = page.locator("#heat-map .bars .point").first.bounding_box()
    page.mouse.click(cell["x"] + cell["width"] / 2, cell["y"] + cell["height"] / 2)
    topic, frame = int(view_of(page)["topic"]), frame_of(page)
    assert shown(page) == ids(source.posts(length=10, topic=topic, **frame))
    assert page.locator(".names button").first.get_attribute("title").startswith(f"Topic {topic}:")
    (row,) = source.grid(topic=topic, scale="1h", **frame).rows
    assert len(row.counts) == len(row.active) == 1

    peakiest = source.topics(sort="peakiness").topics[0]
    page.locator("#peakiest td button").first.click()
    expect(page.locator(".topic .terms bdi")).to_have_text(peakiest.terms)
    expect(page.locator(".topic .plot svg").first).to_be_visible()


def test_the_address_holds_the_view(page, address, source):
    visit(page, address)
    drag(page, 0.405, 0.595)
    page.get_by_role("button", name="Zoom in").click()
    expect(page.locator("#timeline-title")).to_have_text("Posts per 5 minutes")
    page.select_option("#method", "popular")
    page.fill("#length", "4")
    page.press("#length", "Enter")
    page.select_option("#zone", "Asia/Tokyo")
    summary = source.summarize(length=4, method="popular", **frame_of(page))
    page.reload()
    expect(page.locator("#frame")).to_have_text("19 Sep, 09:00 – 20 Sep 2025, 09:00")
    expect(page.locator("#timeline-title")).to_have_text("Posts per 5 minutes")
    assert shown(page) == ids(summary)
    page.go_back()
    expect(page.locator("#count")).to_contain_text("UTC")
    assert saved(page, "Download as Markdown").read_text("utf-8") == render(summary, "md")

    page.get_by_role("button", name="Compare methods").click()
    page.get_by_role("checkbox", name="lexrank").check()
    settle(page)
    for method in ("moments", "paper", "popular", "lexrank"):
        expected = source.summarize(length=4, method=method, **frame_of(page))
        assert ids_in(page.locator(f"[data-method={method}]")) == ids(expected)


def test_keys_and_typed_times_choose_a_frame(page, address):
    visit(page, address, tz="Europe/Athens", length="many", zoom_from="soon")
    page.focus("#timeline .surface")
    for key in ("PageDown", "Shift+ArrowRight", "Shift+ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert frame_of(page) == {"start": "2025-09-17T10:00:00Z", "end": "2025-09-17T13:00:00Z"}
    page.fill("#to", "2025-09-18T03:30")
    assert frame_of(page)["end"] == "2025-09-18T00:30:00Z"
    page.press("#timeline .surface", "Escape")
    assert view_of(page) == {"tz": "Europe/Athens"}


def test_markup_stays_text_and_nothing_is_loaded_from_elsewhere(page, address):
    visit(page, address, method="random", **MARKUP_FRAME)
    post = page.locator("[data-id=markup]")
    assert (post.locator(".words").text_content(), post.locator(".author").text_content()) == (MARKUP, AUTHOR)
    expect(post.locator("a, img, b, i")).to_have_count(0)
    expect(page.locator("[data-id=remote] a")).to_have_attribute("href", "https://example.org/a")
    page.check("#pictures")
    expect(page.locator(".gallery .absent a")).to_have_attribute("href", "https://example.org/a.jpg")
    expect(page.locator("#posts img")).to_have_count(0)
    assert page.evaluate("window.hacked") is None


def test_markup_in_terms_stays_text_in_the_charts_and_their_files(page, address):
    term = "<b>&lt;</b>"

    def with_markup(route):
        reply = route.fetch().json()
        for named in (*reply.get("rows", ()), *reply.get("bursts", ())):
            named["terms"] = [term]
        route.fulfill(json=reply)

    page.route("**/answer", with_markup)  # the tokeniser of today lets no such term through
    visit(page, address)
    expect(page.locator("#timeline .annotation-text").first).to_contain_text(term)
    page.locator("#heat-map .surface").hover()
    expect(page.locator("#heat-map .tip")).to_contain_text(term)
    for chart in ("timeline", "heat map"):
        assert term in "".join(
            ElementTree.parse(saved(page, f"Save the {chart} as SVG")).getroot().itertext()
        )
    with Image.open(saved(page, "Save the heat map as PNG")) as picture:
        assert (picture.format, picture.width) == ("PNG", 3300)
    page.unroute_all(behavior="ignoreErrors")


def test_a_narrow_dark_page_has_its_gallery_and_search(page, address, source):
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    visit(page, address, pictures="true", length=4)
    assert shown(page) == ids(source.summarize(length=4, pictures=True))
    expect(page.locator(".gallery img").first).not_to_have_js_property("naturalWidth", 0)
    page.get_by_role("button", name="Show all").click()
    expect(page.locator(".names button")).to_have_count(len(source.grid().rows))
    page.fill("#search", "MARCHBANKS")
    found = sum(any("marchbanks" in term for term in row.terms) for row in source.grid().rows)
    expect(page.locator(".names button")).to_have_text([re.compile("marchbanks")] * found)
    expect(page.locator("#all-topics tbody tr")).to_have_count(found)
    assert found and page.evaluate("document.documentElement.scrollWidth") == 360


def test_empty_frames_and_errors_are_told(page, address):
    visit(page, address, **{"from": "2001-01-01", "to": "2001-01-02"})
    expect(page.locator("#posts")).to_contain_text("no posts in this frame")
    page.select_option("#scale", "1m")
    expect(page.locator("#board .error")).to_contain_text("use a coarser scale")
    page.select_option("#scale", "6h")
    expect(page.locator("#timeline")).to_be_visible()
    page.route("**/answer", lambda route: route.abort())
    expect(page.locator("#trouble")).to_contain_text("cannot be reached")
    page.unroute("**/answer")
    expect(page.locator("#trouble")).to_be_hidden()
    page.complaints = [text for text in page.complaints if not text.startswith("Failed to load resource")]


def test_the_page_follows_a_growing_event(page, festival):
    model = load_model(festival / "model")
    fed = Fed(model)

    def arrive(minute):
        time_us = model.span_us[0] + minute * 60_000_000
        posts = [
            {"id": f"{minute}-{n}", "time_us": time_us + n, "text": "power cut", "media": []}
            for n in range(9)
        ]
        fed.feed(pl.DataFrame(posts, SCHEMA))

    with serving(Source(fed)) as address:
        page.goto(address)
        expect(page.locator("#waiting")).to_contain_text("No posts yet")
        arrive(0)
        expect(page.locator("#count")).to_contain_text("of 9 posts")
        arrive(5)
        expect(page.locator("#count")).to_contain_text("of 18 posts")
        expect(page.locator("#live")).to_be_visible()
        page.goto("about:blank")
