"""The greedy choice: take the candidate with the best score, spend what it tells, and score again."""

from collections.abc import Iterator, Mapping

import numpy as np

from offline.base.kernels import Floats
from stream_app.engine.summaries.moments.shortlist import OPENING
from stream_app.engine.summaries.moments.signals import (
    CHANGING,
    EDITING,
    FIXED,
    SIGNALS,
    changing_signals,
    fixed_signals,
)
from stream_app.engine.summaries.moments.story import COPY_COSINE, Story, Untold
from stream_app.engine.summaries.moments.weights import Weights

LEADS = ((OPENING, 25.0), (2 * OPENING, 6.0))
"""For each of the first picks of a news event: the share of the reports that open it, and their weight."""
LEAD_SAID, LEAD_BACKING = 0.7, 0.08
"""A lead says this share of the most that any post says of the opening, and is like that share of it."""
LEAD_LIFT = 3.0
"""That is so many times its share of all the reports: what is said every day is no news."""
DOUBT, MOST_DOUBT = 0.25, 6.0
"""A lead loses this much of the square of its distance from the best score, and is at most so far."""


class Scorer:
    """`leaning` is added to each candidate's score, and `emphasis` to the weights of some signals."""

    def __init__(
        self,
        story: Story,
        weights: Weights,
        leaning: Floats | float = 0.0,
        emphasis: Mapping[str, float] = {},
    ) -> None:
        self.story = story
        edited = {
            name: weights.signals[name] + EDITING.get(name, 0) + emphasis.get(name, 0) for name in SIGNALS
        }
        self._fixed = _weighted(fixed_signals(story), [edited[name] for name in FIXED]) + leaning
        self._weights = [edited[name] for name in CHANGING]

    def __call__(self, untold: Untold) -> Floats:
        return self._fixed + _weighted(changing_signals(untold), self._weights)


def choose(scorer: Scorer, untold: Untold, *, lead: bool) -> Iterator[tuple[int, Floats, bool]]:
    """Yield the best free candidate, all the scores, and whether it leads. The caller then tells one."""
    while untold.free.any():
        scores = scorer(untold)
        leading = _as_lead(untold, scores) if lead and len(untold.picks) < len(LEADS) else None
        favoured = np.where(untold.free, scores, -np.inf) if leading is None else leading
        yield int(np.argmax(favoured)), scores, leading is not None


def _as_lead(untold: Untold, scores: Floats) -> Floats | None:
    """Score the posts that say what the first reports said; or return None, if those were idle talk."""
    story, (share, weight) = untold.story, LEADS[len(untold.picks)]
    first = story.sample.opening(share)
    opening = np.sqrt(story.by_stem(first)) * (story.specific + 0.2)
    said = story.stems.dot(opening * untold.stems) / story.stems.dot(opening).max(initial=1e-9)
    like, every = story.cosines.holding(story.cosines.values < COPY_COSINE), story.sample.weights
    backing, usual = (
        like.dot(weights * untold.reports) / max(weights.sum(), 1e-9) for weights in (first, every)
    )
    fit = untold.free & (said >= LEAD_SAID) & (backing > np.maximum(LEAD_BACKING, LEAD_LIFT * usual))
    fit &= scores.max() - scores <= MOST_DOUBT
    if not fit.any():
        return None
    return np.where(
        fit, scores + weight * np.log(said + 0.05) - DOUBT * (scores.max() - scores) ** 2, -np.inf
    )


def _weighted(signals: Floats, weights: list[float]) -> Floats:
    """Not a matrix product, whose rounding depends on the processor."""
    total: Floats = (signals * np.array(weights)[:, None]).sum(axis=0)
    return total
