"""How far each term rose around each post.

A term with c voices in a post's step and the next, where its share of the earlier voices predicts e,
has the surprise s = c·ln(c/e) − (c − e): the log-likelihood ratio of a Poisson count.
"""

import numpy as np

from offline.base.kernels import Floats, Ints, kernel

MIN_STEP_VOICES = 20
MOST_STEPS = 150
MEMORY = 0.9
"""What is left of the background after one step."""
PRIOR_VOICES = 100
"""The term's share of the whole event counts as this many voices of background."""
MIN_EXPECTED = 0.6
MIN_RISE = 0.5
"""A term is no surprise unless it has this many more voices than expected."""


def steps_of(intervals: Ints, voices: Floats) -> Ints:
    """Return where each step starts, and where the last ends. Quiet intervals merge into one step."""
    starts = np.append(0, np.flatnonzero(intervals[1:] != intervals[:-1]) + 1)
    heard = np.concatenate([[0], np.cumsum(voices, dtype=np.float64)])
    enough = max(MIN_STEP_VOICES, heard[-1] / MOST_STEPS)
    following = np.searchsorted(heard[starts], heard[starts] + enough).tolist()
    chosen = [0]
    while following[chosen[-1]] < len(starts):
        chosen.append(following[chosen[-1]])
    return np.append(starts[chosen], len(intervals))


def surprise(
    offsets: Ints,
    terms: Ints,
    voices: Floats,
    steps: Ints,
    event_shares: Floats,
    boosts: Floats,
    saturation: float,
) -> tuple[Floats, Floats, Ints, Floats]:
    """Return the worth of each term of each post; and for each post their sum, its top term, and the sum
    of the roots of its terms' usual shares.

    worth = boost · s / (1 + s / saturation)
    """
    used, counts, starts, totals = _count_by_step(offsets, terms, voices, steps, len(event_shares))
    # A term's usual share is of the event's posts, or of these voices if that is less. The first alone
    # would make the terms of a repost storm look usual; the second, those of a short frame.
    here = np.bincount(used[: starts[-1]], counts[: starts[-1]], len(event_shares)) / totals.sum()
    shares = np.minimum(event_shares, here, dtype=np.float32)
    return _weigh(
        offsets, terms, steps, used, counts, starts, totals, shares, np.sqrt(shares), boosts, saturation
    )


@kernel
def _weigh(
    offsets: Ints,
    terms: Ints,
    steps: Ints,
    used: Ints,
    counts: Floats,
    starts: Ints,
    totals: Floats,
    shares: Floats,
    roots: Floats,
    boosts: Floats,
    saturation: float,
) -> tuple[Floats, Floats, Ints, Floats]:
    worths, tops = np.empty(len(terms), np.float32), np.empty(len(offsets) - 1, np.int64)
    sums, cores = np.empty(len(tops)), np.empty(len(tops), np.float32)
    before, coming = np.zeros(len(shares), np.float32), np.zeros(len(shares), np.float32)
    worth_of = np.zeros(len(shares), np.float32)
    voices_before = 0.0
    fading = 1.0  # the background fades by counting each later step for more
    for step in range(len(steps) - 1):
        for at in range(starts[step + 1], starts[step + 2]):
            coming[used[at]] = counts[at]
        scale = (totals[step] + totals[step + 1]) / (voices_before / fading + PRIOR_VOICES)
        recent, usual = scale / fading, scale * PRIOR_VOICES
        fading /= MEMORY
        voices_before += totals[step] * fading
        for at in range(starts[step], starts[step + 1]):
            term = used[at]
            count, expected = (
                counts[at] + coming[term],
                recent * before[term] + usual * shares[term] + MIN_EXPECTED,
            )
            before[term] += counts[at] * fading
            worth_of[term] = 0
            if count > expected + MIN_RISE:
                rise = count * np.log(np.float32(count / expected)) - (count - expected)
                worth_of[term] = boosts[term] * rise / (1 + rise / saturation)
        for at in range(starts[step + 1], starts[step + 2]):
            coming[used[at]] = 0
        for post in range(steps[step], steps[step + 1]):
            total, core, top = np.float32(0), np.float32(0), 0
            for at in range(offsets[post], offsets[post + 1]):
                worths[at] = worth_of[terms[at]]
                total += worths[at]
                core += roots[terms[at]]
                top = max(top, np.int64(worths[at] * 1024) << 32 | terms[at])  # by worth, with no branch
            sums[post], tops[post], cores[post] = total, top & 0xFFFFFFFF, core
    return worths, sums, tops, cores


@kernel
def _count_by_step(
    offsets: Ints, terms: Ints, voices: Floats, steps: Ints, width: int
) -> tuple[Ints, Floats, Ints, Floats]:
    """Return each step's distinct terms and their voices, where each step's start, and its voices in all.

    An empty step follows the last.
    """
    used, counts = np.empty(len(terms) + 1, np.uint32), np.empty(len(terms), np.float32)
    starts, totals = np.zeros(len(steps) + 1, np.uint32), np.zeros(len(steps))
    merged = np.zeros(width, np.float32)
    size = np.uint64(0)
    for step in range(len(steps) - 1):
        for post in range(steps[step], steps[step + 1]):
            voice = voices[post]
            totals[step] += voice
            for at in range(offsets[post], offsets[post + 1]):
                used[size] = terms[at]
                size += np.uint64(merged[terms[at]] == 0)
                merged[terms[at]] += voice
        starts[step + 1] = starts[step + 2] = size
        for at in range(starts[step], starts[step + 1]):
            counts[at], merged[used[at]] = merged[used[at]], 0
    return used, counts, starts, totals
