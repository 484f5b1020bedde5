"""How far each term rose around each post.

A term with c voices in a post's step and the next, where its share of the earlier voices predicts e,
has the surprise s = c·ln(c/e) − (c − e): the log-likelihood ratio of a Poisson count.
"""

import numpy as np

from offline.compiled import Floats, Ints, kernel

MIN_STEP_VOICES = 20
MOST_STEPS = 150
MEMORY = 0.9
"""What is left of the background after one step."""
PRIOR_VOICES = 100
"""The term's share of the whole event counts as this many voices of background."""
MIN_EXPECTED = 0.6


def steps_of(intervals: Ints, voices: Floats) -> Ints:
    """Return where each step starts, and where the last ends. Quiet intervals merge into one step."""
    starts = np.flatnonzero(np.diff(intervals, prepend=-1))
    heard = np.concatenate([[0], np.cumsum(voices)])
    enough = max(MIN_STEP_VOICES, heard[-1] / MOST_STEPS)
    following = np.searchsorted(heard[starts], heard[starts] + enough).tolist()
    chosen = [0]
    while following[chosen[-1]] < len(starts):
        chosen.append(following[chosen[-1]])
    return np.append(starts[chosen], len(intervals))


@kernel
def usual_shares(offsets: Ints, terms: Ints, voices: Floats, event_shares: Floats) -> Floats:
    """Return each term's share of the event's posts, or of these voices if that is less.

    The first alone would make the terms of a repost storm look usual; the second, those of a short frame.
    """
    shares = np.zeros(len(event_shares))
    total = 0.0
    for post in range(len(voices)):
        total += voices[post]
        for at in range(offsets[post], offsets[post + 1]):
            shares[terms[at]] += voices[post]
    for term in range(len(shares)):
        shares[term] = min(shares[term] / total, event_shares[term])
    return shares


@kernel
def surprise(
    offsets: Ints, terms: Ints, voices: Floats, steps: Ints, shares: Floats, boosts: Floats, saturation: float
) -> tuple[Floats, Floats, Ints]:
    """Return the worth of each term of each post, their sum for each post, and each post's top term.

    worth = boost · s / (1 + s / saturation)
    """
    worths, sums, tops = (
        np.empty(len(terms), np.float32),
        np.empty(len(voices)),
        np.empty(len(voices), np.int64),
    )
    spoken = np.empty(len(terms), np.float32)  # the voices of each entry's post
    for post in range(len(voices)):
        spoken[offsets[post] : offsets[post + 1]] = voices[post]
    now, before = np.zeros(len(shares), np.float32), np.zeros(len(shares), np.float32)
    known, known_in = np.zeros(len(shares), np.float32), np.zeros(len(shares), np.int16)
    voices_now = voices_before = 0.0
    fading = 1.0  # the background fades by counting each later step for more
    heard = 0
    for step in range(len(steps) - 1):
        low, high, ahead = steps[step], steps[step + 1], steps[min(step + 2, len(steps) - 1)]
        for post in range(heard, ahead):
            voices_now += voices[post]
        for at in range(offsets[heard], offsets[ahead]):
            now[terms[at]] += spoken[at]
        heard = ahead
        scale = voices_now / (voices_before / fading + PRIOR_VOICES)
        recent, usual = scale / fading, scale * PRIOR_VOICES
        for at in range(offsets[low], offsets[high]):
            term = terms[at]
            if known_in[term] != step + 1:
                count, expected = now[term], recent * before[term] + usual * shares[term] + MIN_EXPECTED
                rise = (
                    count * np.log(np.float32(count / expected)) - (count - expected)
                    if count > expected
                    else 0.0
                )
                known[term], known_in[term] = (
                    boosts[term] * max(rise, 0.0) / (1 + rise / saturation),
                    step + 1,
                )
            worths[at] = known[term]
        fading /= MEMORY
        for post in range(low, high):
            voices_now -= voices[post]
            voices_before += voices[post] * fading
        for at in range(offsets[low], offsets[high]):
            now[terms[at]] -= spoken[at]
            before[terms[at]] += spoken[at] * fading
    for post in range(len(voices)):
        total, most, top = 0.0, np.float32(0), -1
        for at in range(offsets[post], offsets[post + 1]):
            total += worths[at]
            top = np.int64(terms[at]) if worths[at] > most else top
            most = max(most, worths[at])
        sums[post], tops[post] = total, top
    return worths, sums, tops
