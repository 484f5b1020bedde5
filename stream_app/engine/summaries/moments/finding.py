"""A frame's moments. A moment is a surge of one term, with the terms that rose in the same posts.

The strongest surge that is left opens a moment, which lasts while its term stays well above its background.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from offline.base.arrays import offsets_of
from offline.base.kernels import Floats, Ints, Mask, kernel
from offline.base.times import SECOND_US
from stream_app.engine.grid.columns import Columns
from stream_app.engine.summaries.moments.outline import Outline
from stream_app.engine.summaries.moments.steps import POSTS, REPORTS, VOICES
from stream_app.engine.summaries.moments.surprise import rises

TERMS = 5
LEAST_SURPRISE, LEAST_RISE = 7.0, 2.5
"""A surge is so surprising, and has so many times the voices that were expected."""
MOST_SURGES = 1500
NAME_FACTOR = 1.5
EBB = 3.5
"""A moment is over when its term's share of the voices is down to the peak's over this."""
TOGETHER = 0.5
"""A term joins a moment if this share of the posts that have it have the moment's terms too."""
SAME_ONSET_STEPS = 2
FEWEST_POSTS = 5
LONGEST_SHARE = 0.4
"""A rise that lasts for more of the steps is a change of subject, and no moment."""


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


class _Surges(NamedTuple):
    """The strongest first. A slot is a term's place among those that surged."""

    steps: Ints
    slots: Ints
    usual: Floats
    """The share of the voices that was expected."""


class _Uses(NamedTuple):
    """A row for each slot."""

    shares: Floats
    """Its share of each step's voices."""
    posts: Floats
    """Its posts in each step."""
    texts: Mask
    """Which of the digest's texts have it. Those of step i are `bounds[i]:bounds[i + 1]`."""
    bounds: Ints


def find_moments(outline: Outline) -> list[Moment]:
    """Return the moments, the strongest first, to the nearest step."""
    steps = outline.steps
    surges, strengths, terms = _surges(outline)
    uses = _uses(outline, terms)
    found = _group(surges, uses, outline.first_step)
    surge, low, high, posts = found[:, :4].T
    among = offsets_of(steps.totals[:, POSTS].astype(np.int64))
    told = ([term for term in row if term >= 0] for row in np.append(terms, -1)[found[:, 4:]].tolist())
    times_us = steps.first_us[low].tolist(), (steps.last_us[high - 1] + 1).tolist()
    sizes = posts.tolist(), (among[high] - among[low]).tolist()
    return list(map(Moment, *times_us, told, *sizes, strengths[surge].tolist()))


def moments_told(posts: Columns, moments: Sequence[Moment]) -> Ints:
    """Return the moment that each post tells, or -1. Posts are in time order.

    It has the moment's first term or two others, and may be the original from a little before the surge.
    """
    told, most = np.full(len(posts), -1), np.ones(len(posts), np.int64)
    terms = np.array([[*moment.terms, *[-1] * TERMS][:TERMS] for moment in moments], np.int64).reshape(
        -1, TERMS
    )
    spans = [(moment.start_us - (moment.end_us - moment.start_us) // 2, moment.end_us) for moment in moments]
    bounds = posts.time_us.searchsorted(np.array(spans, np.int64).reshape(-1, 2))
    _match(posts.term_offsets, posts.terms, terms, bounds, told, most)
    return told


def sharpen(moment: Moment, runs: Iterable[Columns]) -> Moment:
    """Narrow a moment to the seconds in which its first term was thick, and count exactly.

    `runs` hold all the posts of the whole seconds that it touches.
    """
    found = [(run.time_us, _having(run.term_count, run.terms, moment.terms[0])) for run in runs]
    times_us, uses = (np.concatenate(arrays) for arrays in zip(*found, strict=True))
    first, last = _thickest(uses, np.count_nonzero(uses) / len(uses) / 3)
    start_us, end_us = whole_seconds(int(times_us[first]), int(times_us[last]) + 1)
    inside = uses[slice(*np.searchsorted(times_us, [start_us, end_us]))]
    return Moment(start_us, end_us, moment.terms, int(np.count_nonzero(inside)), len(inside), moment.strength)


def whole_seconds(start_us: int, end_us: int) -> tuple[int, int]:
    return start_us - start_us % SECOND_US, end_us + -end_us % SECOND_US


def _surges(outline: Outline) -> tuple[_Surges, Floats, Ints]:
    """Return the surges, their strengths, and the term of each slot.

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
    return _Surges(own_steps, slots, found.expected[at] / found.windows[own_steps]), strengths[order], terms


def _uses(outline: Outline, terms: Ints) -> _Uses:
    steps, slot_of = outline.steps, np.full(outline.model.term_space, -1, np.int32)
    slot_of[terms] = np.arange(len(terms))
    slots = slot_of[steps.terms]
    at = np.flatnonzero(slots >= 0)
    cells = slots[at], np.searchsorted(steps.offsets, at, "right") - 1
    voices, posts = np.zeros((2, len(terms), len(steps)), np.float32)
    voices[cells], posts[cells] = steps.counts[at, VOICES], steps.counts[at, POSTS]

    both = (outline.candidates.posts, outline.sample.texts.posts)
    text_steps = steps.at(np.concatenate([part.time_us for part in both]))
    order = np.argsort(text_steps, kind="stable")
    places = np.repeat(np.argsort(order), np.concatenate([part.term_count for part in both]))
    texts = np.zeros((len(terms) + 1, len(order)), np.bool_)  # the last row takes all the other terms
    texts[slot_of[np.concatenate([part.terms for part in both])], places] = True
    bounds = np.searchsorted(text_steps[order], np.arange(len(steps) + 1))
    return _Uses(voices / np.maximum(steps.totals[:, VOICES], 1), posts, texts, bounds)


@kernel
def _group(surges: _Surges, uses: _Uses, first_step: int) -> Ints:
    """Return a row for each moment: its surge, its first step, the step after its last, posts, slots."""
    found, size = np.full((len(surges.steps), 4 + TERMS), -1), 0
    left, longest = np.ones(len(surges.steps), np.bool_), max(LONGEST_SHARE * (len(uses.bounds) - 1), 4.0)
    for surge in range(len(left)):
        if not left[surge]:
            continue
        slot, step = surges.slots[surge], surges.steps[surge]
        low, high = _extent(uses.shares[slot], step, surges.usual[surge], first_step)
        during = np.flatnonzero(left & (surges.steps >= min(low - 1, step)) & (surges.steps < high))
        texts, slots = uses.texts[:, uses.bounds[low] : uses.bounds[high]], [slot]
        posts = round(uses.posts[slot, low:high].sum())
        if _count(texts[slot], texts[slot]) and posts >= FEWEST_POSTS and high - low <= longest:
            slots = _companions(texts, surge, surges, during)
            found[size, 0], found[size, 1], found[size, 2], found[size, 3] = surge, low, high, posts
            for place in range(min(TERMS, len(slots))):
                found[size, 4 + place] = slots[place]
            size += 1
        for other in during:
            left[other] = surges.slots[other] not in slots
    return found[:size]


@kernel
def _extent(shares: Floats, step: int, usual: float, first_step: int) -> tuple[int, int]:
    """Return the steps around a surge in which a term's share stays high. One low step does not end it."""
    last = len(shares) - 1
    peak = step + (shares[min(step + 1, last)] > shares[step])
    low, high, floor = peak, peak + 1, max(2 * usual, shares[peak] / EBB)
    while low > first_step and shares[low - 1] >= floor:
        low -= 1
    while high <= last and max(shares[high], shares[min(high + 1, last)]) >= floor:
        floor = max(floor, shares[high] / EBB)
        high += 1
    return low, high


@kernel
def _companions(texts: Mask, surge: int, surges: _Surges, during: Ints) -> list[int]:
    """Return a surge's slot, and those of the other surges whose terms are used with it.

    A term that began with it may also join by way of the first companions: people tell one thing in
    different words.
    """
    slots = [surges.slots[surge]]
    telling = texts[slots[0]].copy()
    for indirect in (False, True):
        tellers = _count(telling, telling)
        for other in during:
            slot, prompt = (
                surges.slots[other],
                abs(surges.steps[other] - surges.steps[surge]) <= SAME_ONSET_STEPS,
            )
            if slot not in slots and (prompt or not indirect):
                shared, uses = _count(texts[slot], telling), _count(texts[slot], texts[slot])
                if shared >= TOGETHER * max(uses, 1) or (prompt and shared >= TOGETHER / 2 * tellers):
                    slots.append(slot)
        for slot in slots[:TERMS]:
            for text in range(len(telling)):
                telling[text] |= texts[slot, text]
    return slots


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


@kernel
def _count(some: Mask, others: Mask) -> int:
    both = 0
    for at in range(len(some)):
        both += some[at] & others[at]
    return both
