#!/usr/bin/env python3
"""Score every method on events with ground truth, and print a Markdown table.

`moments` is scored with weights that were fitted without the event and its other versions.
JUDGE is a Python file with `score_event(folder, ask)` and `score_queries(truth, event, run)`. Both return
the hits under each column's name, and what was possible under "of COLUMN".
"""

import argparse
import runpy
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

sys.path[0] = str(Path(__file__).resolve().parents[1])

import msgspec

import stream_app
from scripts.fitting.events import Judged, deal, event_folders, read_event
from scripts.fitting.report_model import fit_report_score
from scripts.fitting.signal_model import fit_signals
from scripts.fitting.weights import states, write_weights
from stream_app import protocol
from stream_app.engine.summaries.moments import weights as weights_module
from stream_app.engine.summaries.moments.weights import Weights

COLUMNS = (
    "match",
    "match/15m",
    "news",
    "timeline",
    "crisis",
    "lead",
    "informative",
    "on-subject",
    "repeats",
    "query",
)
GROUPS = {
    "the report score": ("report",),
    "mass": ("specific mass", "name mass"),
    "support": ("support", "support nearby", "support left", "timely", "routine", "echo"),
    "surprise": ("surprise", "surge", "moment"),
    "likeness": ("likeness", "likeness nearby", "moment told", "said already"),
    "the subject": ("off the subject", "stray"),
    "form": ("reply", "question", "quotation", "cut off"),
}


def ask(source: stream_app.Source, method: protocol.Method, start: str, end: str, length: int) -> list[str]:
    posts = source.summarize(method=method, start=start, end=end, length=length).posts
    return [post.id for post in sorted(posts, key=lambda post: post.rank)]


def ask_about(source: stream_app.Source, *arguments: Any) -> list[dict[str, Any]]:
    """Answer the judge's `summarize EVENT --about TEXT -n LENGTH`."""
    return [msgspec.to_builtins(source.summarize(about=arguments[3], length=arguments[5]))]


def variants(others: Sequence[Judged], signals: bool) -> Iterator[tuple[str, Weights]]:
    scoring, found = fit_report_score(others), states(others)
    yield "moments", msgspec.structs.replace(scoring, signals=fit_signals(found))
    for name, group in GROUPS.items() if signals else ():
        yield f"without {name}", msgspec.structs.replace(scoring, signals=fit_signals(found, group))


def use(weights: Weights, path: Path) -> None:
    write_weights(weights, path)
    weights_module.WEIGHTS_FILE = path
    weights_module.shipped.cache_clear()


def show(tallies: dict[str, Counter[str]]) -> None:
    columns = [name for name in COLUMNS if tallies["moments"][f"of {name}"]]
    print("| |", *(f"{name} /{tallies['moments'][f'of {name}']} |" for name in columns))
    print("|---|" + "---|" * len(columns))
    for label, tally in tallies.items():
        print(f"| {label} |", *(f"{tally[name] if tally[f'of {name}'] else ''} |" for name in columns))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("judge", metavar="JUDGE")
    parser.add_argument("events", type=Path, metavar="EVENTS", help="the folder that holds the events")
    parser.add_argument("--folds", type=int, default=5, help="into how many parts to deal the events")
    parser.add_argument("--signals", action="store_true", help="also fit without each group of signals")
    arguments = parser.parse_args()
    judge = runpy.run_path(arguments.judge)
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        events = [read_event(folder, scratch / folder.name) for folder in event_folders(arguments.events)]
        for fold in deal(events, arguments.folds):
            for label, weights in variants(
                [event for event in events if event not in fold], arguments.signals
            ):
                use(weights, scratch / "weights.json")
                for event in fold:
                    folder, built = arguments.events / event.name, scratch / "left-out" / event.name
                    if not built.exists():  # the variants have the same report scores
                        stream_app.build(folder / "posts.csv.gz", built)
                    with stream_app.open(built) as source:
                        for method in protocol.METHODS if label == "moments" else protocol.METHODS[:1]:
                            hits = judge["score_event"](folder, partial(ask, source, method))
                            tallies[label if method == "moments" else method].update(hits)
                        if "queries" in event.truth:
                            tallies[label].update(
                                judge["score_queries"](event.truth, built, partial(ask_about, source))
                            )
    show(tallies)


if __name__ == "__main__":
    main()
