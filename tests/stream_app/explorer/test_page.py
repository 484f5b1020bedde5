import json
import subprocess
import sys
from xml.etree import ElementTree

from PIL import Image
from playwright.sync_api import expect

from stream_app.api.source import Source
from stream_app.render import render
from tests.stream_app.explorer.driving import (
    drag,
    enter,
    frame_of,
    ids,
    saved,
    settle,
    shown,
    view_of,
    visit,
)
from tests.stream_app.explorer.serving import AUTHOR, MARKUP, MARKUP_FRAME, SENSITIVE_FRAME, ids_in, serving


def test_dragging_gives_the_posts_of_the_command_line(page, address, festival, source):
    visit(page, address)
    assert shown(page) == ids(source.summarize())
    drag(page, 0.595, 0.405)  # the third of five days, from its end
    assert frame_of(page) == {"start": "2025-09-19T00:00:00Z", "end": "2025-09-20T00:00:00Z"}
    command = ["summarize", festival, "--from", "2025-09-19", "--to", "2025-09-20", "--format", "json"]
    printed = subprocess.check_output([sys.executable, "-m", "stream_app", *command])
    assert shown(page) == [post["id"] for post in json.loads(printed)["posts"]]
    assert saved(page, "Download as JSON").read_bytes() == printed


def test_a_flag_a_cell_and_a_topic_open_their_posts(page, address, source):
    visit(page, address)
    (burst,) = source.bursts(length=1).bursts
    page.get_by_label(f": {' '.join(burst.terms)},").click()
    assert shown(page) == ids(source.summarize(start=burst.start, end=burst.end))

    cell = page.locator("#heat-map .bars .point").first.bounding_box()
    page.mouse.click(cell["x"] + cell["width"] / 2, cell["y"] + cell["height"] / 2)
    topic, frame = int(view_of(page)["topic"]), frame_of(page)
    assert shown(page) == ids(source.posts(length=10, topic=topic, **frame))
    assert page.locator(".names button").first.get_attribute("title").startswith(f"Topic {topic}:")
    (row,) = source.grid(topic=topic, scale="1h", **frame).rows
    assert len(row.counts) == 1

    peakiest = source.topics(sort="peakiness").topics[0]
    page.locator("#peakiest td button").first.click()
    expect(page.locator(".topic .terms bdi")).to_have_text(peakiest.terms)
    assert frame_of(page) == frame
    expect(page.locator(".topic .plot svg").first).to_be_visible()


def test_the_address_holds_the_view(page, address, source):
    visit(page, address)
    drag(page, 0.405, 0.595)
    page.get_by_role("button", name="Zoom in").click()
    expect(page.locator("#timeline-title")).to_have_text("Posts per 5 minutes")
    page.select_option("#method", "popular")
    page.focus("#length")
    for key in ("ControlOrMeta+a", "4", "Enter"):
        page.keyboard.press(key)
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
    visit(page, address, tz="Europe/Athens")
    page.focus("#timeline .surface")
    for key in ("PageDown", "Shift+ArrowRight", "Shift+ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert frame_of(page) == {"start": "2025-09-17T10:00:00Z", "end": "2025-09-17T13:00:00Z"}
    enter(page, "#to", "2025-09-18T03:30")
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


def test_markup_in_terms_stays_text_in_the_charts_and_their_files(page, source):
    term = "<b>&lt;</b>"

    class Marked:
        """The tokeniser of today lets no such term through."""

        def answer(self, request, check):
            reply = source.answer(request)
            for named in (*getattr(reply, "rows", ()), *getattr(reply, "bursts", ())):
                named.terms = [term]
            for row in getattr(reply, "rows", ()):
                row.name = term
            return reply

    with serving(Source(Marked())) as address:
        visit(page, address)
        expect(page.locator("#timeline .annotation-text").first).to_contain_text(term)
        page.locator("#heat-map .surface").hover()
        expect(page.locator("#heat-map .tip")).to_contain_text(term)
        for chart in ("timeline", "heat map"):
            drawing = ElementTree.parse(saved(page, f"Save the {chart} as SVG"))
            assert term in "".join(drawing.getroot().itertext())
        with Image.open(saved(page, "Save the heat map as PNG")) as picture:
            assert (picture.format, picture.width) == ("PNG", 3300)
        page.goto("about:blank")


def test_a_narrow_dark_page_has_its_gallery_and_search(page, address, source):
    page.set_viewport_size({"width": 360, "height": 740})
    visit(page, address, pictures="true", length=4)
    page.click("#theme")
    assert shown(page) == ids(source.summarize(length=4, pictures=True))
    expect(page.locator(".gallery img").first).not_to_have_js_property("naturalWidth", 0)
    page.get_by_role("button", name="Show all").click()
    expect(page.locator(".names button")).to_have_count(len(source.grid().rows))
    page.fill("#search", "MARCHBANKS")
    found = sum("marchbanks" in " ".join([row.name, *row.terms]).lower() for row in source.grid().rows)
    expect(page.locator(".names button")).to_have_count(found)
    expect(page.locator("#all-topics tbody tr")).to_have_count(found)
    assert found and page.evaluate("document.documentElement.scrollWidth") <= 360


def test_an_empty_frame_is_told(page, address):
    visit(page, address, **{"from": "2001-01-01", "to": "2001-01-02"})
    expect(page.locator("#posts")).to_contain_text("no posts in this frame")
    expect(page.locator("#frame")).to_have_text("1 Jan 2001")


def test_top_posts_show_their_pictures(page, address):
    visit(page, address, show="posts", pictures="true", length=3)
    expect(page.locator(".gallery img")).to_have_count(3)
    expect(page.locator(".gallery img").first).not_to_have_js_property("naturalWidth", 0)


def test_a_sensitive_picture_is_not_even_fetched_until_asked_for(page, address):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    visit(page, address, pictures="true", **SENSITIVE_FRAME)
    expect(page.locator("#posts .picture")).to_contain_text("sensitive")
    expect(page.locator("#posts img")).to_have_count(0)
    before = len(asked)
    page.get_by_role("button", name="Show it").click()
    expect(page.locator("#posts img")).not_to_have_js_property("naturalWidth", 0)
    assert len(asked) > before


def test_saved_charts_keep_every_flag_and_the_chosen_frame(page, address, source):
    visit(page, address, **{"from": "2025-09-19", "to": "2025-09-20"})
    for chart in ("heat map", "timeline"):
        drawing = saved(page, f"Save the {chart} as SVG")
        assert "rgb(21, 96, 196)" in drawing.read_text("utf-8")
        text = "".join(ElementTree.parse(drawing).getroot().itertext())
        assert "chosen: 19 Sep 2025" in text
    for moment in source.bursts(length=8).bursts:
        assert " ".join(moment.terms[:2]) in text


def test_a_comparison_can_be_downloaded(page, address, source):
    visit(page, address, show="compare", methods="moments,popular", length=3, **{"from": "2025-09-19"})
    (expected,) = source.compare(methods=["moments", "popular"], length=3, start="2025-09-19")
    assert saved(page, "Download as Markdown").read_text("utf-8") == render(expected, "md")


def test_the_heat_map_has_an_axis_and_the_papers_colours_as_a_choice(page, address, source):
    visit(page, address, all_rows="true")
    expect(page.locator("#heat-map .axis")).to_contain_text("19 Sep")
    page.get_by_label("Colour by").select_option("significance")
    assert view_of(page)["colour"] == "significance"
    expect(page.locator("#heat-map .bars .point")).to_have_count(
        sum(len(r.active) for r in source.grid().rows)
    )


def test_no_moment_goes_unmentioned_on_a_phone(page, address, source):
    page.set_viewport_size({"width": 360, "height": 740})
    visit(page, address)
    moments = source.bursts(length=20).bursts
    expect(page.locator(".moments li")).to_have_count(len(moments))
    flags = [flag.bounding_box() for flag in page.locator("#timeline .flags button").all()]
    assert flags and all(min(box["width"], box["height"]) >= 31.9 for box in flags)
    if len(flags) < len(moments):
        expect(page.locator(".moments summary")).to_contain_text(
            f"{len(moments) - len(flags)} without a flag"
        )
    assert page.locator(".names button").first.bounding_box()["width"] > 280


def test_the_keys_reach_the_posts_and_keep_their_place(page, address):
    visit(page, address)
    page.focus("#zoom-in")
    for key in ("Enter", "Tab", "Enter"):
        page.keyboard.press(key)
        settle(page)
    expect(page.locator("#zoom-out")).to_have_attribute("aria-disabled", "true")
    expect(page.locator("#zoom-out")).to_be_focused()

    page.focus("#timeline .surface")
    page.keyboard.press("PageDown")
    expect(page.locator("#timeline .tip")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.locator("#timeline .tip")).to_be_hidden()
    settle(page)
    for _ in range(3):
        page.keyboard.press("Tab")
    expect(page.locator("#panel :focus")).to_have_count(1)

    page.locator(".names button").first.focus()
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".names button").nth(1)).to_have_attribute("aria-pressed", "true")
    expect(page.locator(".names button").nth(1)).to_be_focused()


def test_the_theme_is_remembered(page, address):
    visit(page, address)
    page.click("#theme")
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
