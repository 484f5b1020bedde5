"""LDA's E-step, for training and for assignment alike.

From equal shares of all topics, and until γ settles:

    φ(t, k) ∝ θ(k) · weight(t, k)        γ(k) = α + Σ count(t) · φ(t, k)        θ(k) = exp ψ(γ(k))

With priors this small nearly every weight and θ is practically zero, so only the others are visited.
"""

import math

import numpy as np
from numpy.typing import NDArray

from offline.base.kernels import Floats, Ints, kernel
from offline.model.model import UNASSIGNED, Topics

ITERATIONS = 20
_SETTLED = 0.03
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
    """Return each document's most probable topic and its probability; UNASSIGNED if none has its terms.

    A document's terms are distinct and ascending. If given, `gamma` (documents × topics) gains γ - α,
    and `expected` (topics × terms) gains count · φ.
    """
    size = len(indptr) - 1
    best, probability = np.full(size, UNASSIGNED, np.int16), np.zeros(size, np.float32)
    _infer(
        topics.indptr,
        topics.topics,
        topics.shares,
        alpha,
        indptr.astype(np.int64, copy=False),
        terms.astype(np.int32, copy=False),
        counts.astype(np.float32, copy=False),
        best,
        probability,
        gamma,
        expected,
        # A document's own copy of its terms' rows, which shrinks as topics die.
        np.empty(len(topics.shares) + 1, np.uint16),
        np.empty(len(topics.shares) + 1, np.float32),
        np.empty(len(topics.indptr), np.uint64),
        np.empty(topic_count, np.uint16),
        np.empty((3, topic_count)),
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
    shares: Floats,
    alpha: float,
    indptr: Ints,
    terms: Ints,
    counts: Floats,
    best: Ints,
    probability: Floats,
    gamma: Floats,
    expected: Floats,
    topics: Ints,
    weights: Floats,
    ends: Ints,
    alive: Ints,
    state: Floats,
) -> None:
    """The last five arrays are work space. Indices are unsigned where it matters: those go unchecked."""
    topic_count = len(alive)
    theta, mass, gathered = state[0], state[1], state[2]
    for doc in range(len(best)):
        first = last = indptr[doc]
        while last < indptr[doc + 1] and terms[last] < len(rows) - 1:
            last += 1

        # With θ equal, φ is the term's shares.
        for k in range(topic_count):
            theta[k], mass[k], gathered[k], alive[k] = 0.0, 0.0, 0.0, k
        for n in range(first, last):
            count = counts[n]
            for entry in range(np.uint64(rows[terms[n]]), np.uint64(rows[terms[n] + 1])):
                mass[np.uint16(row_topics[entry])] += count * shares[entry]
        total = most = 0.0
        for k in range(topic_count):
            total += mass[k]
            most = mass[k] if mass[k] > most else most
        if total == 0:
            continue
        living, top = topic_count, 0

        for iteration in range(ITERATIONS):
            floor = 1 / (_DEAD + 1 / (alpha + most)) - alpha
            survivors = 0
            for a in range(living):
                k = alive[survivors] = alive[a]
                theta[k] = 0.0
                survivors += (mass[k] >= floor) & (mass[k] > 0)
            living = survivors
            for a in range(living):
                theta[alive[a]] = _exp_digamma(alpha + mass[alive[a]])

            start = size = np.uint64(0)
            for n in range(first, last):
                kept, norm = size, 0.0
                if iteration == 0:
                    for entry in range(np.uint64(rows[terms[n]]), np.uint64(rows[terms[n] + 1])):
                        topics[size], weights[size] = row_topics[entry], shares[entry]
                        size += np.uint64(theta[np.uint16(row_topics[entry])] > 0)
                else:
                    for entry in range(start, ends[n - first]):
                        topic = topics[entry]
                        topics[size], weights[size] = topic, weights[entry]
                        size += np.uint64(theta[topic] > 0)
                start, ends[n - first] = ends[n - first], size
                for entry in range(kept, size):
                    norm += theta[topics[entry]] * weights[entry]
                scale = counts[n] / norm
                for entry in range(kept, size):
                    gathered[topics[entry]] += scale * weights[entry]

            moved = most = 0.0
            for a in range(living):
                k = alive[a]
                now = gathered[k] * theta[k]
                moved += abs(now - mass[k])
                mass[k], gathered[k] = now, 0.0
                if now > most:
                    top, most = k, now
            if moved < 2 * _SETTLED * total:
                break

        best[doc] = top
        probability[doc] = (alpha + most) / (alpha * topic_count + total)
        if len(gamma):
            for a in range(living):
                gamma[doc, alive[a]] += mass[alive[a]]
        if len(expected):
            start = np.uint64(0)
            for n in range(first, last):
                end, norm = ends[n - first], 0.0
                for entry in range(start, end):
                    norm += theta[topics[entry]] * weights[entry]
                for entry in range(start, end):
                    topic = topics[entry]
                    expected[topic, terms[n]] += counts[n] * theta[topic] * weights[entry] / norm
                if start == end:  # the term is new to all of the document's topics
                    for a in range(living):
                        expected[alive[a], terms[n]] += counts[n] * mass[alive[a]] / total
                start = end
