"""The explorer's page in Chromium: its first load, a new frame and a search.

python -m scripts.bench.page EVENT [QUERY...]
"""

import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlencode

import stream_app
from offline.base.times import find_zone, parse_time, show_time
from scripts.local_worker import PATIENCE_S, STREAMGRID

if TYPE_CHECKING:
    from playwright.sync_api import Page

PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
FRAMES = 5
"""Each is a twentieth of the event, and they are spread evenly over it."""
QUERIES = ("referee", "penalty", "goal")

_WATCH = """
window.drawn = {};
new MutationObserver((changes) => {
  for (const { target } of changes) {
    if (target.id === "posts" && target.ariaBusy === "false") drawn.summary ??= performance.now();
  }
  if (drawn.summary && !document.querySelector("[aria-busy=true]")) drawn.all ??= performance.now();
}).observe(document, { subtree: true, attributeFilter: ["aria-busy"] });
"""
"""The page marks each part as busy until it has drawn its answer."""


class Wait(NamedTuple):
    """Milliseconds by the browser's clock."""

    summary: float
    everything: float
    """Until the charts and the topics are drawn too."""


def find_browser() -> str | None:
    return next(filter(None, map(shutil.which, PROGRAMS)), None)


def measure_page(event: Path, queries: Sequence[str] = QUERIES) -> dict[str, Wait]:
    """The server is new, and has answered nothing before the first load. The others are medians."""
    from playwright.sync_api import sync_playwright

    frames = list(_frames(event))
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=find_browser())) as browser,
    ):
        page = browser.new_page(viewport={"width": 1400, "height": 1000})
        page.set_default_timeout(1000 * PATIENCE_S)
        page.add_init_script(_WATCH)
        with _explorer(event) as address:
            page.goto(address)
            first = _wait(page, 0)
            framed = [_change(page, frame) for frame in frames]
            searched = [_change(page, {"match": query}) for query in queries]
    return {"first load": first, "a new frame": _median(framed), "a search": _median(searched)}


def _frames(event: Path) -> Iterator[dict[str, str]]:
    with stream_app.open(event) as source:
        status, zone = source.status(), find_zone("UTC")
    start_us, end_us = (parse_time(side or "", zone) for side in (status.start, status.end))
    for number in range(FRAMES):
        from_us = start_us + (end_us - start_us) * number // FRAMES
        yield {"from": show_time(from_us, zone), "to": show_time(from_us + (end_us - start_us) // 20, zone)}


@contextmanager
def _explorer(event: Path) -> Iterator[str]:
    command = [*STREAMGRID, "explore", str(event), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            if not (address := server.stdout and server.stdout.readline().strip()):
                raise RuntimeError(
                    f"The explorer did not start; run `streamgrid explore {event}` to see why."
                )
            yield address
        finally:
            server.terminate()


def _change(page: "Page", view: dict[str, str]) -> Wait:
    """Every choice on the page goes through its address."""
    change = "view => { window.drawn = {}; location.hash = view; return performance.now(); }"
    return _wait(page, page.evaluate(change, urlencode(view)))


def _wait(page: "Page", since_ms: float) -> Wait:
    while "all" not in (drawn := page.evaluate("drawn")):
        if page.evaluate("performance.now()") - since_ms > 1000 * PATIENCE_S:
            raise TimeoutError(f"Waited {PATIENCE_S} s for the page.")
        page.wait_for_timeout(100)
    if alerts := page.get_by_role("alert").all_text_contents():
        raise RuntimeError(f"The page shows an error: {alerts[0]}")
    return Wait(drawn["summary"] - since_ms, drawn["all"] - since_ms)


def _median(waits: list[Wait]) -> Wait:
    return Wait(*map(statistics.median, zip(*waits, strict=True)))


if __name__ == "__main__":
    for name, wait in measure_page(Path(sys.argv[1]), sys.argv[2:] or QUERIES).items():
        print(
            f"{name:12} the summary after {wait.summary:,.0f} ms, everything after {wait.everything:,.0f} ms"
        )
