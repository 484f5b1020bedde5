"""Ranking all the posts of a frame, with only a block and the best so far in memory.

A post is named by its rank: its place among the frame's posts in time, which also breaks ties.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from offline.base.kernels import Floats, Ints, Mask
from stream_app.engine.grid.columns import Columns
from stream_app.engine.summaries.frame import Frame, Pick
from stream_app.engine.summaries.vectors import first_of_each

HELD_POSTS = 1 << 17
"""A frame of at most so many posts is read once, however often it is gone through."""
GROWTH = 8
"""A ranking that has run out is made again, so many times as long."""
_TIERS = 256


class Scored(NamedTuple):
    """Some posts of a frame. A lower tier comes first, then a higher score, then a lower rank."""

    rank: Ints
    score: Floats
    copy_key: Ints
    tier: Ints

    @classmethod
    def of(cls, first_rank: int, posts: Columns, scores: Floats | Ints, tiers: Ints | None = None) -> Self:
        tiers = np.zeros(len(posts), np.uint8) if tiers is None else tiers
        return cls(first_rank + np.arange(len(posts)), scores.astype(np.float64), posts.copy_key, tiers)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        none = np.empty(0, np.int64), np.empty(0), np.empty(0, np.uint64), np.empty(0, np.uint8)
        return cls(*map(np.concatenate, zip(none, *parts, strict=True)))

    def take(self, which: Ints | Mask | slice) -> Self:
        return type(self)(self.rank[which], self.score[which], self.copy_key[which], self.tier[which])


def size_of(frame: Frame) -> int:
    return frame.count if frame.held is None else len(frame.held)


def runs_of(frame: Frame) -> Iterator[tuple[int, Columns]]:
    """Yield the frame's posts in runs, each after the rank of its first."""
    rank = 0
    for run in [frame.posts] if _is_held(frame) else frame.parts(frame.start_us, frame.end_us):
        frame.stream.check()
        yield rank, run
        rank += len(run)


def posts_at(frame: Frame, ranks: Ints) -> Columns:
    """Return the posts with some ranks, in that order. Of a large frame only their blocks are read."""
    if _is_held(frame):
        return frame.posts.take(ranks)
    order = np.argsort(ranks)
    ascending, runs, first = ranks[order], [], 0
    for block, size in frame.selection.parts(frame.start_us, frame.end_us):
        low, high = ascending.searchsorted((first, first + size))
        if low < high:
            runs.append(
                frame.selection.posts(block, frame.start_us, frame.end_us).take(ascending[low:high] - first)
            )
        first += size
    return Columns.joined(runs).take(np.argsort(order))


def picks_of(frame: Frame, scored: Scored) -> list[Pick]:
    posts = posts_at(frame, scored.rank)
    return [Pick(posts, post, score) for post, score in enumerate(scored.score.tolist())]


def best(batches: Iterable[Scored], count: int, *, fold: bool = False) -> Scored:
    """Return the first so many posts, in order; with `fold`, only the first of each text counts."""
    return _leaders(batches, count, fold).take(slice(count))


def best_of_tiers(batches: Iterable[Scored], count: int) -> Scored:
    """Return the first so many posts of each tier, in order."""
    return _leaders(batches, count, fold=False)


def ranked(batches: Callable[[], Iterable[Scored]], count: int, *, fold: bool = False) -> Iterator[Scored]:
    """Yield all the posts in order: first so many, and then ever more, each time from new batches."""
    given = 0
    while True:
        found = best(batches(), count, fold=fold)
        yield found.take(slice(given, None))
        if len(found.rank) < count:
            return
        given, count = count, GROWTH * count


def _leaders(batches: Iterable[Scored], count: int, fold: bool) -> Scored:
    """A tier that has `count` posts lets in only those that come before the last of them."""
    kept, waiting = list[Scored](), 0
    last_scores, last_ranks = np.full(_TIERS, -np.inf), np.zeros(_TIERS, np.int64)
    for batch in batches:
        batch = batch.take(np.flatnonzero(batch.score >= last_scores[batch.tier]))
        kept.append(
            batch.take((batch.score > last_scores[batch.tier]) | (batch.rank < last_ranks[batch.tier]))
        )
        if (waiting := waiting + len(kept[-1].rank)) > count:
            posts, lasts = _cut(Scored.joined(kept), count, fold)
            last_scores[lasts.tier], last_ranks[lasts.tier] = lasts.score, lasts.rank
            kept, waiting = [posts], 0
    return _cut(Scored.joined(kept), count, fold)[0]


def _cut(posts: Scored, count: int, fold: bool) -> tuple[Scored, Scored]:
    """Return each tier's first posts, in order, and the last of each tier that is full."""
    order: Ints = np.lexsort((posts.rank, -posts.score, posts.tier))
    order = first_of_each(posts.copy_key, order) if fold else order
    tiers = posts.tier[order]
    places = np.arange(len(order)) - tiers.searchsorted(tiers)
    return posts.take(order[places < count]), posts.take(order[places == count - 1])


def _is_held(frame: Frame) -> bool:
    return frame.held is not None or frame.count <= HELD_POSTS
