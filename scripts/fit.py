#!/usr/bin/env python3
"""Fit the weights of the default method on a folder of judged events (see scripts/fitting/events.py).

Stored events hold report scores, so raise DERIVATION in stream_app/engine/grid/stored_cells.py afterwards.
"""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path[0] = str(Path(__file__).resolve().parents[1])

from scripts.fitting.events import event_folders, read_event
from scripts.fitting.weights import fit, write_weights
from stream_app.engine.summaries.moments.weights import WEIGHTS_FILE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("events", type=Path, metavar="EVENTS")
    parser.add_argument("--out", type=Path, default=WEIGHTS_FILE, help="by default, the package's own file")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        events = [
            read_event(folder, Path(scratch, folder.name)) for folder in event_folders(arguments.events)
        ]
    weights = fit(events)
    write_weights(weights, arguments.out)
    print(f"Wrote the weights of {len(weights.stems):,} stems and the signals to {arguments.out}.")


if __name__ == "__main__":
    main()
