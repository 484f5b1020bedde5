"""From judged events to weights."""

import json
from collections.abc import Sequence
from pathlib import Path

import msgspec

from scripts.fitting.events import Judged, deal
from scripts.fitting.report_model import fit_report_score
from scripts.fitting.signal_model import EXPLORER, State, fit_signals, states_of
from stream_app.engine.summaries.moments.weights import Weights

INNER_FOLDS = 4


def fit(events: Sequence[Judged]) -> Weights:
    return msgspec.structs.replace(fit_report_score(events), signals=fit_signals(states(events)))


def states(events: Sequence[Judged]) -> list[State]:
    """Return the states of summaries by rough weights, and of summaries by weights fitted on those.

    An event's report scores come from weights that never saw it. Its own would make them look too sure.
    """
    scoring: dict[Judged, Weights] = {}
    for fold in deal(events, INNER_FOLDS):
        scoring |= dict.fromkeys(fold, fit_report_score([event for event in events if event not in fold]))
    first = [state for event in events for state in states_of(event, scoring[event], EXPLORER)]
    signals = fit_signals(first)
    return [*first, *(state for event in events for state in states_of(event, scoring[event], signals))]


def write_weights(weights: Weights, path: Path) -> None:
    """Write JSON with a line for each weight, so that a refit can be compared."""
    tables = (
        f'"{name}": {{\n' + ",\n".join(json.dumps({key: value})[1:-1] for key, value in table.items()) + "\n}"
        for name, table in msgspec.structs.asdict(weights).items()
    )
    path.write_text("{\n" + ",\n".join(tables) + "\n}\n", encoding="utf-8")
