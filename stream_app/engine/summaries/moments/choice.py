"""The greedy choice: take the best post, and let it spend the surprise that it tells.

score = (base + Σ unspent worth of its terms) · merit
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from offline.base.arrays import spans
from offline.base.kernels import Floats, Ints, kernel
from stream_app.engine.summaries.moments.groups import groups_of
from stream_app.engine.summaries.moments.weights import Weights

REACH_STEPS = 4.0
"""A pick's effect on a post d steps from its moment is exp(−d / this)."""
SAME_MOMENT_STEPS = 2
SAME_MOMENT_SHARE, OWN_SHARE = 0.7, 0.2
"""A post that near tells the same moment if it has the first share of another's unspent worth, and that is
at least the second share of its own worth."""
ORIGINAL_STEPS, ORIGINAL_TERMS = 16, 5
"""A post from before the rise can be its original, up to so far back and with so many of its rising terms."""
RETELLING_TERMS = 3
REPEAT_JACCARD = 0.5
"""A post that shares this much of its terms with a pick is never taken."""


@dataclass(frozen=True, slots=True)
class Candidates:
    """Posts with the worth of each of their terms: those of post i are `offsets[i]:offsets[i + 1]`."""

    offsets: Ints
    terms: Ints
    worths: Floats
    steps: Ints
    merits: Floats
    standings: Floats
    """Which of a moment's tellings to prefer: its first score, with regard for its reposts."""


def choose(candidates: Candidates, rounds: Iterator[Ints], weights: Weights) -> Iterator[tuple[int, float]]:
    """Yield candidates with their scores. Each round's compete until none of them is left."""
    taken: list[int] = []
    for entrants in rounds:
        pool = np.concatenate([np.array(taken, np.int64), entrants])
        starts = candidates.offsets[pool].astype(np.int64)
        sizes = candidates.offsets[pool + 1] - starts
        entries = spans(starts, sizes)
        offsets, terms = (
            np.append(0, np.cumsum(sizes)).astype(np.uint32),
            groups_of(candidates.terms[entries]),
        )
        worths, steps = candidates.worths[entries], candidates.steps[pool]
        unspent, merits, standings = worths.copy(), candidates.merits[pool], candidates.standings[pool]
        bases = np.full(len(pool), weights.base)
        state = (offsets, terms, steps, unspent, merits)
        for earlier in range(len(taken)):
            _spend(earlier, *state, bases, worths, weights.overlap, weights.spread)
        while merits.any():
            best, score = _best(offsets, unspent, merits, bases)
            teller = _teller(best, *state, worths, standings, weights.base) if weights.original else best
            taken.append(int(pool[teller]))
            yield taken[-1], score
            _spend(teller, *state, bases, worths, weights.overlap, weights.spread)
            if steps[best] - steps[teller] > SAME_MOMENT_STEPS:
                _spend(best, *state, bases, worths, weights.overlap, weights.spread)


@kernel
def _best(offsets: Ints, unspent: Floats, merits: Floats, bases: Floats) -> tuple[int, float]:
    best, highest = 0, -1.0
    for post in range(len(merits)):
        score = bases[post]
        for at in range(offsets[post], offsets[post + 1]):
            score += unspent[at]
        if merits[post] and score * merits[post] > highest:
            best, highest = post, score * merits[post]
    return best, highest


@kernel
def _teller(
    best: int,
    offsets: Ints,
    terms: Ints,
    steps: Ints,
    unspent: Floats,
    merits: Floats,
    worths: Floats,
    standings: Floats,
    base: float,
) -> int:
    """The best post shows which moment is next. Return the post that should tell it."""
    own = np.zeros(len(terms), np.float32)
    total = 0.0
    for at in range(offsets[best], offsets[best + 1]):
        own[terms[at]] = unspent[at]
        total += unspent[at]
    teller, highest = best, standings[best]
    for post in range(len(steps)):
        earlier = steps[best] - steps[post]
        if merits[post] and -SAME_MOMENT_STEPS <= earlier <= ORIGINAL_STEPS:
            count, shared, worth = 0, 0.0, 0.0
            for at in range(offsets[post], offsets[post + 1]):
                count += own[terms[at]] > 0
                shared += own[terms[at]]
                worth += worths[at]
            near = earlier <= SAME_MOMENT_STEPS or (count >= ORIGINAL_TERMS and worth < shared)
            standing = standings[post] * (base + max(worth, shared)) / (base + worth)  # as if told now
            if near and shared > max(SAME_MOMENT_SHARE * total, OWN_SHARE * worth) and standing > highest:
                teller, highest = post, standing
    return teller


@kernel
def _spend(
    pick: int,
    offsets: Ints,
    terms: Ints,
    steps: Ints,
    unspent: Floats,
    merits: Floats,
    bases: Floats,
    worths: Floats,
    overlap: float,
    spread: float,
) -> None:
    """Lower `unspent`, `merits` and `bases` for what the pick tells. A merit of 0 bars a post."""
    told, told_worths = np.zeros(len(terms), np.bool_), np.zeros(len(terms), np.float32)
    pick_worth = 1.0
    for at in range(offsets[pick], offsets[pick + 1]):
        told[terms[at]], told_worths[terms[at]] = True, worths[at]
        pick_worth += worths[at]
    # For each post: the share of its worth that the pick tells, and of the pick's that it tells.
    covered, covering = np.empty(len(merits)), np.empty(len(merits))
    latest = 0
    for step in steps:  # steps.max() would make loading this kernel import scipy
        latest = max(latest, step)
    retold_in = np.zeros(latest + 1, np.bool_)
    for post in range(len(merits)):
        shared, shared_worth, worth, retold = 0, 0.0, 1e-9, 0.0
        for at in range(offsets[post], offsets[post + 1]):
            shared += told[terms[at]]
            shared_worth += told[terms[at]] * worths[at]
            worth += worths[at]
            retold += told_worths[terms[at]]
        covered[post], covering[post] = shared_worth / worth, retold / pick_worth
        retold_in[steps[post]] |= shared >= RETELLING_TERMS and covered[post] > 0.5
        either = float(offsets[pick + 1] - offsets[pick] + offsets[post + 1] - offsets[post]) - shared
        merits[post] *= shared < REPEAT_JACCARD * either

    # The moment lasts, both ways, while posts keep rising on the pick's terms.
    first = last = steps[pick]
    for step in range(steps[pick] + 1, len(retold_in)):
        last = step if retold_in[step] and step - last <= SAME_MOMENT_STEPS else last
    for step in range(steps[pick] - 1, -1, -1):
        first = step if retold_in[step] and first - step <= SAME_MOMENT_STEPS else first

    # Another term is spent as far as the moment's posts that use it tell what the pick tells.
    uses, retellings = np.zeros(len(terms), np.float32), np.zeros(len(terms), np.float32)
    nearness = np.empty(len(merits))
    for post in range(len(merits)):
        distance = max(first - steps[post], steps[post] - last, 0)
        nearness[post] = np.exp(-distance / REACH_STEPS)
        merits[post] *= 1 - overlap * nearness[post] * covered[post]
        bases[post] *= 1 - overlap * nearness[post] * covering[post]
        if distance <= SAME_MOMENT_STEPS:
            for at in range(offsets[post], offsets[post + 1]):
                uses[terms[at]] += 1
                retellings[terms[at]] += min(spread * covered[post], 1.0)
    for post in range(len(merits)):
        for at in range(offsets[post], offsets[post + 1]):
            term = terms[at]
            unspent[at] *= 1 - nearness[post] * (1.0 if told[term] else retellings[term] / (uses[term] + 1))
