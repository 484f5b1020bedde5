#!/usr/bin/env python3
"""Run StreamGrid and its peers side by side on one file of posts, on real Apache Kafka.

The peers install with the `bench` extra: pip install -e ".[bench]". Run nothing else meanwhile.
"""

import argparse
import json
import os
import platform
import sys
import tempfile
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Any

sys.path[0] = str(Path(__file__).resolve().parents[1])


def measure(file: Path, scratch: Path) -> dict[str, Any]:
    import polars as pl

    import stream_app
    from offline.posts.readers import read
    from scripts.bench.search import measure_search
    from scripts.bench.streaming import measure_streaming
    from scripts.bench.summaries import measure_summaries
    from scripts.bench.training import measure_training
    from scripts.local_kafka import LocalKafka

    posts = pl.concat(batch.posts for batch in read([file]))
    stream_app.build(file, scratch / "event")
    print("Summaries...", file=sys.stderr)
    summaries = measure_summaries(posts, scratch / "event")
    search = measure_search(posts, scratch / "event")
    print("Training...", file=sys.stderr)
    training = measure_training(posts)
    print("Streaming...", file=sys.stderr)
    with LocalKafka(scratch / "kafka") as kafka:
        streaming = measure_streaming(kafka, file, scratch / "event" / "model")
    return {
        "ratios": streaming.ratios | training.ratios | summaries.ratios | search.ratios,
        "gains": streaming.gains,
        "posts_a_second": asdict(streaming),
        "training": asdict(training),
        "summaries": asdict(summaries),
        "search": asdict(search),
        "posts": len(posts),
        "distinct_texts": posts["text"].n_unique() / len(posts),
        "machine": f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}",
    }


def show(result: dict[str, Any]) -> None:
    print(f"{result['posts']:,} posts, {result['distinct_texts']:.0%} distinct texts; {result['machine']}\n")
    for name, ratio in result["ratios"].items():
        print(f"{name:24}{ratio:8.1f}×")
    for title in ("gains", "posts_a_second", "summaries", "search"):
        print(
            f"\n{title}", *(f"  {name:20}{value:12,.1f}" for name, value in result[title].items()), sep="\n"
        )
    print("\ntraining")
    for name, run in result["training"]["runs"].items():
        print(f"  {name:20}{run['seconds']:10.2f} s   held-out perplexity {run['perplexity']:,.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=Path, required=True, metavar="FILE")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    arguments = parser.parse_args()
    if not all(map(find_spec, ("gensim", "quixstreams", "tomotopy"))):
        sys.exit('The peers are not installed; run pip install -e ".[bench]" in the checkout.')
    from offline.base.errors import StreamGridError

    try:
        with tempfile.TemporaryDirectory(prefix="streamgrid-") as scratch:
            result = measure(arguments.posts.resolve(), Path(scratch))
    except StreamGridError as error:
        sys.exit(f"Error: {error}")
    if arguments.json:
        print(json.dumps(result))
    else:
        show(result)


if __name__ == "__main__":
    main()
