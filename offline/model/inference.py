"""LDA's E-step, for training and for assignment alike.

From equal shares of all topics, and until γ settles:

    φ(t, k) ∝ θ(k) · weight(t, k)        γ(k) = α + Σ count(t) · φ(t, k)        θ(k) = exp ψ(γ(k))

With priors this small nearly every weight and θ is practically zero, so only the others are visited.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from offline.base.kernels import Floats, Ints, kernel, step
from offline.model.model import UNASSIGNED, Topics

ITERATIONS = 20
_SETTLED = 0.03
"""The share of a document's terms that may still change topic in the last iteration."""
_DEAD = 8.0
"""ψ(γ) is about -1/γ when γ is small: a topic this far below the best never comes back."""
_UNWANTED = np.zeros((0, 0), np.float32)


class _Sparse(NamedTuple):
    """A matrix by rows: terms × topics, or documents × terms."""

    indptr: Ints
    columns: Ints
    values: Floats


class _Document(NamedTuple):
    terms: Ints
    counts: Floats


class _Work(NamedTuple):
    """One document's state. Indices are unsigned where it matters: numba tests the others' sign."""

    topics: Ints
    weights: Floats
    ends: Ints
    """With `topics` and `weights`: a copy of the document's terms' rows, which shrinks as topics die."""
    alive: Ints
    """The living topics come first."""
    theta: Floats
    mass: Floats
    """γ - α"""
    gathered: Floats


class _Results(NamedTuple):
    best: Ints
    probability: Floats
    gamma: Floats
    expected: Floats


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
    docs = _Sparse(
        indptr.astype(np.int64, copy=False),
        terms.astype(np.int32, copy=False),
        counts.astype(np.float32, copy=False),
    )
    work = _Work(
        np.empty(len(topics.shares) + 1, np.uint16),
        np.empty(len(topics.shares) + 1, np.float32),
        np.empty(len(topics.indptr), np.uint64),
        np.empty(topic_count, np.uint16),
        *np.empty((3, topic_count)),
    )
    matrix = _Sparse(topics.indptr, topics.topics, topics.shares)
    _infer(matrix, alpha, docs, work, _Results(best, probability, gamma, expected))
    return best, probability


@step
def _exp_digamma(x: float) -> float:
    """exp ψ(x), by ψ(x) = ψ(x + 1) - 1/x and the series of exp ψ around x - 1/2."""
    shift = 0.0
    while x < 3:
        shift -= 1 / x
        x += 1
    x -= 0.5
    return (x + 1 / (24 * x) - 37 / (5760 * x * x * x)) * math.exp(shift)


@step
def _start(matrix: _Sparse, doc: _Document, work: _Work) -> tuple[float, float]:
    """With θ equal, φ is the term's shares. Return the topics' total mass and the greatest."""
    for k in range(len(work.alive)):
        work.theta[k], work.mass[k], work.gathered[k], work.alive[k] = 0.0, 0.0, 0.0, k
    for n in range(len(doc.terms)):
        term, count = doc.terms[n], doc.counts[n]
        for entry in range(np.uint64(matrix.indptr[term]), np.uint64(matrix.indptr[term + 1])):
            work.mass[np.uint16(matrix.columns[entry])] += count * matrix.values[entry]
    total = most = 0.0
    for k in range(len(work.alive)):
        total += work.mass[k]
        most = work.mass[k] if work.mass[k] > most else most
    return total, most


@step
def _update_theta(alpha: float, most: float, living: int, work: _Work) -> int:
    """Set θ from γ, and to 0 for the topics that die. Return how many live on."""
    floor = 1 / (_DEAD + 1 / (alpha + most)) - alpha
    survivors = 0
    for a in range(living):
        k = work.alive[survivors] = work.alive[a]
        work.theta[k] = 0.0
        survivors += (work.mass[k] >= floor) & (work.mass[k] > 0)
    for a in range(survivors):
        work.theta[work.alive[a]] = _exp_digamma(alpha + work.mass[work.alive[a]])
    return survivors


@step
def _keep_living(
    topics: Ints, weights: Floats, start: int, end: int, size: np.uint64, work: _Work
) -> np.uint64:
    """Add a term's entries of living topics to the `size` in the document's copy. Return its new size."""
    for entry in range(np.uint64(start), np.uint64(end)):
        topic = np.uint16(topics[entry])
        work.topics[size], work.weights[size] = topic, weights[entry]
        size += np.uint64(work.theta[topic] > 0)
    return size


@step
def _norm(start: np.uint64, end: np.uint64, work: _Work) -> float:
    """Σ θ(k) · weight(t, k)"""
    norm = 0.0
    for entry in range(start, end):
        norm += work.theta[work.topics[entry]] * work.weights[entry]
    return norm


@step
def _gather(matrix: _Sparse, doc: _Document, copied: bool, work: _Work) -> None:
    """gathered(k) = Σ count(t) · φ(t, k) / θ(k)"""
    start = size = np.uint64(0)
    for n in range(len(doc.terms)):
        kept, term = size, doc.terms[n]
        if copied:
            size = _keep_living(work.topics, work.weights, int(start), work.ends[n], size, work)
        else:
            size = _keep_living(
                matrix.columns, matrix.values, matrix.indptr[term], matrix.indptr[term + 1], size, work
            )
        start, work.ends[n] = work.ends[n], size
        scale = doc.counts[n] / _norm(kept, size, work)
        for entry in range(kept, size):
            work.gathered[work.topics[entry]] += scale * work.weights[entry]


@step
def _update_gamma(living: int, work: _Work) -> tuple[int, float, float]:
    """Return the best topic, its mass, and how much mass has moved."""
    top, most, moved = 0, 0.0, 0.0
    for a in range(living):
        k = work.alive[a]
        now = work.gathered[k] * work.theta[k]
        moved += abs(now - work.mass[k])
        work.mass[k], work.gathered[k] = now, 0.0
        if now > most:
            top, most = k, now
    return top, most, moved


@step
def _add_expected(doc: _Document, living: int, total: float, work: _Work, expected: Floats) -> None:
    start = np.uint64(0)
    for n in range(len(doc.terms)):
        term, count, end = doc.terms[n], doc.counts[n], work.ends[n]
        norm = _norm(start, end, work)
        for entry in range(start, end):
            topic = work.topics[entry]
            expected[topic, term] += count * work.theta[topic] * work.weights[entry] / norm
        if start == end:  # the term is new to all of the document's topics
            for a in range(living):
                expected[work.alive[a], term] += count * work.mass[work.alive[a]] / total
        start = end


@step
def _settle(matrix: _Sparse, alpha: float, docs: _Sparse, row: int, work: _Work, results: _Results) -> None:
    first = last = docs.indptr[row]
    while last < docs.indptr[row + 1] and docs.columns[last] < len(matrix.indptr) - 1:
        last += 1
    doc = _Document(docs.columns[first:last], docs.values[first:last])
    total, most = _start(matrix, doc, work)
    if total == 0:
        return
    living, top = len(work.alive), 0
    for iteration in range(ITERATIONS):
        living = _update_theta(alpha, most, living, work)
        _gather(matrix, doc, iteration > 0, work)
        top, most, moved = _update_gamma(living, work)
        if moved < 2 * _SETTLED * total:
            break
    results.best[row] = top
    results.probability[row] = (alpha + most) / (alpha * len(work.alive) + total)
    if len(results.gamma):
        for a in range(living):
            results.gamma[row, work.alive[a]] += work.mass[work.alive[a]]
    if len(results.expected):
        _add_expected(doc, living, total, work, results.expected)


@kernel
def _infer(matrix: _Sparse, alpha: float, docs: _Sparse, work: _Work, results: _Results) -> None:
    for row in range(len(results.best)):
        _settle(matrix, alpha, docs, row, work, results)
