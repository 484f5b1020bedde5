"""The terms that name a burst."""

import numpy as np

from offline.base.kernels import Floats
from offline.model.model import Model
from stream_app.engine.selection import Selection
from stream_app.engine.summaries.frame import BurstSpan

TERMS = 5
COPY_WEIGHT = 0.1
PRIOR_POSTS = 100
"""The event's overall term frequencies count as this many posts before the burst."""


def rising_terms(burst: BurstSpan, stream: Selection, model: Model) -> list[int]:
    """Rank terms by c·ln(c/e) − (c − e): count c in the burst, e at their share of the posts before it."""
    inside = stream if burst.topic is None else stream.narrowed(topic=burst.topic)
    counts, size = _folded_counts(inside, burst.start_us, burst.end_us, model)
    before_us = burst.start_us - 3 * (burst.end_us - burst.start_us)
    counts_before, size_before = _folded_counts(stream, before_us, burst.start_us, model)
    terms = np.flatnonzero(counts)
    share = (counts_before[terms] + PRIOR_POSTS * np.exp(-model.idf[terms])) / (size_before + PRIOR_POSTS)
    count, expected = counts[terms], share * size
    rise = np.where(count > expected, count * np.log(count / expected) - (count - expected), 0)
    best = np.lexsort((-count, -rise))[:TERMS]
    return [int(term) for term in terms[best]]


def _folded_counts(posts: Selection, start_us: int, end_us: int, model: Model) -> tuple[Floats, float]:
    """Count terms and posts a block at a time. A text's first post counts in full."""
    briefs = posts.briefs(start_us, end_us)
    keys = np.concatenate([np.empty(0, np.uint64), *(brief.copy_key.copy() for brief in briefs)])
    weights, counts, done = np.full(len(keys), COPY_WEIGHT), np.zeros(model.term_space), 0
    weights[np.unique(keys, return_index=True)[1]] = 1
    for run in posts.runs(start_us, end_us):
        np.add.at(counts, run.terms, np.repeat(weights[done : done + len(run)], run.term_count))
        done += len(run)
    return counts, weights.sum()
