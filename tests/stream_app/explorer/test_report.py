import json
import subprocess
import sys

from playwright.sync_api import expect

import stream_app
from stream_app.explorer.contents import BURSTS, MAX_SUMMARY_LENGTH, POSTS_A_BURST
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
    bursts = sorted(source.bursts(length=BURSTS).bursts, key=lambda burst: burst.start)
    assert bursts
    for number, burst in enumerate(bursts, 1):
        summary = source.summarize(start=burst.start, end=burst.end, length=POSTS_A_BURST)
        assert set(ids_in(page.locator(f"#burst-{number}"))) == {post.id for post in summary.posts}
    expect(page.locator("#gallery img").first).not_to_have_js_property("naturalWidth", 0)
    expect(page.locator("#all-topics tbody tr")).to_have_count(len(source.topics().topics))
    page.locator(".flags button").first.click()
    expect(page.locator("#bursts .card:target")).to_be_in_viewport()
    with page.expect_download() as download:
        page.get_by_label("Save the timeline as PNG").click()
    assert download.value.path().read_bytes().startswith(b"\x89PNG")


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
