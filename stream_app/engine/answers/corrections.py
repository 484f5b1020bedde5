"""A summary that has a claim also has its widely told correction, if the frame holds one."""

from dataclasses import replace

import numpy as np

from offline.base.kernels import Ints
from stream_app.engine.answers.showing import picked
from stream_app.engine.grid.columns import Columns
from stream_app.engine.summaries.frame import Frame, Pick
from stream_app.engine.summaries.vectors import best_first
from stream_app.engine.tracing.claims import Claim, plain_likeness, shared_terms

WIDELY_REPOSTS, LEAST_REPORT = 10, 0.4
LEAST_LIKENESS = 0.22
READ_POSTS = 12


def with_corrections(frame: Frame, picks: list[Pick], length: int) -> list[Pick]:
    """Put each correction right after its pick, for the last of the others; or in its place if it is last."""
    pool, reposts = _widely_told_denials(frame)
    if not len(pool):
        return picks
    chosen, posts = list(picks), picked(picks)
    for at, pick in enumerate(picks):
        place = next((rank for rank, other in enumerate(chosen[:length]) if other is pick), None)
        post = posts.slice(at, at + 1)
        near = np.flatnonzero((pool.time_us > post.time_us[0]) & (shared_terms(pool, post, frame.model) >= 2))
        if place is None or not len(near):
            continue
        likeness = plain_likeness(pool, post, frame.model)[near]
        near = near[best_first(likeness)[: min(READ_POSTS, np.count_nonzero(likeness >= LEAST_LIKENESS))]]
        if not len(near):
            continue
        claim = Claim(post, frame.texts(post)[0], frame.model, kin=False)
        clear = np.array([claim.denial_by(text) for text in frame.texts(pool.take(near))])
        if clear.any():
            shown = {
                int(other.posts.copy_key[other.post]): rank for rank, other in enumerate(chosen[:length])
            }
            keys = pool.copy_key[near[clear > 0]].tolist()
            if (held := next((shown[key] for key in keys if key in shown), None)) is not None:
                chosen[held] = replace(chosen[held], challenges=pick)
            else:
                best = int(near[np.argmax(clear * np.log(reposts[near]))])
                chosen.insert(min(place + 1, length - 1), Pick(pool, best, pick.score, challenges=pick))
    return chosen[:length]


def _widely_told_denials(frame: Frame) -> tuple[Columns, Ints]:
    """Return those of the frame's candidates that are much reposted reports with a word of denial."""
    texts = frame.digest.candidates
    wide = texts.posts.denying & (texts.reports >= LEAST_REPORT) & (texts.reposts >= WIDELY_REPOSTS)
    return texts.posts.where(wide), texts.reposts[wide]
