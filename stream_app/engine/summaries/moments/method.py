"""The steps of `moments` in order, and the burst that explains each pick."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from offline.base.kernels import Floats, Ints, Mask
from stream_app.engine.grid.cells import Bursts
from stream_app.engine.grid.columns import Columns
from stream_app.engine.summaries.frame import BurstSpan, Frame, Pick
from stream_app.engine.summaries.moments.choice import Candidates, choose
from stream_app.engine.summaries.moments.form import campaigning, merits
from stream_app.engine.summaries.moments.groups import best_of_each, groups_of
from stream_app.engine.summaries.moments.surprise import steps_of, surprise
from stream_app.engine.summaries.moments.voices import Tellings, find_tellings
from stream_app.engine.summaries.moments.weights import Weights
from stream_app.engine.summaries.rising import TERMS
from stream_app.engine.summaries.vectors import best_first

LEAD_IN_INTERVALS = 16
LEAD_IN_POSTS = 2000
"""The posts before the frame, by the longer measure, show what was being said already, and by bots."""
SHORTLIST = 150
LATER_ROUND = 2000
PICTURE_POPULARITY = 0.25
RISEN = 0.5
"""The least worth of a term that is named as rising."""
BURSTING = 8.0
"""The least worth of a term that makes a burst where no topic has one."""

_DEFAULT = Weights()


@dataclass(frozen=True, slots=True)
class _Heard:
    """The posts of a frame and its lead-in, and their tellings, beside which the last three arrays run."""

    stream: Columns
    tellings: Tellings
    candidates: Candidates
    step_starts: Ints
    places: Ints
    """The index among the frame's posts, or -1 for a text that may not be picked."""
    top_terms: Ints
    spam: Mask


def moments(frame: Frame, length: int, weights: Weights = _DEFAULT) -> Iterator[Pick]:
    heard = _listen(frame, weights)
    grid = replace(frame, pictures=False).grid()
    bursts = grid.bursts(*frame.intervals)
    bursts = bursts.take(bursts.topic != grid.volume_row)
    inside = heard.tellings.offsets[np.argmax(heard.places >= 0)]
    anything_burst = len(bursts) > 0 or heard.candidates.worths[inside:].max(initial=0) >= BURSTING
    for at, score in choose(heard.candidates, _rounds(heard, length), weights):
        yield Pick(
            frame.posts,
            int(heard.places[at]),
            score,
            _burst_of(frame, heard, bursts, at) if anything_burst else None,
        )


def _listen(frame: Frame, weights: Weights) -> _Heard:
    model = frame.model
    lead_in_us = frame.start_us - LEAD_IN_INTERVALS * frame.scale.step_us
    stream = frame.stream.between(
        int(frame.before(LEAD_IN_POSTS).time_us.min(initial=lead_in_us)), frame.end_us
    )
    places, intervals = _places(stream, frame), frame.scale.intervals(stream.time_us)
    kinds = (places >= 0).astype(np.int64)
    if frame.pictures:  # one caption may come with different pictures
        kinds[places >= 0] = frame.posts.picture_keys[frame.posts.picture_offsets[:-1]].view(np.int64)
    tellings = find_tellings(stream, kinds, intervals, model.term_space, weights)
    places = places[tellings.posts]

    shares = np.exp(-model.idf[tellings.vocabulary])
    boosts = np.where(model.names[tellings.vocabulary], weights.name, 1.0)
    starts = steps_of(intervals[tellings.posts], tellings.voices)
    worths, sums, top_terms, cores = surprise(
        tellings.offsets, tellings.terms, tellings.voices, starts, shares, boosts, weights.saturation
    )

    merit = merits(stream, tellings, cores, weights)
    if frame.pictures:
        merit[places >= 0] *= _carriers(frame.posts)[places[places >= 0]] ** PICTURE_POPULARITY
    steps = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    standings = (
        (weights.base + sums)
        * merit
        * np.exp(weights.original * np.log(1 + tellings.reposts, dtype=np.float32))
    )
    candidates = Candidates(tellings.offsets, tellings.terms, worths, steps, merit, standings)
    spam = campaigning(stream, tellings) & (weights.campaign > 0)
    return _Heard(stream, tellings, candidates, starts, places, top_terms, spam)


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
    at: Ints = np.flatnonzero(left)
    standings, size = heard.candidates.standings, max(SHORTLIST, 3 * length)
    if len(at) > 2 * size:
        shortlist = np.zeros(len(left), bool)
        at = _highest(at, standings, max(len(at) // 4, 10 * size))  # the others would not make it
        for key in (heard.stream.topic[heard.tellings.posts], heard.top_terms):
            best = at[best_of_each(groups_of(key[at] + (heard.candidates.steps[at] << 32)), standings[at])]
            shortlist[_highest(best, standings, size)] = True
        yield np.flatnonzero(shortlist)
        at = np.flatnonzero(left & ~shortlist)
    at = at[best_first(standings[at])]
    yield from (np.sort(at[low : low + LATER_ROUND]) for low in range(0, len(at), LATER_ROUND))


def _highest(among: Ints, scores: Floats, count: int) -> Ints:
    """Keep the `count` highest, and any that tie with the last of them, in their order."""
    own = scores[among]
    return among[own >= np.partition(own, -count)[-count]] if len(among) > count else among


def _burst_of(frame: Frame, heard: _Heard, bursts: Bursts, at: int) -> BurstSpan | None:
    """Return the burst of the post's topic that holds it; failing that, the rise of its top term."""
    stream, tellings, scale = heard.stream, heard.tellings, frame.scale
    own = slice(tellings.offsets[at], tellings.offsets[at + 1])
    worths = heard.candidates.worths[own]
    order = best_first(worths)[:TERMS]
    risen = tellings.terms[own][order[worths[order] >= RISEN]]
    terms = tellings.vocabulary[risen].tolist()
    post = tellings.posts[at]
    topic, interval = int(stream.topic[post]), scale.interval(int(stream.time_us[post]))
    for burst in range(*np.searchsorted(bursts.topic, [topic, topic + 1])):
        if bursts.start[burst] <= interval < bursts.end[burst]:
            start_us, end_us = scale.start_us(bursts.start[burst]), scale.start_us(bursts.end[burst])
            return BurstSpan(start_us, end_us, int(bursts.posts[burst]), topic, terms or None)
    if not terms:
        return None
    step, starts = heard.candidates.steps[at], heard.step_starts
    users = tellings.holders(risen[0], starts[step], starts[min(step + 2, len(starts) - 1)])
    first_us, last_us = stream.time_us[tellings.posts[users[[0, -1]]]].tolist()
    start_us, end_us = map(scale.start_us, scale.covering(first_us, last_us + 1))
    size = np.count_nonzero(frame.stream.between(start_us, end_us).terms == terms[0])
    return BurstSpan(start_us, end_us, int(size), None, terms)
