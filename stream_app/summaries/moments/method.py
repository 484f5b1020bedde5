"""The steps of `moments` in order, and the burst that explains each pick."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from offline.compiled import Floats, Ints, Mask
from offline.model import Model
from stream_app.grid.cells import Bursts
from stream_app.grid.columns import Columns
from stream_app.summaries.frame import BurstSpan, Frame, Pick
from stream_app.summaries.moments.choice import Candidates, choose
from stream_app.summaries.moments.form import campaigning, merits
from stream_app.summaries.moments.groups import best_of_each, groups_of
from stream_app.summaries.moments.surprise import steps_of, surprise, usual_shares
from stream_app.summaries.moments.voices import find_tellings
from stream_app.summaries.moments.weights import Weights
from stream_app.summaries.rising import TERMS
from stream_app.summaries.vectors import best_first

LEAD_IN_INTERVALS = 16
"""The posts of so many intervals before the frame show what was being said already."""
SHORTLIST = 300
LATER_ROUND = 2000
PICTURE_POPULARITY = 0.25
RISEN = 0.5
"""The least worth of a term that is named as rising."""
BURSTING = 8.0
"""The least worth of a term that makes a burst where no topic has one."""

_DEFAULT = Weights()


@dataclass(frozen=True, slots=True)
class _Heard:
    """The distinct texts of a frame and its lead-in. The last four arrays run beside `posts`."""

    posts: Columns
    candidates: Candidates
    step_starts: Ints
    places: Ints
    """The index among the frame's posts, or -1 for a text that may not be picked."""
    scores: Floats
    top_terms: Ints
    spam: Mask


def moments(frame: Frame, length: int, weights: Weights = _DEFAULT) -> Iterator[Pick]:
    heard = _listen(frame, weights)
    grid = frame.event.at(frame.scale)
    bursts = grid.bursts(*frame.intervals)
    bursts = bursts.take(bursts.topic != grid.volume_row)
    inside = heard.posts.term_offsets[np.searchsorted(heard.posts.time_us, frame.start_us)]
    anything_burst = len(bursts) > 0 or heard.candidates.worths[inside:].max(initial=0) >= BURSTING
    for at, score in choose(heard.candidates, _rounds(heard, length), weights):
        yield Pick(
            int(heard.places[at]), score, _burst_of(frame, heard, bursts, at) if anything_burst else None
        )


def _listen(frame: Frame, weights: Weights) -> _Heard:
    lead_in_us = frame.start_us - LEAD_IN_INTERVALS * frame.scale.step_us
    stream = frame.event.posts.between(lead_in_us, frame.end_us)
    places = _places(stream, frame)
    intervals = frame.scale.intervals(stream.time_us)
    kinds = (places >= 0).astype(np.int64)
    if frame.pictures:  # one caption may come with different pictures
        pictures = frame.posts.picture_keys[frame.posts.picture_offsets[:-1]].view(np.int64)
        kinds[places >= 0] = pictures
    tellings = find_tellings(stream, kinds, intervals, weights)
    posts, places = stream.take(tellings.posts), places[tellings.posts]

    event_shares, boosts = _term_tables(frame.model, weights.name)
    shares = usual_shares(posts.term_offsets, posts.terms, tellings.voices, event_shares)
    starts = steps_of(intervals[tellings.posts], tellings.voices)
    worths, sums, top_terms = surprise(
        posts.term_offsets, posts.terms, tellings.voices, starts, shares, boosts, weights.saturation
    )
    merit = merits(posts, tellings.reposts, tellings.stamped, shares, weights)
    if frame.pictures:
        merit[places >= 0] *= _carriers(frame.posts)[places[places >= 0]] ** PICTURE_POPULARITY
    steps = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    scores = (weights.base + sums) * merit
    standings = scores * (1 + tellings.reposts) ** weights.original
    candidates = Candidates(posts.term_offsets, posts.terms, worths, steps, merit, standings)
    spam = campaigning(posts, tellings.stamped, tellings.reposts, weights)
    return _Heard(posts, candidates, starts, places, standings, top_terms, spam)


@lru_cache(maxsize=4)
def _term_tables(model: Model, name_boost: float) -> tuple[Floats, Floats]:
    """Return each term's share of the event's posts, and the factor on its surprise."""
    return np.exp(-model.idf), np.where(model.names, np.float32(name_boost), np.float32(1))


def _places(stream: Columns, frame: Frame) -> Ints:
    places = np.full(len(stream), -1)
    allowed = stream.time_us >= frame.start_us
    if frame.topic is not None:
        allowed &= stream.topic == frame.topic
    if frame.pictures:
        allowed &= stream.picture_count > 0
    places[allowed] = np.arange(len(frame.posts))
    return places


def _carriers(posts: Columns) -> Ints:
    """Return for each post the posts and reposts, in all, of its first picture."""
    pictures = groups_of(posts.picture_keys)
    reposts = np.repeat(np.maximum(posts.reposts, 0), posts.picture_count)
    texts = groups_of(posts.picture_keys + np.repeat(posts.copy_key, posts.picture_count))
    counted = best_of_each(texts, reposts.astype(np.float64))  # a repost repeats its original's count
    totals: Ints = np.bincount(pictures) + np.bincount(pictures[counted], reposts[counted])
    return totals[pictures[posts.picture_offsets[:-1]]]


def _rounds(heard: _Heard, length: int) -> Iterator[Ints]:
    """First the best post of each cell, and of each term that rose in a step; then all the others.

    The second kind finds the other stories of a mixed topic. Spam enters only if there is nothing else.
    """
    left = (heard.places >= 0) & ~heard.spam
    left = left if left.any() else heard.places >= 0
    at = np.flatnonzero(left)
    scores, steps = heard.scores[at], heard.candidates.steps[at]
    size = max(SHORTLIST, 3 * length)
    if len(at) > 2 * size:
        bests = [
            best_of_each(groups_of(key[at] + (steps << 32)), scores)
            for key in (heard.posts.topic, heard.top_terms)
        ]
        shortlist = at[np.union1d(*(best[best_first(scores[best])[:size]] for best in bests))]
        yield shortlist
        left[shortlist] = False
        at = np.flatnonzero(left)
    at = at[best_first(heard.scores[at])]
    yield from (np.sort(at[low : low + LATER_ROUND]) for low in range(0, len(at), LATER_ROUND))


def _burst_of(frame: Frame, heard: _Heard, bursts: Bursts, at: int) -> BurstSpan | None:
    """Return the burst of the post's topic that holds it; failing that, the rise of its top term."""
    posts, scale = heard.posts, frame.scale
    worths = heard.candidates.worths[posts.term_offsets[at] : posts.term_offsets[at + 1]]
    order = best_first(worths)[:TERMS]
    terms = posts.terms_of(at)[order[worths[order] >= RISEN]].tolist()
    topic, interval = int(posts.topic[at]), scale.interval(int(posts.time_us[at]))
    own = np.flatnonzero((bursts.topic == topic) & (bursts.start <= interval) & (interval < bursts.end))
    if len(own):
        start_us, end_us = scale.start_us(bursts.start[own[0]]), scale.start_us(bursts.end[own[0]])
        return BurstSpan(start_us, end_us, int(bursts.posts[own[0]]), topic, terms or None)
    if not terms:
        return None
    step = heard.candidates.steps[at]
    low, high = heard.step_starts[step], heard.step_starts[min(step + 2, len(heard.step_starts) - 1)]
    first_us, last_us = _uses_us(posts.slice(low, high), terms[0])[[0, -1]].tolist()
    start_us, end_us = scale.start_us(scale.interval(first_us)), scale.start_us(scale.interval(last_us) + 1)
    size = np.count_nonzero(frame.event.posts.between(start_us, end_us).terms == terms[0])
    return BurstSpan(start_us, end_us, int(size), None, terms)


def _uses_us(posts: Columns, term: int) -> Ints:
    return posts.time_us[posts.holders(term)]
