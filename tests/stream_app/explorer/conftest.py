import json
import os
import shutil

import pytest

import stream_app
from stream_app.demo import write_festival
from tests.stream_app.explorer.serving import AUTHOR, MARKED, MARKUP, serving

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
BROWSERS = {
    "chromium": (("chromium", "chromium-browser", "google-chrome"), {"args": QUIET}),
    "firefox": (("firefox-esr", "firefox"), {"channel": "moz-firefox"}),
}
PATIENCE_MS = int(os.environ.get("STREAMGRID_TEST_PATIENCE_MS", 60_000))


@pytest.fixture(scope="session")
def festival(tmp_path_factory):
    """The demo's event folder, with a few posts that are hard to show."""
    folder = tmp_path_factory.mktemp("explorer")
    posts = write_festival(folder / "demo").posts
    hostile = [
        {"id": "markup", "text": MARKUP, "author": AUTHOR, "url": "javascript:alert(1)"},
        {
            "id": "remote",
            "text": "harbour view at https://example.org/a.",
            "media": ["https://example.org/a.jpg"],
        },
        {"id": "marked", "text": MARKED, "time": "2025-09-19T03:00:02Z"},
        {
            "id": "sensitive",
            "text": "graphic",
            "media": ["media/boat.jpg"],
            "sensitive": True,
            "time": "2025-09-19T03:00:01.500Z",
        },
    ]
    with posts.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps({"time": "2025-09-19T03:00:00.500Z"} | post) + "\n" for post in hostile)
    stream_app.build(posts, folder / "event")
    return folder / "event"


@pytest.fixture(scope="session")
def source(festival):
    with stream_app.open(festival) as source:
        source.summarize()  # compiles the kernels, for which no page should have to wait
        yield source


@pytest.fixture(scope="session")
def address(source):
    with serving(source) as address:
        yield address


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request, tmp_path_factory):
    """Not for the whole session: Playwright keeps an event loop running in this thread."""
    programs, options = BROWSERS[request.param]
    program = next(filter(None, map(shutil.which, programs)), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {programs[0]} on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        downloads = tmp_path_factory.mktemp("downloads")
        browser = getattr(playwright, request.param).launch(
            executable_path=program, downloads_path=downloads, **options
        )
        browser.downloads = downloads
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """A page that must end with a clean console, having asked nothing of another host."""
    page = browser.new_page(viewport={"width": 1400, "height": 1000})
    page.set_default_timeout(PATIENCE_MS)
    page.complaints = []
    page.on("console", lambda message: page.complaints.append(message.text))
    page.on("pageerror", lambda error: page.complaints.append(str(error)))

    def refuse(route):
        page.complaints.append(route.request.url)
        route.abort()

    page.route(lambda url: url.startswith("http") and not url.startswith("http://127.0.0.1:"), refuse)
    yield page
    page.close()
    assert page.complaints == []
