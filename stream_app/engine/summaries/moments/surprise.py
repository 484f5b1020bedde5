"""How far a term's use rose above its background.

A term with c voices in a window, where its share of the earlier voices predicts e, has the surprise
c·ln(c/e) − (c − e): the log-likelihood ratio of a Poisson count. The window is a step and the next.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from offline.base.kernels import Floats, Ints, kernel
from offline.model.model import Model
from stream_app.engine.grid.columns import Columns
from stream_app.engine.summaries.moments.steps import VOICES, Steps

MEMORY = 0.9
"""What is left of the background after one step."""
PRIOR_VOICES = 100
"""A term's usual share counts as this many voices of background."""
LEAST_EXPECTED = 0.6
CROWD_VOICES = 500
"""Larger steps are scaled down to this. In a great crowd the slightest drift is beyond chance."""


@dataclass(frozen=True, slots=True)
class Rises:
    """For each entry of some steps: its term's voices in the window, those expected, and the surprise."""

    heard: Floats
    expected: Floats
    surprise: Floats
    windows: Floats
    """For each step, all the voices in its window."""


@kernel
def surprise(count: float, expected: float) -> float:
    """Return the surprise of a count; a fall is none.

    >>> round(surprise(20.0, 2.0), 1), surprise(1.0, 2.0)
    (28.1, 0.0)
    """
    return count * np.log(count / expected) - (count - expected) if count > expected + 0.5 else 0.0


def rises(steps: Steps, way: int, model: Model) -> Rises:
    """Compare every step with those before it, counting voices or reports."""
    voices = float(steps.totals[:, VOICES].sum())
    unit = min(voices, CROWD_VOICES * len(steps)) / max(float(steps.totals[:, way].sum()), 1e-9)
    counts, totals = steps.counts[:, way] * np.float32(unit), steps.totals[:, way] * np.float32(unit)
    # A term's usual share is of the event's posts, or of these voices if that is less. The first alone
    # would make the terms of a repost storm look usual; the second, those of a short frame.
    here = _sums(steps.terms, counts, model.term_space) / max(totals.sum(), np.float32(1e-9))
    usual = np.minimum(_event_shares(model), here, out=here)
    windows = totals + np.append(totals[1:], np.float32(0))
    return Rises(*_compare(steps.offsets, steps.terms, counts, totals, windows, usual), windows)


def term_surprises(posts: Columns, steps: Steps, surprises: Floats, term_space: int) -> Floats:
    """Return the surprise of each term of each post, in the post's own step. Posts are in time order."""
    bounds = posts.term_offsets[np.searchsorted(steps.at(posts.time_us), np.arange(len(steps) + 1))]
    return _look_up(bounds, posts.terms, steps.offsets, steps.terms, surprises, term_space)


@lru_cache(maxsize=4)
def _event_shares(model: Model) -> Floats:
    return np.exp(-model.idf)


@kernel
def _sums(terms: Ints, counts: Floats, term_space: int) -> Floats:
    sums = np.zeros(term_space, np.float32)
    for entry in range(len(terms)):
        sums[np.uint32(terms[entry])] += counts[entry]
    return sums


@kernel
def _compare(
    offsets: Ints, terms: Ints, counts: Floats, totals: Floats, windows: Floats, usual: Floats
) -> tuple[Floats, Floats, Floats]:
    found = np.empty((3, len(terms)), np.float32)
    before, coming = np.zeros(len(usual), np.float32), np.zeros(len(usual), np.float32)
    voices_before, emphasis = 0.0, 1.0  # the background fades by counting each later step for more
    for step in range(len(totals)):
        following = range(offsets[step + 1], offsets[min(step + 2, len(totals))])
        for entry in following:
            coming[terms[entry]] = counts[entry]
        scale = windows[step] / (voices_before / emphasis + PRIOR_VOICES)
        recent, prior = scale / emphasis, scale * PRIOR_VOICES
        emphasis /= MEMORY
        voices_before += totals[step] * emphasis
        for entry in range(offsets[step], offsets[step + 1]):
            term = np.uint32(terms[entry])
            heard = counts[entry] + coming[term]
            expected = recent * before[term] + prior * usual[term] + LEAST_EXPECTED
            found[0, entry], found[1, entry], found[2, entry] = heard, expected, surprise(heard, expected)
            before[term] += counts[entry] * emphasis
        for entry in following:
            coming[terms[entry]] = 0
    return found[0], found[1], found[2]


@kernel
def _look_up(bounds: Ints, wanted: Ints, offsets: Ints, terms: Ints, values: Floats, width: int) -> Floats:
    found, by_term = np.empty(len(wanted), np.float32), np.zeros(width, np.float32)
    for step in range(len(bounds) - 1):
        for entry in range(offsets[step], offsets[step + 1]):
            by_term[terms[entry]] = values[entry]
        for entry in range(bounds[step], bounds[step + 1]):
            found[entry] = by_term[wanted[entry]]
        for entry in range(offsets[step], offsets[step + 1]):
            by_term[terms[entry]] = 0
    return found
