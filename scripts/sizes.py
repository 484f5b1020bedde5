#!/usr/bin/env python3
"""Time every command, the Python API and Kafka requests on events of several sizes.

An event is made of the given files, laid end to end in time with new ids, and again until it is large
enough. Prints a Markdown table. Run nothing else meanwhile.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import asdict
from itertools import cycle
from pathlib import Path
from zoneinfo import ZoneInfo

sys.path[0] = str(Path(__file__).resolve().parents[1])

import polars as pl

import stream_app
from offline.base.times import MINUTE_US, show_time
from offline.posts.readers import read
from scripts.bench.service import measure_service
from scripts.bench.streaming import replay_rate
from scripts.local_kafka import LocalKafka
from scripts.local_worker import STREAMGRID
from stream_app.protocol import METHODS

START_US = 1_700_000_000_000_000
FIXED_FRAME_POSTS = 1000


def lay_end_to_end(files: list[Path], count: int) -> pl.DataFrame:
    """Each event is the start of every larger one, so they have their first frames in common."""
    parts: list[pl.DataFrame] = []
    events = cycle(pl.concat(batch.posts for batch in read([file])).sort("time_us") for file in files)
    start_us = START_US
    while sum(map(len, parts)) < count:
        parts.append(next(events).with_columns(pl.col("time_us") - pl.col("time_us").min() + start_us))
        start_us = parts[-1]["time_us"][-1] + MINUTE_US
    posts = pl.concat(parts).head(count).with_row_index("number")
    return posts.select("time_us", "text", "author", "reposts", id=pl.format("p{}", "number"))


def command(*arguments: object) -> tuple[float, float]:
    """Return the seconds and the peak megabytes of a whole process."""
    started = time.perf_counter()
    line = [*STREAMGRID, *map(str, arguments)]
    process = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    if status:
        raise RuntimeError(f"{' '.join(line)} failed")
    return time.perf_counter() - started, usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)


def median_ms(call: Callable[..., object], **options: object) -> float:
    """The first call, which may import a library or derive a grid, is left out."""
    times = []
    for _ in range(4):
        started = time.perf_counter()
        call(**options)
        times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times[1:])


def measure(posts: pl.DataFrame, folder: Path, kafka: LocalKafka | None) -> Iterator[tuple[str, float]]:
    file, event, model = folder / "posts.csv", folder / "event", folder / "model"
    posts.select(pl.exclude("time_us"), time=pl.col("time_us").cast(pl.Datetime("us", "UTC"))).write_csv(file)
    yield "distinct texts, %", 100 * posts["text"].n_unique() / len(posts)
    yield "`inspect`, s", command("inspect", file)[0]
    yield "`train`, s", command("train", file, "--out", model)[0]
    yield from zip(("`build`, s", "`build`, MB"), command("build", file, "--out", event), strict=True)
    yield "`build --model`, s", command("build", file, "--out", folder / "again", "--model", model)[0]
    for question in ("summarize", "status", "topics", "bursts", "posts"):
        yield f"`{question}`, s", statistics.median(command(question, event)[0] for _ in range(3))
    yield "`compare`, s", command("compare", event)[0]
    yield "`report`, s", command("report", event, "--out", folder / "report.html")[0]
    with stream_app.open(event) as source:
        end = show_time(posts["time_us"][:FIXED_FRAME_POSTS][-1], ZoneInfo("UTC"))
        yield "Python: summary of a fixed frame, ms", median_ms(source.summarize, end=end)
        for method in METHODS:
            yield f"Python: whole event by {method}, ms", median_ms(source.summarize, method=method)
        for name in ("topics", "bursts", "posts", "grid"):
            yield f"Python: {name}, ms", median_ms(getattr(source, name))
    if kafka:
        yield "Kafka: replay, posts a second", replay_rate(kafka, file, model)
        yield "Kafka: the same with two workers", replay_rate(kafka, file, model, workers=2)
        service = asdict(measure_service(kafka, file, model))
        yield from ((f"Kafka: {name}", value) for name, value in service.items() if name != "posts")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 100_000, 1_000_000])
    parser.add_argument("--no-kafka", action="store_true")
    arguments = parser.parse_args()
    table: dict[str, list[str]] = {}
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory(prefix="streamgrid-") as scratch, ExitStack() as stack:
            kafka = None if arguments.no_kafka else stack.enter_context(LocalKafka(Path(scratch, "kafka")))
            for name, value in measure(lay_end_to_end(arguments.files, size), Path(scratch), kafka):
                table.setdefault(name, []).append(f"{value:,.0f}" if value >= 20 else f"{value:.2g}")
                print(f"{size:,} posts, {name}: {table[name][-1]}", file=sys.stderr)
    print("| Posts |", *(f"{size:,} |" for size in arguments.sizes))
    print("|---|" + "--:|" * len(arguments.sizes))
    for name, cells in table.items():
        print(f"| {name} |", *(f"{cell} |" for cell in cells))


if __name__ == "__main__":
    main()
