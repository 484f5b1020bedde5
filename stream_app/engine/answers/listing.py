"""A frame's posts in some order, a page at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, get_args

import numpy as np

from offline.base.errors import StreamGridError
from offline.base.kernels import Floats, Ints
from stream_app.engine.answers.showing import Showing
from stream_app.engine.summaries.frame import Frame
from stream_app.engine.summaries.merged import MergedVectors
from stream_app.engine.summaries.ranking import Scored, best, posts_at, runs_of
from stream_app.engine.summaries.repeats import Repeats
from stream_app.engine.summaries.vectors import Vectors
from stream_app.protocol import PostList, PostOrder, RankedPost, Request

VARIED_POSTS = 1000
ALIKE = 0.5
"""Among so many of the heaviest, a post with this cosine to one before it waits for the others."""
_ORDERS = get_args(PostOrder)


def post_list(request: Request, frame: Frame, show: Showing, head: dict[str, Any]) -> PostList:
    if request.sort != "posts" and request.sort not in _ORDERS:
        raise StreamGridError(f"Posts are not sorted by {request.sort}; use {', '.join(_ORDERS)}.")
    show = replace(show, frame=replace(frame, pictures=True)) if request.pictures else show
    page = slice(request.offset, request.offset + request.length + 1)
    if request.sort in ("earliest", "latest"):
        ranks = _by_time(show.frame, page, backwards=request.sort == "latest", unfold=request.unfold)
        scores = []
    else:
        order = _by_reposts if request.sort == "reposts" else _by_weight
        scored = order(show.frame, page, unfold=request.unfold)
        ranks, scores = scored.rank.tolist(), scored.score.tolist()
    return PostList(
        **head,
        topic=frame.topic,
        posts_in_frame=frame.count,
        posts=_shown(show, ranks[: request.length], scores, request.offset + 1),
        offset=request.offset,
        more=len(ranks) > request.length,
    )


def heaviest(show: Showing) -> RankedPost | None:
    scored = _by_weight(show.frame, slice(0, 1), unfold=True)
    return next(iter(_shown(show, scored.rank.tolist(), scored.score.tolist(), 1)), None)


def _shown(show: Showing, ranks: Sequence[int], scores: list[float], first_rank: int) -> list[RankedPost]:
    """Show the frame's posts with these ranks in time. In a list of pictures, each has its first."""
    frame = show.frame
    places = frame.selection.places(ranks, frame.start_us, frame.end_us)
    posts = show.places(places, first_rank)
    for post, score in zip(posts, scores, strict=False):
        post.score = round(score, 4)
    if frame.pictures:
        for post, (block, row) in zip(posts, places, strict=True):
            post.picture, post.digest = next(
                iter(frame.event.stored.bodies(block).one(row).pictures().values())
            )
    return posts


def _by_weight(frame: Frame, page: slice, *, unfold: bool) -> Scored:
    """Rank posts by W(m, F) within their topics."""
    merged = MergedVectors(frame.model)
    for _, run in runs_of(frame):
        merged.add(run, run.topic)
    batches = (Scored.of(rank, run, merged.weights(run, run.topic)) for rank, run in runs_of(frame))
    if unfold or page.start >= VARIED_POSTS:
        return best(batches, page.stop, fold=not unfold).take(page)
    found = best(batches, max(page.stop, VARIED_POSTS), fold=True)
    varied = _varied(Vectors.of(posts_at(frame, found.rank[:VARIED_POSTS]), frame.model))
    order = np.array([*islice(varied, page.stop), *range(VARIED_POSTS, len(found.rank))], np.int64)
    return found.take(order[page])


def _varied(vectors: Vectors) -> Iterator[int]:
    terms, local = np.unique(vectors.terms, return_inverse=True)
    vectors = replace(vectors, terms=local, width=len(terms))
    likeness: Floats = np.zeros(len(vectors.offsets) - 1)
    waiting = []
    for post in range(len(likeness)):
        if likeness[post] < ALIKE:
            yield post
            likeness = np.maximum(likeness, vectors.cosines(post))
        else:
            waiting.append(post)
    yield from waiting


def _by_reposts(frame: Frame, page: slice, *, unfold: bool) -> Scored:
    return best(Repeats(frame).by_reposts(frame, unfold=unfold), page.stop).take(page)


def _by_time(frame: Frame, page: slice, *, backwards: bool, unfold: bool) -> Sequence[int]:
    """Return a page's ranks in time. A text stands where its first copy in this order does."""
    step = -1 if backwards else 1
    if unfold:
        return range(frame.count)[::step][page]
    keys: list[Ints] = []
    firsts, wanted = np.empty(0, np.int64), page.stop
    left = frame.count
    for brief in frame.selection.briefs(frame.start_us, frame.end_us, backwards=backwards):
        keys.append(brief.copy_key[::step].copy())
        wanted, left = wanted - len(brief.copy_key), left - len(brief.copy_key)
        if wanted <= 0 or not left:
            firsts = np.sort(np.unique(read := np.concatenate(keys), return_index=True)[1])
            if len(firsts) >= page.stop:
                break
            wanted = len(read)
    return list((frame.count - 1 - firsts[page] if backwards else firsts[page]).tolist())
