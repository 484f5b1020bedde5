#!/usr/bin/env python3
"""Time every command, the Python API, the page and Kafka requests on events of several sizes.

An event is made of the given files, laid end to end in time with new ids and words, and again until it
is large enough. Prints a Markdown table. The page needs Chromium on PATH. Run nothing else meanwhile.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path

sys.path[0] = str(Path(__file__).resolve().parents[1])


import stream_app
from scripts.bench.large_events import FIRST_ID, write_event
from scripts.bench.page import find_browser, measure_page
from scripts.bench.service import measure_service
from scripts.bench.streaming import replay_rate
from scripts.local_kafka import LocalKafka
from scripts.local_worker import STREAMGRID
from stream_app.protocol import METHODS

FIXED_FRAME = {"start": "2023-11-14T23:00:00Z", "end": "2023-11-14T23:10:00Z"}
"""Ten minutes in the first hour of every event."""
SMALL = 1_000_000
"""Above this size, leave out the commands that read the file again."""
LARGE, LARGE_PAUSE_S = 5_000_000, 0.25
"""Above this size, leave out the other methods; replay only once, with such pauses between the requests."""
PARTS = ("answers", "changes", "kafka")
_MEASURED = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
"""A child's peak memory starts at its parent's, so a small process stands between."""


def command(*arguments: object) -> tuple[float, float]:
    """Return the seconds and the peak megabytes of a whole process."""
    line = [sys.executable, "-S", "-c", _MEASURED, *STREAMGRID, *map(str, arguments)]
    seconds, peak = map(float, subprocess.check_output(line).split())
    return seconds, peak / (1024**2 if sys.platform == "darwin" else 1024)


def median_ms(call: Callable[..., object], **options: object) -> float:
    """The first call, which may import a library or derive a grid, is left out."""
    times = []
    for _ in range(4):
        started = time.perf_counter()
        call(**options)
        times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times[1:])


def measure(
    files: list[Path], size: int, parts: list[str], scratch: Path, kept: Path
) -> Iterator[tuple[str, float]]:
    """The file of posts and its model are made in `kept`, unless they are there."""
    file, model, event = kept / f"posts-{size}.csv", kept / f"model-{size}", scratch / "event"
    if not file.exists():
        write_event(files, size, partial := file.with_suffix(".partial"))
        partial.rename(file)
    if parts != ["kafka"] or not model.exists():
        yield from zip(("`build`, s", "`build`, MB"), command("build", file, "--out", event), strict=True)
        shutil.copytree(event / "model", model, dirs_exist_ok=True)
        yield "The folder, MB", sum(path.stat().st_size for path in event.rglob("*")) / 2**20
        if "answers" in parts:
            yield from _commands(size, file, event, model)
            yield from _calls(size, event)
        if "changes" in parts:
            yield "`export`, s", command("export", event, "--out", scratch / "all.parquet")[0]
            yield "`remove`, s", command("remove", event, "--id", FIRST_ID)[0]
            yield "`purge`, s", command("purge", event)[0]
            yield from zip(("`retrain`, s", "`retrain`, MB"), command("retrain", event), strict=True)
        shutil.rmtree(event)
    if "kafka" in parts:
        with LocalKafka(scratch / "kafka") as kafka:
            if size <= LARGE:
                yield "Kafka: replay, posts a second", replay_rate(kafka, file, model)
            service = asdict(measure_service(kafka, file, model, LARGE_PAUSE_S * (size > LARGE)))
        yield from ((f"Kafka: {name}", value) for name, value in service.items() if name != "posts")


def _calls(size: int, event: Path) -> Iterator[tuple[str, float]]:
    with stream_app.open(event) as source:
        yield "Python: summary of ten minutes, ms", median_ms(source.summarize, **FIXED_FRAME)
        for method in METHODS if size <= LARGE else METHODS[:1]:
            yield f"Python: whole event by {method}, ms", median_ms(source.summarize, method=method)
        for name in ("topics", "bursts", "grid"):
            yield f"Python: {name}, ms", median_ms(getattr(source, name))
    for name, wait in measure_page(event).items() if find_browser() else ():
        yield f"The page, {name}: the summary, ms", wait.summary
        yield f"The page, {name}: everything, ms", wait.everything


def _commands(size: int, file: Path, event: Path, model: Path) -> Iterator[tuple[str, float]]:
    def median(*arguments: object) -> list[float]:
        return [
            statistics.median(each) for each in zip(*(command(*arguments) for _ in range(3)), strict=True)
        ]

    yield from zip(("`summarize`, s", "`summarize`, MB"), median("summarize", event), strict=True)
    short = median("summarize", event, "--from", FIXED_FRAME["start"], "--to", FIXED_FRAME["end"])
    yield from zip(("`summarize` of ten minutes, s", "`summarize` of ten minutes, MB"), short, strict=True)
    for question in ("status", "topics", "bursts", "posts --sort latest", "summarize --match referee"):
        yield f"`{question}`, s", command(*question.split(), event)[0]
    yield "`trace`, s", command("trace", event, "--id", FIRST_ID)[0]
    yield "`report`, s", command("report", event, "--out", event.with_name("report.html"))[0]
    yield from zip(("`posts`, s", "`posts`, MB"), command("posts", event), strict=True)
    if size <= LARGE:
        yield "`compare`, s", command("compare", event)[0]
    if size <= SMALL:
        yield "`inspect`, s", command("inspect", file)[0]
        yield "`train`, s", command("train", file, "--out", event.with_name("trained"))[0]
        yield (
            "`build --model`, s",
            command("build", file, "--out", event.with_name("again"), "--model", model)[0],
        )
        yield "`follow`, s", command("follow", file, "--out", event.with_name("followed"))[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 100_000, 1_000_000])
    parser.add_argument(
        "--parts", nargs="+", choices=PARTS, default=PARTS, help="what to time (default: all)"
    )
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep and reuse the posts and models there")
    arguments = parser.parse_args()
    table: dict[str, dict[int, str]] = {}
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory(prefix="streamgrid-") as scratch:
            kept = arguments.keep or Path(scratch)
            kept.mkdir(parents=True, exist_ok=True)
            for name, value in measure(arguments.files, size, list(arguments.parts), Path(scratch), kept):
                table.setdefault(name, {})[size] = f"{value:,.0f}" if value >= 20 else f"{value:.2g}"
                print(f"{size:,} posts, {name}: {table[name][size]}", file=sys.stderr)
    print("| Posts |", *(f"{size:,} |" for size in arguments.sizes))
    print("|---|" + "--:|" * len(arguments.sizes))
    for name, cells in table.items():
        print(f"| {name} |", *(f"{cells.get(size, '')} |" for size in arguments.sizes))


if __name__ == "__main__":
    main()
