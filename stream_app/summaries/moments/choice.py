"""The greedy choice: take the best post, and let it spend the surprise that it tells.

score = (base + Σ unspent worth of its terms) · merit
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from offline.compiled import Floats, Ints, kernel
from stream_app.grid.columns import spans
from stream_app.summaries.moments.weights import Weights

REACH_STEPS = 4.0
"""A pick's effect on a post d steps away is exp(−d / this)."""
SAME_MOMENT_STEPS = 2
USUAL_COSINE = 0.3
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


def choose(
    candidates: Candidates, rounds: Iterator[Ints], idf: Floats, weights: Weights
) -> Iterator[tuple[int, float]]:
    """Yield candidates with their scores. Each round's compete until none of them is left."""
    taken: list[int] = []
    for entrants in rounds:
        pool = np.concatenate([np.array(taken, np.int64), entrants])
        sizes = candidates.offsets[pool + 1] - candidates.offsets[pool]
        entries = spans(candidates.offsets[pool], sizes)
        vocabulary, terms = np.unique(candidates.terms[entries], return_inverse=True)
        offsets, worths = np.append(0, np.cumsum(sizes)), candidates.worths[entries]
        fixed = (offsets, terms, worths, idf[vocabulary] ** 2, candidates.steps[pool])
        unspent, merits = worths.copy(), candidates.merits[pool]
        strengths = (weights.overlap, weights.spread, weights.likeness)
        for earlier in range(len(taken)):
            _spend(earlier, *fixed, unspent, merits, *strengths)
        while merits.any():
            best, score = _best(offsets, unspent, merits, weights.base)
            taken.append(int(pool[best]))
            yield taken[-1], score
            _spend(best, *fixed, unspent, merits, *strengths)


@kernel
def _best(offsets: Ints, unspent: Floats, merits: Floats, base: float) -> tuple[int, float]:
    best, highest = 0, -1.0
    for post in range(len(merits)):
        score = base
        for at in range(offsets[post], offsets[post + 1]):
            score += unspent[at]
        if merits[post] and score * merits[post] > highest:
            best, highest = post, score * merits[post]
    return best, highest


@kernel
def _spend(
    pick: int,
    offsets: Ints,
    terms: Ints,
    worths: Floats,
    squared_idf: Floats,
    steps: Ints,
    unspent: Floats,
    merits: Floats,
    overlap: float,
    spread: float,
    likeness: float,
) -> None:
    """Lower `unspent` and `merits` for what the pick tells. A merit of 0 bars a post."""
    told = np.zeros(len(squared_idf), np.bool_)
    pick_size, pick_square = offsets[pick + 1] - offsets[pick], 1e-9
    for at in range(offsets[pick], offsets[pick + 1]):
        told[terms[at]] = True
        pick_square += squared_idf[terms[at]]
    # Another term is spent as far as the posts nearby that use it tell what the pick tells.
    uses, retellings = np.ones(len(told)), np.zeros(len(told))
    nearness = np.empty(len(merits))
    for post in range(len(merits)):
        distance = abs(steps[post] - steps[pick])
        nearness[post] = np.exp(-distance / REACH_STEPS)
        shared, shared_worth, worth, product, square = 0, 0.0, 1e-9, 0.0, 1e-9
        for at in range(offsets[post], offsets[post + 1]):
            worth += worths[at]
            square += squared_idf[terms[at]]
            if told[terms[at]]:
                shared += 1
                shared_worth += worths[at]
                product += squared_idf[terms[at]]
        if distance <= SAME_MOMENT_STEPS:
            for at in range(offsets[post], offsets[post + 1]):
                uses[terms[at]] += 1
                retellings[terms[at]] += min(spread * shared_worth / worth, 1.0)
        if shared >= REPEAT_JACCARD * (pick_size + offsets[post + 1] - offsets[post] - shared):
            merits[post] = 0
        elif shared:
            excess = max(product / np.sqrt(square * pick_square) - USUAL_COSINE, 0.0) / (1 - USUAL_COSINE)
            merits[post] *= (1 - nearness[post] * shared_worth / worth) ** overlap * (1 - excess) ** likeness
    for post in range(len(merits)):
        for at in range(offsets[post], offsets[post + 1]):
            term = terms[at]
            unspent[at] *= 1 - nearness[post] * (1.0 if told[term] else retellings[term] / uses[term])
