"""The demo from end to end: posts, event, report and two summaries."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import stream_app
from offline.base.folders import check_target, sole_writer
from offline.base.progress import Progress
from stream_app.demo import write_festival
from stream_app.explorer.report import write_report
from stream_app.protocol import Summary

EVENT = "event"
REPORT = "report.html"
TITLE = "A made-up film festival"
LIVE_SPEED = 8000
"""The festival's five days then take under a minute."""
_MARKER = "demo.streamgrid"


@contextmanager
def demo_folder(folder: Path) -> Iterator[None]:
    """Hold a new folder, or an earlier demo's without its event."""
    check_target(folder, _MARKER)
    with sole_writer(folder):
        folder.mkdir(exist_ok=True)
        (folder / _MARKER).write_text(
            "`streamgrid demo` made this folder, and replaces its files when run again.\n"
        )
        shutil.rmtree(folder / EVENT, ignore_errors=True)
        yield


def run_demo(folder: Path, seed: int, progress: Progress) -> list[Summary]:
    """Fill `folder`, or refill an earlier demo's. Return the festival's summary and its top burst's."""
    with demo_folder(folder):
        stream_app.build(write_festival(folder, seed).posts, folder / EVENT, progress=progress)
        with stream_app.open(folder / EVENT) as event:
            write_report(event, folder / REPORT, title=TITLE)
            peaks = [
                event.summarize(start=b.start, end=b.end, length=3) for b in event.bursts(length=1).bursts
            ]
            return [event.summarize(), *peaks]
