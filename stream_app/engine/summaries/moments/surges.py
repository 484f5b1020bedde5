"""Grouping the surges of terms into moments.

The strongest surge that is left opens a moment, which lasts while its term stays well above its background.
The surges of the terms that are used with it join it.
"""

from typing import NamedTuple

import numpy as np

from offline.base.kernels import Floats, Ints, Mask, kernel

TERMS = 5
EBB = 3.0
"""A moment is over when its term's share of the voices is down to the peak's over this."""
TOGETHER = 0.5
"""A term joins a moment if this share of the posts that have it have the moment's terms too."""
SAME_ONSET_STEPS = 2
RIVAL_SHARE = 0.2
"""A surge with this share of a moment's strength stays out of it, if it comes wholly before or after its
second term. One tag, such as a ceremony's, may cover several moments within a step."""
FEWEST_POSTS = 5
LONGEST_SHARE = 0.2
"""A moment lasts for at most this share of the steps. A term that stays high twice as long from the
first step, where there is no background, is the event's own and no moment."""


class Surges(NamedTuple):
    """The strongest first. A slot is a term's place among those that surged."""

    steps: Ints
    slots: Ints
    usual: Floats
    """The share of the voices that was expected."""
    strengths: Floats


class Uses(NamedTuple):
    """A row for each slot."""

    shares: Floats
    """Its share of each step's voices."""
    posts: Floats
    """Its posts in each step."""
    texts: Mask
    """Which of the digest's texts, in time order, have it. Those of step i are `bounds[i]:bounds[i + 1]`."""
    bounds: Ints


@kernel
def group_surges(surges: Surges, uses: Uses, first_step: int) -> Ints:
    """Return a row for each moment: its surge, its first step, the step after its last, posts, slots."""
    found, size = np.full((len(surges.steps), 4 + TERMS), -1), 0
    left, longest = np.ones(len(surges.steps), np.bool_), max(int(LONGEST_SHARE * (len(uses.bounds) - 1)), 4)
    for surge in range(len(left)):
        if not left[surge]:
            continue
        slot, step = surges.slots[surge], surges.steps[surge]
        low, high = _extent(uses.shares[slot], step, surges.usual[surge], first_step)
        lasting, high = low == 0 and high > 2 * longest, min(high, max(low, step) + longest)
        texts, during = (uses.bounds[low], uses.bounds[high]), _during(surges, left, min(low - 1, step), high)
        joined, own = np.zeros(len(uses.texts), np.bool_), uses.texts[slot][texts[0] : texts[1]]
        joined[slot] = True
        if _count(own, own) and uses.posts[slot, low:high].sum() >= FEWEST_POSTS and not lasting:
            row = found[size]
            row[0], row[1], row[2], row[4] = surge, low, high, slot
            if _join(surge, surges, during, uses.texts, texts, joined, row[4:]):
                row[4], row[5] = row[5], row[4]  # the first term is what is counted, so it must be its own
            row[3] = uses.posts[row[4], low:high].sum() + 0.5
            size += 1
        for other in during:
            left[other] = not joined[surges.slots[other]]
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
def _during(surges: Surges, left: Mask, low: int, high: int) -> Ints:
    found, size = np.empty(len(left), np.int64), 0
    for surge in range(len(left)):
        found[size] = surge
        size += left[surge] & (low <= surges.steps[surge]) & (surges.steps[surge] < high)
    return found[:size]


@kernel
def _join(
    surge: int, surges: Surges, during: Ints, texts: Mask, span: tuple[int, int], joined: Mask, first: Ints
) -> bool:
    """Mark the slots of the surges whose terms are used with this one's, and list the first in `first`.

    A term that began with it may also join by way of those first ones: people tell one thing in
    different words. Return whether the first term has a rival moment too.
    """
    has_rival = False
    telling, size = np.zeros(span[1] - span[0], np.bool_), 1
    for indirect in (False, True):
        for slot in first[:size]:
            for text in range(len(telling)):
                telling[text] |= texts[slot, span[0] + text]
        tellers = _count(telling, telling)
        for other in during:
            slot, apart = surges.slots[other], abs(surges.steps[other] - surges.steps[surge])
            if not joined[slot] and (apart <= SAME_ONSET_STEPS or not indirect):
                own = texts[slot][span[0] : span[1]]
                shared, least = _count(own, telling), TOGETHER * max(_count(own, own), 1)
                joined[slot] = shared >= (
                    min(least, TOGETHER / 2 * tellers) if apart <= SAME_ONSET_STEPS else least
                )
                if (
                    joined[slot]
                    and size > 1
                    and surges.strengths[other] > RIVAL_SHARE * surges.strengths[surge]
                ):
                    joined[slot] = _overlap(own, texts[first[1]][span[0] : span[1]])
                    has_rival |= not joined[slot]
                if joined[slot] and size < len(first):
                    first[size] = slot
                    size += 1
    return has_rival


@kernel
def _overlap(some: Mask, others: Mask) -> bool:
    """Tell whether the middle halves of two sets of texts overlap in time, or either is too small to say."""
    one, other = np.flatnonzero(some), np.flatnonzero(others)
    if min(len(one), len(other)) < 3:
        return True
    low, high = len(one) // 4, len(other) // 4
    return bool(one[low] <= other[-1 - high] and other[high] <= one[-1 - low])


@kernel
def _count(some: Mask, others: Mask) -> int:
    both = 0
    for at in range(len(some)):
        both += some[at] & others[at]
    return both
