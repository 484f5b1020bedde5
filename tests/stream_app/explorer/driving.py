"""Using the page as a reader does."""

from pathlib import Path
from urllib.parse import parse_qsl, urlencode

from playwright.sync_api import expect

from tests.stream_app.explorer.serving import ids_in


def visit(page, address, **view):
    page.goto(f"{address}#{urlencode(view, doseq=True)}")
    page.locator("#main").wait_for()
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
    """Press a button, and return the file that it saves."""
    button = page.get_by_label(label, exact=True)
    if page.context.browser.browser_type.name == "chromium":
        with page.expect_download() as download:
            button.click()
        return Path(download.value.path())
    folder = page.context.browser.downloads  # Playwright hears of only some of Firefox's
    before = set(folder.iterdir())
    button.click()
    for _ in range(600):
        page.wait_for_timeout(100)
        new = list(set(folder.iterdir()) - before)
        if len(new) == 1 and new[0].suffix != ".part" and new[0].stat().st_size:
            return new[0]
    raise AssertionError(f"{label} saved nothing")


def enter(page, field, text):
    page.fill(field, text)
    page.press(field, "Enter")
    settle(page)


def expect_failed_requests(page):
    """A browser logs each, and that is all that the console may hold."""
    page.complaints[:] = [text for text in page.complaints if not text.startswith("Failed to load resource")]
