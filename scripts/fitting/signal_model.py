"""Fitting the weights of the signals, on the states that summaries of the judged events pass through.

In each state a candidate's gain is the number of facts that it would add. The weights make a softmax over
the candidates' scores gain the most.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np
from scipy.optimize import minimize

from offline.base.kernels import Floats, Ints
from scripts.fitting.events import Judged
from stream_app.engine.grid.columns import Columns
from stream_app.engine.report_score import report_column, word_logits
from stream_app.engine.summaries.digest import join_digests, make_digest
from stream_app.engine.summaries.moments.outline import BACKGROUND_POSTS, Outline, outline
from stream_app.engine.summaries.moments.scoring import Scorer
from stream_app.engine.summaries.moments.signals import AGAINST, SIGNALS, changing_signals, fixed_signals
from stream_app.engine.summaries.moments.story import Story, Untold
from stream_app.engine.summaries.moments.weights import Weights, stems_of

EXPLORER = {"report": 0.3, "specific mass": 0.6, "surprise": 0.4, "support": 0.3, "support nearby": 0.3}
EXPLORER |= {"likeness nearby": -2.0}
"""Rough weights, to make the first summaries with."""
KEPT_SHARES = (1.0, 0.8, 0.8)
"""Each event is seen whole, and twice with some posts left out, then by halves too."""
BLOCK_POSTS, FEWEST_POSTS = 8192, 30
RIVALS = 200
"""The candidates that are kept of each state."""
GAIN_SHARE, PENALTY = 0.7, 0.05
"""The loss is this share of −ln(expected gain), the rest of cross-entropy, and a penalty on the weights."""


@dataclass(frozen=True, slots=True)
class State:
    signals: Floats
    """Candidates × signals."""
    gains: Floats


def scored(event: Judged, weights: Weights) -> Columns:
    """Return the event's posts with the report scores of these weights, and their places as ids."""
    posts = event.posts
    report = report_column(word_logits(event.words, weights), posts.traits, posts.tags, weights)
    return replace(posts, report=report, id_key=np.arange(len(posts), dtype=np.uint64))


def outline_of(event: Judged, posts: Columns, start_us: int, end_us: int) -> Outline | None:
    low, high = np.searchsorted(posts.time_us, [start_us, end_us]).tolist()
    if high - low < FEWEST_POSTS:
        return None
    runs = (posts.slice(at, min(at + BLOCK_POSTS, high)) for at in range(low, high, BLOCK_POSTS))
    digest = join_digests([make_digest(run, event.model) for run in runs], event.model)
    return outline(digest, posts.slice(max(low - BACKGROUND_POSTS, 0), low), event.model)


def states_of(event: Judged, weights: Weights, signals: dict[str, float]) -> Iterator[State]:
    """`weights` give the report scores, and must come from other events, as they will in use.

    `signals` are the weights by which the summaries are made.
    """
    weights = msgspec.structs.replace(weights, signals=dict.fromkeys(SIGNALS, 0.0) | signals)
    everything, random = scored(event, weights), np.random.default_rng(0)
    for share in KEPT_SHARES:
        posts = everything.where(random.random(len(everything)) < share)
        for start_us, end_us, length in event.frames + (event.halves if share < 1 else []):
            if found := outline_of(event, posts, start_us, end_us):
                yield from _walk(event, Story(found, stems_of(event.model, weights)), weights, length, random)


def _walk(
    event: Judged, story: Story, weights: Weights, length: int, random: np.random.Generator
) -> Iterator[State]:
    places = story.candidates.posts.id_key.astype(np.int64)
    told, worths = event.told[:, places], event.worths.copy()
    fitting = 1.0 if event.relevant is None else 0.5 + 0.5 * event.relevant[places]
    untold, fixed, scorer = Untold(story), fixed_signals(story), Scorer(story, weights)
    while len(untold.picks) < length and untold.free.any():
        scores = scorer(untold)
        free, gains = np.flatnonzero(untold.free), worths @ told * fitting
        rivals = free[np.argsort(-scores[free] - 0.7 * random.gumbel(size=len(free)))[:RIVALS]]
        if gains[rivals].any():
            yield State(
                np.vstack([fixed, changing_signals(untold)]).T[rivals].astype(np.float32), gains[rivals]
            )
        pick = int(free[np.argmax(scores[free] + 0.3 * random.gumbel(size=len(free)))])
        untold.tell(pick)
        worths[told[:, pick]] = 0


def fit_signals(states: Sequence[State], without: Sequence[str] = ()) -> dict[str, float]:
    signals = np.vstack([state.signals - state.signals.mean(axis=0) for state in states]).astype(np.float64)
    signals[:, [SIGNALS.index(name) for name in without]] = 0
    spread = signals.std(axis=0) + 0.05
    signals /= spread
    gains, sizes = np.concatenate([state.gains for state in states]), [len(state.gains) for state in states]
    starts: Ints = np.cumsum([0, *sizes[:-1]])

    def each(values: Floats) -> Floats:
        """Give every candidate the sum over its state."""
        return np.repeat(np.add.reduceat(values, starts), sizes)

    targets = gains**1.5 / np.maximum(each(gains**1.5), 3)

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds = np.exp(signals @ weights)
        chances = odds / each(odds)
        expected = each(chances * gains)
        value = -GAIN_SHARE * np.log(expected[starts] + 0.01).sum() - (1 - GAIN_SHARE) * targets @ np.log(
            chances
        )
        slopes = GAIN_SHARE * chances * (expected - gains) / (expected + 0.01)
        slopes += (1 - GAIN_SHARE) * (chances * each(targets) - targets)
        return value / len(sizes) + PENALTY * weights @ weights / 2, slopes @ signals / len(
            sizes
        ) + PENALTY * weights

    bounds = [(None, 0) if name in AGAINST else (0, None) for name in SIGNALS]
    best = minimize(loss, np.zeros(len(SIGNALS)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return {name: round(weight, 3) for name, weight in zip(SIGNALS, (best / spread).tolist(), strict=True)}
