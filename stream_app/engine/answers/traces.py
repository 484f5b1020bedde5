"""The reply to `trace`."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from offline.base.errors import StreamGridError
from offline.base.kernels import Floats, Ints
from offline.base.times import HOUR_US, find_zone
from stream_app.engine.answers.showing import Showing
from stream_app.engine.bodies import Body
from stream_app.engine.grid.columns import Columns, Trait
from stream_app.engine.grid.scales import choose_scale
from stream_app.engine.keys import id_key
from stream_app.engine.search.folding import words_of
from stream_app.engine.search.query import And, Phrase
from stream_app.engine.selection import Selection
from stream_app.engine.summaries.frame import Frame, Pick
from stream_app.engine.summaries.vectors import Vectors, best_first, first_of_each
from stream_app.engine.tracing.claims import Claim
from stream_app.engine.tracing.denials import BESIDE
from stream_app.protocol import Request, Trace

LEAST_LIKENESS = 0.08
SAME_THING = 0.55
"""A post with this likeness tells the same thing, unless it goes against it."""
CHALLENGES = 5
SAME_CHALLENGE = 0.7
REPLY_US = 6 * HOUR_US
KEPT_POSTS = 20_000
READ_TEXTS = 500
MAX_INTERVALS = 5000


def trace(request: Request, frame: Frame, show: Showing, head: dict[str, Any]) -> Trace:
    frame = replace(frame, pictures=request.pictures)
    post, body, note = _find(frame, request.id)
    claim = Claim(post, body.text, frame.model)
    doubts = _likest(claim, frame.parts(frame.start_us, frame.end_us))
    first, times_us = _tellings(claim, frame, _against(claim, frame, doubts))
    replies = _replies(frame, post, body)
    doubts = Columns.joined([replies, doubts.where(~np.isin(doubts.copy_key, replies.copy_key))])
    _, texts, copies = np.unique(doubts.copy_key, return_inverse=True, return_counts=True)
    reposts, replying = np.maximum(doubts.reposts, copies[texts] - 1), np.arange(len(doubts)) < len(replies)
    found, scores = claim.challenges(doubts, reposts, replying, int(first.time_us[0]), frame.texts)
    picks = _different(doubts.take(found), scores, frame)

    scale = choose_scale(request.scale, int(times_us[-1] - times_us[0]) + 1, find_zone(request.tz))
    low, high = scale.covering(int(times_us[0]), int(times_us[-1]) + 1)
    if high - low > MAX_INTERVALS:
        raise StreamGridError(
            f"The post was told over {high - low:,} intervals of {scale}; use a coarser scale."
        )
    head["scale"] = str(scale)
    traced, earliest = (show.posts([Pick(own, 0, float(claim.likeness(own)[0]))])[0] for own in (post, first))
    return Trace(
        **head,
        post=traced,
        first=earliest,
        posts=len(times_us),
        edges_ms=(scale.edges_us(low, high) // 1000).tolist(),
        timeline=np.bincount(scale.intervals(times_us) - low).tolist(),
        challenges=show.posts(picks),
        note=note,
    )


def _find(frame: Frame, post_id: str | None) -> tuple[Columns, Body, str | None]:
    """Return the post with an id, as its own or its first version's, whatever the frame; its body; a note."""
    if not (post_id := (post_id or "").strip()):
        raise StreamGridError("Name the post to trace, by its id.")
    everything, found = Selection(frame.event.stored), []
    for time_us in frame.event.stored.times_of(id_key(post_id)).tolist():
        posts = everything.between(time_us, time_us + 1)
        own = posts.where(posts.id_key == id_key(post_id))
        posts = own if len(own) else posts
        bodies = enumerate(everything.bodies(posts))
        found += [
            (posts.slice(at, at + 1), body) for at, body in bodies if post_id in (body.id, body.version_of)
        ]
    if not found:
        raise StreamGridError(f"No post has the id {post_id[:80]!r}; take one from a summary's JSON or CSV.")
    return *found[0], f"{len(found)} posts have this id; this is the earliest." if len(found) > 1 else None


def _replies(frame: Frame, post: Columns, body: Body) -> Columns:
    """Return the posts with a word of denial that name the author in the time after the post."""
    if not (words := tuple(words_of(body.author or ""))):
        return Columns.joined([])
    asked, start_us = frame.stream.filter.query, int(post.time_us[0]) + 1
    naming = frame.selection.narrowed(query=Phrase(words) if asked is None else And((asked, Phrase(words))))
    posts = naming.between(max(start_us, frame.start_us), min(start_us + REPLY_US, frame.end_us))
    return posts.where(posts.denying & ~posts.has(Trait.REPOST))


def _likest(claim: Claim, runs: Iterable[Columns]) -> Columns:
    """Keep the posts with a word of denial that are at all like the claim; of too many, the likest."""
    kept = Columns.joined([])
    for run in runs:
        kept = Columns.joined([kept, run.where(run.denying & (claim.likeness(run) >= LEAST_LIKENESS))])
        if len(kept) > 2 * KEPT_POSTS:
            kept = kept.take(np.sort(best_first(claim.likeness(kept))[:KEPT_POSTS]))
    return kept


def _against(claim: Claim, frame: Frame, doubts: Columns) -> Ints:
    """Return the copy keys of the posts that have the claim's words only to deny it."""
    likeness = claim.likeness(doubts)
    alike = first_of_each(doubts.copy_key, best_first(likeness)[: np.count_nonzero(likeness >= SAME_THING)])
    posts = doubts.take(alike[:READ_TEXTS])
    return posts.copy_key[claim.strengths(frame.texts(posts)) >= BESIDE]


def _tellings(claim: Claim, frame: Frame, against: Ints) -> tuple[Columns, Ints]:
    """Return the earliest post that tells the claim, and the ascending times of all that do.

    A text tells it if any of its copies does, since a repost that was cut off may be liker than its original.
    """
    runs = frame.parts(frame.start_us, frame.end_us)
    alike = np.concatenate([against[:0], *(run.copy_key[claim.likeness(run) >= SAME_THING] for run in runs)])
    keys = np.union1d(np.setdiff1d(alike, against), claim.post.copy_key)
    first, times_us = None, []
    for run in frame.parts(frame.start_us, frame.end_us):
        if len(
            told := np.flatnonzero(keys.take(keys.searchsorted(run.copy_key), mode="clip") == run.copy_key)
        ):
            times_us.append(run.time_us[told])
            if first is None:  # of posts at one time, an original comes before its reposts
                first = run.take(told[np.lexsort((run.has(Trait.REPOST)[told], run.time_us[told]))[:1]])
    if first is None:
        raise StreamGridError("No post in this frame and filter tells the same thing; widen them.")
    return first, np.concatenate(times_us)


def _different(posts: Columns, scores: Floats, frame: Frame) -> list[Pick]:
    """Take the first few posts, passing over those that repeat one of them."""
    vectors = Vectors.of(posts, frame.model)
    picks: list[Pick] = []
    left = np.ones(len(posts), bool)
    while left.any() and len(picks) < CHALLENGES:
        picks.append(Pick(posts, post := int(left.argmax()), float(scores[post])))
        left &= vectors.cosines(post) < SAME_CHALLENGE
        left[post] = False
    return picks
