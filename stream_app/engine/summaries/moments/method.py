"""`moments` on a frame: its picks, each with the moment that it tells; and its moments, each with a post."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np

from offline.base.kernels import Floats
from offline.base.times import MINUTE_US, SECOND_US
from stream_app.engine.grid.columns import Columns
from stream_app.engine.grid.stored_cells import DIGEST
from stream_app.engine.summaries.digest import Digest, join_digests
from stream_app.engine.summaries.frame import BurstSpan, Frame, Pick
from stream_app.engine.summaries.moments.about import EMPHASIS, Subject
from stream_app.engine.summaries.moments.finding import (
    Moment,
    moments_told,
    sharpen,
    whole_seconds,
)
from stream_app.engine.summaries.moments.groups import best_of_each, groups_of
from stream_app.engine.summaries.moments.outline import BACKGROUND_POSTS, outline
from stream_app.engine.summaries.moments.picking import pick_posts
from stream_app.engine.summaries.moments.scoring import Scorer
from stream_app.engine.summaries.moments.shortlist import CANDIDATES
from stream_app.engine.summaries.moments.story import REPEAT_JACCARD, Story, Untold
from stream_app.engine.summaries.moments.surges import FEWEST_POSTS
from stream_app.engine.summaries.moments.weights import Stems, shipped, stems_of

CANDIDATES_A_PICK, WIDEST = 4, 8000
READABLE_POSTS = 262_144
"""A frame that needs more candidates than its digest has is read whole, if it is no larger than this."""
COUNTABLE_POSTS = 60_000
"""A moment among more posts than this is timed and counted from the digests alone."""
TOPIC_FOCUS, PICTURE_POPULARITY = 1.5, 0.5


def moments(frame: Frame, length: int) -> Iterator[Pick]:
    whole = None if frame.pictures else _story(frame, frame.digest)
    earlier: list[set[int]] = []
    for scorer in _scorers(frame, whole, length):
        story = scorer.story
        lead = story.opens_event and not (frame.pictures or frame.about or frame.topic is not None)
        posts, found, taken = story.candidates.posts, (whole or story).moments, []
        told = story.moment if found is story.moments else moments_told(posts, found)[0]
        burst_of = cache(partial(_burst, frame))
        for at, score in pick_posts(scorer, frame.texts, lead=lead):
            terms = _term_set(posts, at)
            if all(len(terms & other) < REPEAT_JACCARD * len(terms | other) for other in earlier):
                taken.append(terms)
                burst = (
                    _if_timely(burst_of(found[told[at]]), int(posts.time_us[at])) if told[at] >= 0 else None
                )
                place = (frame.posts, frame.posts.place_of(posts, at)) if frame.pictures else (posts, at)
                yield Pick(*place, score, burst)
        earlier += taken


def best_tellings(frame: Frame, most: int) -> list[Pick]:
    """Return the best post of each of the strongest moments of a frame that has posts."""
    story = _story(frame, frame.digest)
    scores, picks = Scorer(story, shipped())(Untold(story)), list[Pick]()
    sample = story.sample.texts
    for moment in story.moments:
        if len(picks) < most and (burst := _burst(frame, moment)):
            for posts, merits in ((story.candidates.posts, scores), (sample.posts, np.log(sample.reports))):
                at = posts.holders(moment.terms[0])
                at = at[(burst.start_us <= posts.time_us[at]) & (posts.time_us[at] < burst.end_us)]
                if len(at):
                    told = sum(np.isin(at, posts.holders(term)) for term in moment.terms)
                    picks.append(
                        Pick(posts, int(at[np.argmax(merits[at] + told / 2)]), moment.strength, burst)
                    )
                    break
    return picks


def _burst(frame: Frame, moment: Moment) -> BurstSpan | None:
    start_us, end_us = whole_seconds(moment.start_us, moment.end_us)
    if moment.among <= COUNTABLE_POSTS:
        start_us -= (end_us - start_us) // 4 // SECOND_US * SECOND_US  # it may begin in the step before
        moment = sharpen(moment, frame.parts(max(start_us, frame.start_us), min(end_us, frame.end_us)))
        start_us, end_us = moment.start_us, moment.end_us
    span = max(start_us, frame.start_us), min(end_us, frame.end_us)
    return BurstSpan(*span, moment.posts, frame.topic, moment.terms) if moment.posts >= FEWEST_POSTS else None


def _if_timely(burst: BurstSpan | None, time_us: int) -> BurstSpan | None:
    """A burst explains a post from its own time, or from the instant before it."""
    margin_us = 0 if burst is None else min((burst.end_us - burst.start_us) // 2, MINUTE_US)
    return burst if burst and burst.start_us - margin_us <= time_us < burst.end_us + margin_us else None


def _term_set(posts: Columns, post: int) -> set[int]:
    """A post without terms is like its copies alone."""
    terms = posts.terms[posts.term_offsets[post] : posts.term_offsets[post + 1]]
    return set(terms.tolist()) or {-1 - int(posts.copy_key[post])}


def _story(frame: Frame, digest: Digest, size: int = CANDIDATES, stems: Stems | None = None) -> Story:
    seen = outline(digest, frame.before(BACKGROUND_POSTS), frame.model, size)
    return Story(seen, stems or stems_of(frame.model, shipped()))


def _scorers(frame: Frame, whole: Story | None, length: int) -> Iterator[Scorer]:
    """Yield the frame's story, leaning to what was asked for; then with ever more candidates."""
    model, subject = frame.model, None
    posts = _by_picture(frame.posts) if frame.pictures else None
    if frame.about:
        runs = frame.parts(frame.start_us, frame.end_us) if posts is None else [posts]
        subject = Subject(frame.about, runs, model, stems_of(model, shipped()))
        if not len(posts := subject.posts):
            return
    size = max(CANDIDATES, CANDIDATES_A_PICK * length)
    while True:
        if whole and posts is None and size == CANDIDATES:
            story = whole
        elif posts is None and frame.count > READABLE_POSTS:
            story = _story(frame, join_digests(frame.cells(DIGEST), model), size)
        else:
            digest = join_digests([frame.posts if posts is None else posts], model)
            story = _story(frame, digest, size, subject.stems if subject else None)
        leaning = subject.leaning(story.candidates.posts) if subject else np.zeros(len(story.candidates))
        if frame.topic is not None:
            leaning += TOPIC_FOCUS * np.log(story.centrality.clip(0.01, None))
        if frame.pictures:
            leaning += PICTURE_POPULARITY * np.log(_carriers(frame.posts, story.candidates.posts))
        yield Scorer(story, shipped(), leaning, EMPHASIS if subject else {})
        if len(story.candidates) < size or size >= WIDEST:
            return
        size = min(4 * size, WIDEST)


def _by_picture(posts: Columns) -> Columns:
    """One caption may come with different pictures, and those are no copies."""
    return replace(posts, copy_key=posts.copy_key + posts.picture_keys[posts.picture_offsets[:-1]])


def _carriers(posts: Columns, candidates: Columns) -> Floats:
    """Return for each candidate the posts and reposts, in all, of its first picture."""
    keys, pictures = np.unique(posts.picture_keys, return_inverse=True)
    reposts = np.repeat(np.maximum(posts.reposts, 0), posts.picture_count).astype(np.float64)
    texts = groups_of(posts.picture_keys + np.repeat(posts.copy_key, posts.picture_count))
    counted = best_of_each(texts, reposts)  # a repost repeats its original's count
    totals: Floats = np.bincount(pictures) + np.bincount(pictures[counted], reposts[counted], len(keys)) * 1.0
    return totals[keys.searchsorted(candidates.picture_keys[candidates.picture_offsets[:-1]])]
