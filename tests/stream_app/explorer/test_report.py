import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import stream_app
from stream_app.explorer.contents import MAX_SUMMARY_LENGTH, MOMENTS, POSTS_A_MOMENT
from stream_app.explorer.report import write_report
from tests.stream_app.explorer.serving import MARKUP, MARKUP_FRAME, ids_in

LIMIT_BYTES = 5_000_000


def report(*arguments):
    command = [sys.executable, "-m", "stream_app", "report", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_report_stands_alone_and_holds_the_event(page, festival, source, tmp_path):
    out = tmp_path / "new" / "report.html"
    assert report(festival, "--out", out).returncode == 0
    assert out.stat().st_size < LIMIT_BYTES
    page.goto(out.as_uri())
    expect(page.locator("#heat-map .bars .point").first).to_be_visible()
    assert ids_in(page.locator("#posts")) == [post.id for post in source.summarize().posts]
    moments = sorted(source.bursts(length=MOMENTS).bursts, key=lambda moment: moment.start)
    assert moments
    for number, moment in enumerate(moments, 1):
        expect(page.locator(f"#moment-{number} h3")).to_contain_text(" ".join(moment.terms))
        assert 0 < len(ids_in(page.locator(f"#moment-{number}"))) <= POSTS_A_MOMENT
    expect(page.locator("#gallery img").first).not_to_have_js_property("naturalWidth", 0)
    expect(page.locator("#all-topics tbody tr")).to_have_count(len(source.topics().topics))
    for _ in range(2):
        page.locator(".flags button").first.click()
        expect(page.locator("#moments .card:target")).to_be_in_viewport()
    with page.expect_download() as download:
        page.get_by_label("Save the timeline as PNG").click()
    assert download.value.path().read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_a_printed_report_has_its_last_interval_in_dark_ink(page, source, tmp_path, theme):
    if page.context.browser.browser_type.name != "chromium" or not shutil.which("pdftoppm"):
        pytest.skip("needs Chromium to print, and pdftoppm (poppler-utils) to read the print")
    write_report(source, tmp_path / "report.html", end="2025-09-21T21:00")  # ends at the awards
    page.emulate_media(color_scheme=theme)
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("#heat-map .bars .point").first).to_be_visible()
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    text = subprocess.check_output(["pdftotext", tmp_path / "report.pdf", "-"], text=True)
    assert text.count("\f") <= 7 and "The 12 largest of" in text
    subprocess.run(["pdftoppm", "-r", "150", "-singlefile", "report.pdf", "first"], cwd=tmp_path, check=True)
    with Image.open(tmp_path / "first.ppm") as picture:
        sheet = np.asarray(picture).astype(int)
    width = sheet.shape[1]

    rows, columns = np.nonzero((sheet == (0xF6, 0xB6, 0x78)).all(axis=2))  # the timeline's moments
    peak = columns[rows.argmin()]
    assert 0.88 * width < peak < 0.94 * width
    assert peak > columns.max() - 0.02 * width
    below = sheet[rows.max() + 150 :]
    purple = (below[..., 2] > below[..., 1] + 40) & (below[..., 0] > below[..., 1] + 20)
    assert purple[:, int(0.8 * width) : int(0.85 * width)].any(), "the heat map's last cells"
    assert purple[:, int(0.85 * width) :].any(), "its legend"
    assert (sheet[: rows.min()].max(axis=2) < 60).any(), "the title"
    assert (below[:, : int(0.25 * width)].max(axis=2) < 60).any(), "the topics' names"
    assert np.median(sheet) == 255


def test_a_report_reads_without_scripts(browser, source, tmp_path):
    if browser.browser_type.name != "chromium":
        pytest.skip("Playwright can switch scripts off only in Chromium")
    write_report(source, tmp_path / "report.html", title="Larkhaven")
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto((tmp_path / "report.html").as_uri())
        text = " ".join(page.inner_text("body").split())
    assert all(" ".join(post.text.split()) in text for post in source.summarize().posts)
    assert " ".join(source.bursts(length=1).bursts[0].terms) in text
    assert "Drawing the charts" not in text


def test_a_filtered_report_says_so_and_covers_sensitive_pictures(page, festival, tmp_path):
    out = tmp_path / "report.html"
    assert report(festival, "--out", out, "--match", "graphic", "--not-author", "bot").returncode == 0
    page.goto(out.as_uri())
    expect(page.locator("#limits")).to_have_text(
        "This report covers only posts that match “graphic”; not by bot."
    )
    expect(page.locator("#posts mark")).to_have_text("graphic")
    expect(page.locator("#gallery img")).to_have_count(0)
    page.get_by_role("button", name="Show it").click()
    expect(page.locator("#gallery img")).not_to_have_js_property("naturalWidth", 0)


def test_a_topics_report_draws_only_its_posts(page, source, tmp_path):
    topic = source.topics().topics[0]
    write_report(source, tmp_path / "report.html", topic=topic.topic, start="2025-09-17")
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("#timeline-title")).to_contain_text(f"only those of topic {topic.topic}")
    assert sum(page.locator("#timeline .plot").evaluate("plot => plot.data[0].y.slice(0, -1)")) == topic.posts


def test_markup_in_a_report_stays_text(page, source, tmp_path):
    out, title = tmp_path / "report.html", "</title><script>window.hacked=1</script>"
    write_report(
        source, out, title=title, method="random", start=MARKUP_FRAME["from"], end=MARKUP_FRAME["to"]
    )
    page.goto(out.as_uri())
    expect(page.locator("#timeline .surface")).to_be_visible()
    assert page.locator("#posts [data-id=markup] .words").text_content() == MARKUP
    assert page.locator("h1").text_content() == title
    assert page.evaluate("window.hacked") is None


def test_enormous_posts_keep_a_report_under_the_limit(festival, tmp_path):
    posts = [
        {
            "time": f"2025-09-19T10:{n:02}:00Z",
            "text": f"word{n} other{n} " + '<"' * 40_000,
            "author": "<" * 900,
        }
        for n in range(60)
    ]
    (tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, posts)))
    with stream_app.open(tmp_path / "posts.jsonl", model=festival / "model") as source:
        assert len(source.summarize(length=MAX_SUMMARY_LENGTH, method="random").posts) == MAX_SUMMARY_LENGTH
        write_report(source, tmp_path / "report.html", length=MAX_SUMMARY_LENGTH, method="random")
    assert (tmp_path / "report.html").stat().st_size < LIMIT_BYTES


def test_a_report_never_replaces_another_kind_of_file(tmp_path):
    posts = tmp_path / "posts.csv"
    posts.write_text("time,text\n")
    done = report(posts, "--out", posts)
    assert (done.returncode, posts.read_text()) == (1, "time,text\n")
    assert "no HTML file" in done.stderr
