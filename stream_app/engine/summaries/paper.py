"""The paper's greedy selection.

Candidates are the heaviest post of each topic that is active in the frame F. The next post is the best by

    a · importance − (1 − a) · redundancy,   a = 1/2,

with importance = significance(topic, F) · W(m, F), scaled to [0, 1], and redundancy the mean cosine to
the posts taken so far. Then come the active topics' other posts, and last all that are left.
"""

from collections.abc import Iterator

import numpy as np

from offline.base.kernels import Floats, Ints
from stream_app.engine.grid.bursts import PUBLISHED
from stream_app.engine.grid.cells import Bursts
from stream_app.engine.summaries.frame import BurstSpan, Frame, Pick
from stream_app.engine.summaries.vectors import Vectors, best_first, first_of_each, post_weights

IMPORTANCE_SHARE = 0.5
ROUND_POSTS = 2000
"""Candidates compete in rounds of this many, most important first, which bounds the cost of a pick."""


def paper(frame: Frame, length: int) -> Iterator[Pick]:
    posts = frame.posts
    grid = frame.grid(PUBLISHED)
    cells, bursts = grid.cells(*frame.intervals), grid.bursts(*frame.intervals)
    significance = np.zeros(frame.model.topic_count + 1)  # the last stands for the unassigned
    np.maximum.at(significance, cells.topic, cells.significance())

    weights = post_weights(posts, posts.topic, frame.model)
    active = significance[posts.topic] > 0
    importance = np.where(active, significance[posts.topic] * weights, weights)
    for among in (active, ~active):
        importance[among] /= max(importance[among].max(initial=0), 1e-12)

    tier = np.where(active, 1, np.where(posts.topic >= 0, 2, 3))
    order = best_first(importance)
    tier[first_of_each(posts.topic, order[active[order]])] = 0
    order = first_of_each(posts.copy_key, order[np.argsort(tier[order], kind="stable")])
    taken: list[int] = []
    for level in range(4):
        candidates = order[tier[order] == level]
        for low in range(0, len(candidates), ROUND_POSTS):
            for post, score in _greedy(frame, candidates[low : low + ROUND_POSTS], importance, taken):
                yield Pick(posts, post, score, _burst_of(frame, bursts, post) if active[post] else None)


def _greedy(
    frame: Frame, candidates: Ints, importance: Floats, taken: list[int]
) -> Iterator[tuple[int, float]]:
    """Take all the candidates one by one, appending them to `taken`."""
    pool = np.concatenate([np.array(taken, np.int64), candidates])
    vectors = Vectors.of(frame.posts.take(pool), frame.model)
    gain = IMPORTANCE_SHARE * importance[pool]
    gain[: len(taken)] = -np.inf
    cosines = sum((vectors.cosines(earlier) for earlier in range(len(taken))), np.zeros(len(pool)))
    for _ in candidates:
        scores = gain - (1 - IMPORTANCE_SHARE) * cosines / max(len(taken), 1)
        best = int(scores.argmax())
        taken.append(int(pool[best]))
        yield taken[-1], float(scores[best])
        gain[best] = -np.inf
        cosines += vectors.cosines(best)


def _burst_of(frame: Frame, bursts: Bursts, post: int) -> BurstSpan:
    """Return the burst of the post's topic that holds it, or else the topic's largest in the frame."""
    topic, interval = int(frame.posts.topic[post]), frame.scale.interval(int(frame.posts.time_us[post]))
    own = bursts.take(bursts.topic == topic)
    at = np.where((own.start <= interval) & (interval < own.end), np.inf, own.posts).argmax()
    start_us, end_us = frame.scale.start_us(own.start[at]), frame.scale.start_us(own.end[at])
    return BurstSpan(start_us, end_us, int(own.posts[at]), topic)
