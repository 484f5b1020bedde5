"""The terms that name a burst."""

import numpy as np

from offline.base.kernels import Floats, Ints
from offline.model.model import Model
from stream_app.engine.grid.columns import Columns
from stream_app.engine.selection import Selection
from stream_app.engine.summaries.frame import BurstSpan

TERMS = 5
COPY_WEIGHT = 0.1
PRIOR_POSTS = 100
"""The event's overall term frequencies count as this many posts before the burst."""


def rising_terms(burst: BurstSpan, stream: Selection, model: Model) -> list[int]:
    """Rank terms by c·ln(c/e) − (c − e): count c in the burst, e at their share of the posts before it."""
    inside = stream.between(burst.start_us, burst.end_us)
    if burst.topic is not None:
        inside = inside.where(inside.topic == burst.topic)
    before = stream.between(burst.start_us - 3 * (burst.end_us - burst.start_us), burst.start_us)
    counts, size = _folded_counts(inside, model)
    counts_before, size_before = _folded_counts(before, model)
    terms = np.flatnonzero(counts)
    share = (counts_before[terms] + PRIOR_POSTS * np.exp(-model.idf[terms])) / (size_before + PRIOR_POSTS)
    count, expected = counts[terms], share * size
    rise = np.where(count > expected, count * np.log(count / expected) - (count - expected), 0)
    best = np.lexsort((-count, -rise))[:TERMS]
    return [int(term) for term in terms[best]]


def _folded_counts(posts: Columns, model: Model) -> tuple[Floats | Ints, float]:
    weights = np.full(len(posts), COPY_WEIGHT)
    weights[np.unique(posts.copy_key, return_index=True)[1]] = 1
    return np.bincount(posts.terms, np.repeat(weights, posts.term_count), model.term_space), weights.sum()
