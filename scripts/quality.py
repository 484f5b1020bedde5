#!/usr/bin/env python3
"""Score every method on events with ground truth, and `moments` with each of its signals taken out.

JUDGE is a Python file with `score_event(folder, ask)`, which returns the hits under each column's name
and what was possible under "of COLUMN". Each EVENT is a folder with its `posts.csv.gz`.
Prints Markdown tables of the mean and the range over the training seeds.
"""

import argparse
import runpy
import sys
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path
from statistics import mean

sys.path[0] = str(Path(__file__).resolve().parents[1])

import stream_app
from stream_app import protocol
from stream_app.engine.summaries.methods import SELECTORS
from stream_app.engine.summaries.moments import Weights, moments

OFF = {
    **dict.fromkeys(("template", "endorsement", "author", "length", "core"), 0.0),
    **dict.fromkeys(("original", "form", "campaign", "overlap", "spread"), 0.0),
    **{"name": 1.0, "saturation": 1e9, "base": 0.01},
}


def ask(source: stream_app.Source, method: protocol.Method, start: str, end: str, length: int) -> list[str]:
    return [post.id for post in source.summarize(method=method, start=start, end=end, length=length).posts]


def show(tallies: dict[str, dict[int, Counter[str]]]) -> None:
    first = next(iter(tallies["moments"].values()))
    columns = sorted(
        (name for name in first if not name.startswith("of ")), key=lambda name: first[f"of {name}"]
    )
    print("| |", *(f"{name} /{first[f'of {name}']} |" for name in columns))
    print("|---|" + "---|" * len(columns))
    for label, by_seed in tallies.items():
        hits = [[tally[name] for tally in by_seed.values()] for name in columns]
        cells = (f"{mean(h):.1f} ({min(h)}–{max(h)})" if min(h) < max(h) else str(h[0]) for h in hits)
        print(f"| {label} |", *(f"{cell} |" for cell in cells))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("judge", metavar="JUDGE")
    parser.add_argument("events", type=Path, nargs="+", metavar="EVENT")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument(
        "--signals", action="store_true", help="take out the signals instead of other methods"
    )
    arguments = parser.parse_args()
    score_event = runpy.run_path(arguments.judge)["score_event"]
    entries: dict[str, tuple[protocol.Method, Weights]] = {"moments": ("moments", Weights())}
    if arguments.signals:
        entries |= {f"without `{name}`": ("moments", Weights(**{name: off})) for name, off in OFF.items()}
    else:
        entries |= {method: (method, Weights()) for method in protocol.METHODS}
    tallies: dict[str, dict[int, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for folder in arguments.events:
        for seed in arguments.seeds:
            with stream_app.open(
                folder / "posts.csv.gz", training=stream_app.TrainOptions(seed=seed)
            ) as source:
                for label, (method, weights) in entries.items():
                    SELECTORS["moments"] = partial(moments, weights=weights)
                    tallies[label][seed].update(score_event(folder, partial(ask, source, method)))
    show(tallies)


if __name__ == "__main__":
    main()
