"""A frame's moments. A moment is a surge of one term, with the terms that rose in the same posts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from offline.base.arrays import offsets_of
from offline.base.kernels import Floats, Ints, Mask, kernel
from offline.base.times import SECOND_US
from stream_app.engine.grid.columns import Columns
from stream_app.engine.summaries.moments.outline import Outline
from stream_app.engine.summaries.moments.steps import POSTS, REPORTS, VOICES
from stream_app.engine.summaries.moments.surges import SAME_ONSET_STEPS, TERMS, Surges, Uses, group_surges
from stream_app.engine.summaries.moments.surprise import rises

LEAST_SURPRISE, LEAST_RISE = 7.0, 2.5
"""A surge is so surprising, and has so many times the voices that were expected."""
CHANCE_STRENGTH, CHANCE_POSTS = 7.0, 25
"""A single term needs this strength or so many posts. Among thousands, some rise by chance."""
MOST_SURGES = 1500
NAME_FACTOR = 1.5


@dataclass(frozen=True, slots=True, eq=False)
class Moment:
    start_us: int
    end_us: int
    terms: list[int]
    """The strongest first."""
    posts: int
    """The posts in [start, end) that have the first term."""
    among: int
    """All the posts in that time."""
    strength: float


def find_moments(outline: Outline) -> list[Moment]:
    """Return the moments, the strongest first, to the nearest step."""
    steps = outline.steps
    surges, terms = _surges(outline)
    uses = _uses(outline, terms)
    found = group_surges(surges, uses, outline.first_step)
    found = found[~_asides(found[:, 1], found[:, 3], surges.strengths[found[:, 0]], found[:, 5] < 0)]
    surge, low, high, posts = found[:, :4].T
    among = offsets_of(steps.totals[:, POSTS].astype(np.int64))
    told = ([term for term in row if term >= 0] for row in np.append(terms, -1)[found[:, 4:]].tolist())
    times_us = steps.first_us[low].tolist(), (steps.last_us[high - 1] + 1).tolist()
    sizes = posts.tolist(), (among[high] - among[low]).tolist()
    return list(map(Moment, *times_us, told, *sizes, surges.strengths[surge].tolist()))


def moments_told(posts: Columns, moments: Sequence[Moment]) -> tuple[Ints, Mask]:
    """Return the moment that each post tells, or -1, and whether it has more of its terms than it needs.

    It needs the moment's first term or two others, and may be the original from a little before the surge.
    Posts are in time order.
    """
    told, most = np.full(len(posts), -1), np.ones(len(posts), np.int64)
    terms = np.array([[*moment.terms, *[-1] * TERMS][:TERMS] for moment in moments], np.int64).reshape(
        -1, TERMS
    )
    spans = [(moment.start_us - (moment.end_us - moment.start_us) // 2, moment.end_us) for moment in moments]
    bounds = posts.time_us.searchsorted(np.array(spans, np.int64).reshape(-1, 2))
    _match(posts.term_offsets, posts.terms, terms, bounds, told, most)
    return told, most > 2


def sharpen(moment: Moment, runs: Iterable[Columns]) -> Moment:
    """Narrow a moment to the seconds in which its first term was thick, and count exactly.

    `runs` hold all the posts of the whole seconds that it touches.
    """
    found = [(run.time_us, _having(run.term_count, run.terms, moment.terms[0])) for run in runs]
    times_us, uses = (np.concatenate(arrays) for arrays in zip(*found, strict=True))
    first, last = _thickest(uses, np.count_nonzero(uses) / len(uses) / 5)
    start_us, end_us = whole_seconds(int(times_us[first]), int(times_us[last]) + 1)
    inside = uses[slice(*np.searchsorted(times_us, [start_us, end_us]))]
    return Moment(start_us, end_us, moment.terms, int(np.count_nonzero(inside)), len(inside), moment.strength)


def whole_seconds(start_us: int, end_us: int) -> tuple[int, int]:
    return start_us - start_us % SECOND_US, end_us + -end_us % SECOND_US


def _asides(onsets: Ints, posts: Ints, strengths: Floats, alone: Mask) -> Mask:
    """Tell which moments are one term that rose by chance, or with a fuller moment: a nickname, a cry."""
    fullness = strengths * (2 - alone)
    beaten = (np.abs(onsets[:, None] - onsets) <= SAME_ONSET_STEPS) & (fullness[:, None] < fullness)
    aside: Mask = alone & (beaten.any(axis=1) | (strengths < CHANCE_STRENGTH) & (posts < CHANCE_POSTS))
    return aside


def _surges(outline: Outline) -> tuple[Surges, Ints]:
    """Return the surges, and the term of each slot.

    A surge is the stronger for being surprising, of a name, and in posts that read as reports.
    """
    steps, found = outline.steps, rises(outline.steps, VOICES, outline.model)
    at = np.flatnonzero(found.surprise >= LEAST_SURPRISE)
    at = at[(found.heard[at] >= LEAST_RISE * found.expected[at]) & (at >= steps.offsets[outline.first_step])]
    reports = (steps.counts[at, REPORTS] + 0.2) / (steps.counts[at, VOICES] + 2)
    names = np.where(outline.model.names[steps.terms[at]], NAME_FACTOR, 1)
    strengths = found.surprise[at] * np.sqrt(reports) * names
    order = np.argsort(-strengths, kind="stable")[:MOST_SURGES]
    at, own_steps = at[order], np.searchsorted(steps.offsets, at[order], "right") - 1
    terms, slots = np.unique(steps.terms[at], return_inverse=True)
    return Surges(own_steps, slots, found.expected[at] / found.windows[own_steps], strengths[order]), terms


def _uses(outline: Outline, terms: Ints) -> Uses:
    steps, slot_of = outline.steps, np.full(outline.model.term_space, -1, np.int32)
    slot_of[terms] = np.arange(len(terms))
    slots = slot_of[steps.terms]
    at = np.flatnonzero(slots >= 0)
    cells = slots[at], np.searchsorted(steps.offsets, at, "right") - 1
    voices, posts = np.zeros((2, len(terms), len(steps)), np.float32)
    voices[cells], posts[cells] = steps.counts[at, VOICES], steps.counts[at, POSTS]

    both = (outline.candidates.posts, outline.sample.texts.posts)
    times_us = np.concatenate([part.time_us for part in both])
    order = np.argsort(times_us, kind="stable")
    places = np.repeat(np.argsort(order), np.concatenate([part.term_count for part in both]))
    texts = np.zeros((len(terms) + 1, len(order)), np.bool_)  # the last row takes all the other terms
    texts[slot_of[np.concatenate([part.terms for part in both])], places] = True
    bounds = np.searchsorted(steps.at(times_us[order]), np.arange(len(steps) + 1))
    return Uses(voices / np.maximum(steps.totals[:, VOICES], 1), posts, texts, bounds)


@kernel
def _match(offsets: Ints, terms: Ints, wanted: Ints, bounds: Ints, told: Ints, most: Ints) -> None:
    for moment in range(len(wanted)):
        for post in range(bounds[moment, 0], bounds[moment, 1]):
            shared = 0
            for entry in range(offsets[post], offsets[post + 1]):
                for place in range(TERMS):
                    shared += (terms[entry] == wanted[moment, place]) * (2 if place == 0 else 1)
            if shared > most[post]:
                told[post], most[post] = moment, shared


@kernel
def _having(sizes: Ints, terms: Ints, term: int) -> Mask:
    having, post, end = np.zeros(len(sizes), np.bool_), -1, 0
    for entry in range(len(terms)):
        if terms[entry] == term:
            while end <= entry:
                post += 1
                end += sizes[post]
            having[post] = True
    return having


@kernel
def _thickest(uses: Mask, share: float) -> tuple[int, int]:
    """Return the first and last post of the run whose uses most exceed this share of its posts."""
    best, most, first, excess = (0, 0), 0.0, 0, 0.0
    for post in range(len(uses)):
        if excess <= 0:
            first, excess = post, 0.0
        excess += uses[post] - share
        if excess > most:
            best, most = (first, post), excess
    return best
