"""LDA's E-step, for training and for assignment alike.

From equal shares of all topics, and until γ settles:

    φ(t, k) ∝ θ(k) · weight(t, k)        γ(k) = α + Σ count(t) · φ(t, k)        θ(k) = exp ψ(γ(k))

With priors this small nearly every weight and θ is practically zero, so only the others are visited.
"""

import math

import numpy as np
from numpy.typing import NDArray

from offline.compiled import Floats, Ints, kernel
from offline.model import Topics

ITERATIONS = 20
_SETTLED = 0.01
"""The share of a document's terms that may still change topic in the last iteration."""
_DEAD = 8.0
"""ψ(γ) is about -1/γ when γ is small: a topic this far below the best never comes back."""
_UNWANTED = np.zeros((0, 0), np.float32)


def infer(
    topics: Topics,
    topic_count: int,
    alpha: float,
    indptr: Ints,
    terms: Ints,
    counts: Floats | Ints,
    *,
    gamma: NDArray[np.float32] = _UNWANTED,
    expected: NDArray[np.float32] = _UNWANTED,
) -> tuple[NDArray[np.int16], NDArray[np.float32]]:
    """Return each document's most probable topic (-1 if no topic has any of its terms) and its probability.

    If given, `gamma` (documents × topics) gains γ - α, and `expected` (topics × terms) gains count · φ.
    """
    size = len(indptr) - 1
    best, probability = np.full(size, -1, np.int16), np.zeros(size, np.float32)
    _infer(
        topics.indptr,
        topics.topics,
        topics.weights,
        topic_count,
        alpha,
        indptr.astype(np.int64, copy=False),
        terms.astype(np.int32, copy=False),
        counts.astype(np.float32, copy=False),
        best,
        probability,
        gamma,
        expected,
    )
    return best, probability


@kernel
def _exp_digamma(x: float) -> float:
    """exp ψ(x), by ψ(x) = ψ(x + 1) - 1/x and the series of exp ψ around x - 1/2."""
    shift = 0.0
    while x < 3:
        shift -= 1 / x
        x += 1
    x -= 0.5
    return (x + 1 / (24 * x) - 37 / (5760 * x * x * x)) * math.exp(shift)


@kernel
def _infer(
    rows: Ints,
    row_topics: Ints,
    row_weights: Floats,
    topic_count: int,
    alpha: float,
    indptr: Ints,
    terms: Ints,
    counts: Floats,
    best: Ints,
    probability: Floats,
    gamma: Floats,
    expected: Floats,
) -> None:
    longest = 0
    for doc in range(len(best)):
        longest = max(longest, indptr[doc + 1] - indptr[doc])
    # The document's own copy of its terms' rows, which shrinks as topics die.
    room = min(longest * topic_count, len(row_topics)) + 1
    topics, weights = np.empty(room, np.uint16), np.empty(room)
    ends = np.empty(longest, np.uint64)
    theta, mass, before = np.empty(topic_count), np.empty(topic_count), np.empty(topic_count)
    alive = np.empty(topic_count, np.uint16)
    one = np.uint64(1)

    for doc in range(len(best)):
        first, length = indptr[doc], indptr[doc + 1] - indptr[doc]
        size, total = np.uint64(0), 0.0
        for n in range(length):
            term = terms[first + n]
            if term < len(rows) - 1 and rows[term] < rows[term + 1]:
                total += counts[first + n]
                for entry in range(np.uint64(rows[term]), np.uint64(rows[term + 1])):
                    topics[size], weights[size] = row_topics[entry], row_weights[entry]
                    size += one
            ends[n] = size
        if total == 0:
            continue
        for k in range(topic_count):
            theta[k], mass[k], before[k], alive[k] = 1.0, 0.0, 0.0, k
        living, top = topic_count, 0

        for iteration in range(ITERATIONS):
            start = size = np.uint64(0)
            for n in range(length):
                kept, norm = size, 0.0
                for entry in range(start, ends[n]):
                    topic, weight = topics[entry], weights[entry]
                    topics[size], weights[size] = topic, weight
                    size += np.uint64(theta[topic] > 0)
                    norm += theta[topic] * weight
                start, ends[n] = ends[n], size
                share = counts[first + n] / norm
                for entry in range(kept, size):
                    mass[topics[entry]] += share * weights[entry]

            moved, most = 0.0, -1.0
            for a in range(living):
                k = alive[a]
                now = mass[k] * theta[k]
                moved += abs(now - before[k])
                before[k], mass[k] = now, 0.0
                if now > most:
                    top, most = k, now
            if moved < 2 * _SETTLED * total or iteration == ITERATIONS - 1:
                break
            floor = 1 / (_DEAD + 1 / (alpha + most))
            survivors = 0
            for a in range(living):
                k = alive[a]
                if alpha + before[k] < floor or before[k] == 0:
                    theta[k] = before[k] = 0.0
                else:
                    theta[k] = _exp_digamma(alpha + before[k])
                    alive[survivors] = k
                    survivors += 1
            living = survivors

        best[doc] = top
        probability[doc] = (alpha + before[top]) / (alpha * topic_count + total)
        if len(gamma):
            for a in range(living):
                gamma[doc, alive[a]] += before[alive[a]]
        if len(expected):
            start = np.uint64(0)
            for n in range(length):
                term, norm = terms[first + n], 0.0
                for entry in range(start, ends[n]):
                    norm += theta[topics[entry]] * weights[entry]
                for entry in range(start, ends[n]):
                    expected[topics[entry], term] += (
                        counts[first + n] * theta[topics[entry]] * weights[entry] / norm
                    )
                if start == ends[n]:  # new to all of the document's topics
                    for a in range(living):
                        expected[alive[a], term] += counts[first + n] * before[alive[a]] / total
                start = ends[n]
