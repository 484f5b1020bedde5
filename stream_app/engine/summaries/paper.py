"""The paper's greedy selection.

Candidates are the heaviest post of each topic that is active in the frame F. The next post is the best by

    a · importance − (1 − a) · redundancy,   a = 1/2,

with importance = significance(topic, F) · W(m, F), scaled to [0, 1], and redundancy the mean cosine to
the posts taken so far. Then come the active topics' other posts, and last all that are left.
"""

from collections.abc import Iterator
from itertools import groupby, islice
from operator import itemgetter

import numpy as np

from offline.base.kernels import Floats
from stream_app.engine.grid.bursts import PUBLISHED
from stream_app.engine.grid.cells import Bursts
from stream_app.engine.grid.columns import Columns
from stream_app.engine.summaries.frame import BurstSpan, Frame, Pick
from stream_app.engine.summaries.merged import MergedVectors
from stream_app.engine.summaries.ranking import Scored, posts_at, ranked, runs_of
from stream_app.engine.summaries.vectors import Vectors

IMPORTANCE_SHARE = 0.5
ROUND_POSTS = 2000
"""Candidates compete in rounds of this many, most important first, which bounds the cost of a pick."""
HEAVIEST, ACTIVE, ASSIGNED, UNASSIGNED = range(4)
"""The tiers of posts, in their order."""


def paper(frame: Frame, length: int) -> Iterator[Pick]:
    grid = frame.grid(PUBLISHED)
    cells, bursts = grid.cells(*frame.intervals), grid.bursts(*frame.intervals)
    significance = np.zeros(frame.model.topic_count + 1)  # the last stands for the unassigned
    np.maximum.at(significance, cells.topic, cells.significance())

    taken = Columns.joined([])
    for tier, candidates, importance in _rounds(frame, _Importance(frame, significance), length):
        pool, order = Columns.joined([taken, candidates]), list(range(len(taken)))
        for post, score in _greedy(Vectors.of(pool, frame.model), importance):
            order.append(post)
            yield Pick(pool, post, score, _burst_of(frame, bursts, pool, post) if tier <= ACTIVE else None)
        taken = pool.take(np.array(order))


class _Importance:
    """That of an inactive topic's posts is their weight, on a scale of its own."""

    def __init__(self, frame: Frame, significance: Floats) -> None:
        self._frame, self._merged, self._active = frame, MergedVectors(frame.model), significance > 0
        for _, run in runs_of(frame):
            self._merged.add(run, run.topic)
        heaviest = np.zeros(len(significance))
        for _, run in runs_of(frame):
            np.maximum.at(heaviest, run.topic, self._merged.weights(run, run.topic))
        self._factors = np.where(self._active, significance, 1)
        highest = self._factors * heaviest
        tops = (max(highest[among].max(initial=0), 1e-12) for among in (self._active, ~self._active))
        self._scales = np.where(self._active, *tops)
        self._highest = highest / self._scales

    def batches(self) -> Iterator[Scored]:
        tiers = np.where(self._active, ACTIVE, ASSIGNED).astype(np.uint8)
        tiers[-1] = UNASSIGNED
        unmet = self._active.copy()
        for rank, run in runs_of(self._frame):
            topics, own = run.topic, tiers[run.topic]
            importance = self._factors[topics] * self._merged.weights(run, topics) / self._scales[topics]
            tops = np.flatnonzero(unmet[topics] & (importance == self._highest[topics]))
            met, firsts = np.unique(topics[tops], return_index=True)
            own[tops[firsts]], unmet[met] = HEAVIEST, False
            yield Scored.of(rank, run, importance, own)


def _rounds(frame: Frame, importance: _Importance, length: int) -> Iterator[tuple[int, Columns, Floats]]:
    """Yield each round's tier, and its candidates with their importance. Each text comes once."""
    rows = (
        row
        for scored in ranked(importance.batches, length + ROUND_POSTS + 1, fold=True)
        for row in zip(scored.tier.tolist(), scored.rank.tolist(), scored.score.tolist(), strict=True)
    )
    for tier, own in groupby(rows, itemgetter(0)):
        while candidates := list(islice(own, ROUND_POSTS)):
            _, ranks, scores = map(np.array, zip(*candidates, strict=True))
            yield tier, posts_at(frame, ranks), scores


def _greedy(pool: Vectors, importance: Floats) -> Iterator[tuple[int, float]]:
    """Take all the candidates one by one. They stand last in the pool, after the posts taken before."""
    size = len(pool.offsets) - 1
    before = size - len(importance)
    gain = np.append(np.full(before, -np.inf), IMPORTANCE_SHARE * importance)
    cosines = sum((pool.cosines(earlier) for earlier in range(before)), np.zeros(size))
    for taken in range(before, size):
        scores = gain - (1 - IMPORTANCE_SHARE) * cosines / max(taken, 1)
        best = int(scores.argmax())
        yield best, float(scores[best])
        gain[best] = -np.inf
        cosines += pool.cosines(best)


def _burst_of(frame: Frame, bursts: Bursts, posts: Columns, post: int) -> BurstSpan:
    """Return the burst of the post's topic that holds it, or else the topic's largest in the frame."""
    topic, interval = int(posts.topic[post]), frame.scale.interval(int(posts.time_us[post]))
    own = bursts.take(bursts.topic == topic)
    at = np.where((own.start <= interval) & (interval < own.end), np.inf, own.posts).argmax()
    start_us, end_us = frame.scale.start_us(own.start[at]), frame.scale.start_us(own.end[at])
    return BurstSpan(start_us, end_us, int(own.posts[at]), topic)
