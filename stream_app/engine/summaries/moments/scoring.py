"""A candidate's score: the weighted sum of its signals."""

from collections.abc import Mapping

import numpy as np

from offline.base.kernels import Floats
from stream_app.engine.summaries.moments.signals import (
    CHANGING,
    EDITING,
    FIXED,
    SIGNALS,
    changing_signals,
    fixed_signals,
)
from stream_app.engine.summaries.moments.story import Story, Untold
from stream_app.engine.summaries.moments.weights import Weights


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


def _weighted(signals: Floats, weights: list[float]) -> Floats:
    """Not a matrix product, whose rounding depends on the processor."""
    total: Floats = (signals * np.array(weights)[:, None]).sum(axis=0)
    return total
