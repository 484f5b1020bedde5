"""A frame's posts in some order, a page at a time."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any, get_args

import numpy as np

from offline.base.arrays import offsets_of
from offline.base.errors import StreamGridError
from offline.base.kernels import Floats, Ints
from stream_app.engine.answers.showing import Showing
from stream_app.engine.grid.columns import Columns
from stream_app.engine.summaries.frame import Frame, Pick
from stream_app.engine.summaries.vectors import Vectors, best_first, first_of_each, post_weights
from stream_app.protocol import PostList, PostOrder, Request

VARIED_POSTS = 1000
ALIKE = 0.5
"""Among so many of the heaviest, a post with this cosine to one before it waits for the others."""


def post_list(request: Request, frame: Frame, show: Showing, head: dict[str, Any]) -> PostList:
    if request.sort not in ("posts", *get_args(PostOrder)):
        raise StreamGridError(
            f"Posts are not sorted by {request.sort}; use {', '.join(get_args(PostOrder))}."
        )
    show = replace(show, frame=replace(frame, pictures=True)) if request.pictures else show
    page = slice(request.offset, request.offset + request.length + 1)
    if request.sort in ("earliest", "latest"):
        picks = _by_time(show.frame, page, backwards=request.sort == "latest", unfold=request.unfold)
    elif request.sort == "reposts":
        picks = _by_reposts(show.frame, page, unfold=request.unfold)
    else:
        picks = _by_weight(show.frame, page, unfold=request.unfold)
    if request.pictures:
        picks = [replace(pick, picture_key=_first_picture(pick)) for pick in picks]
    return PostList(
        **head,
        topic=frame.topic,
        posts_in_frame=frame.count,
        posts=show.posts(picks[: request.length], request.offset + 1),
        offset=request.offset,
        more=len(picks) > request.length,
    )


def heaviest(frame: Frame, length: int) -> list[Pick]:
    return _by_weight(frame, slice(0, length), unfold=False)


def _first_picture(pick: Pick) -> int:
    return int(pick.posts.picture_keys[pick.posts.picture_offsets[pick.post]])


def _by_weight(frame: Frame, page: slice, *, unfold: bool) -> list[Pick]:
    """Rank posts by W(m, F) within their topics."""
    posts = frame.posts
    weights = post_weights(posts, posts.topic, frame.model)
    order = best_first(weights)
    if not unfold:
        order = first_of_each(posts.copy_key, order)
        varied = islice(_varied(Vectors.of(posts.take(order[:VARIED_POSTS]), frame.model)), page.stop)
        order = np.concatenate([order[np.fromiter(varied, np.int64)], order[VARIED_POSTS:]])
    return [Pick(posts, post, float(weights[post])) for post in order[page].tolist()]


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


def _by_reposts(frame: Frame, page: slice, *, unfold: bool) -> list[Pick]:
    """Rank by the export's count. A text's earliest post has that of the frame's copies if it is more."""
    none = Columns.joined([])
    runs = chain([none], frame.parts(frame.start_us, frame.end_us))
    keys, reposts = map(
        np.concatenate, zip(*((run.copy_key.copy(), run.reposts.copy()) for run in runs), strict=True)
    )
    _, firsts, texts, copies = np.unique(keys, True, True, True)
    most = copies - 1
    np.maximum.at(most, texts, reposts)
    counts = reposts.clip(0)
    counts[firsts] = most
    among = np.arange(len(keys)) if unfold else np.sort(firsts)
    chosen = among[best_first(counts[among])][page]
    return _at(frame, chosen, counts[chosen])


def _by_time(frame: Frame, page: slice, *, backwards: bool, unfold: bool) -> list[Pick]:
    """A text stands where its first copy in this order does."""
    step = -1 if backwards else 1
    if unfold:
        ranks = np.array(range(frame.count)[::step][page], np.int64)
    else:
        keys: list[Ints] = []
        firsts, wanted = np.empty(0, np.int64), page.stop
        parts = frame.selection.parts(frame.start_us, frame.end_us)[::step]
        for at, (block, size) in enumerate(parts, 1):
            keys.append(frame.selection.posts(block, frame.start_us, frame.end_us).copy_key[::step].copy())
            if (wanted := wanted - size) <= 0 or at == len(parts):
                firsts = np.sort(np.unique(read := np.concatenate(keys), return_index=True)[1])
                if len(firsts) >= page.stop:
                    break
                wanted = len(read)
        ranks = frame.count - 1 - firsts[page] if backwards else firsts[page]
    return _at(frame, ranks, np.zeros(len(ranks)))


def _at(frame: Frame, ranks: Ints, scores: Floats | Ints) -> list[Pick]:
    """Pick the frame's posts with these ranks in time, reading only their blocks."""
    parts = frame.selection.parts(frame.start_us, frame.end_us)
    firsts = offsets_of(np.array([part.size for part in parts], np.int64))
    homes = np.searchsorted(firsts, ranks, "right") - 1
    picks: dict[int, Pick] = {}
    for home in np.unique(homes).tolist():
        own = np.flatnonzero(homes == home)
        posts = frame.selection.posts(parts[home].block, frame.start_us, frame.end_us).take(
            ranks[own] - firsts[home]
        )
        picks |= {at: Pick(posts, post, float(scores[at])) for post, at in enumerate(own.tolist())}
    return [picks[at] for at in range(len(ranks))]
