"""Choosing the number of topics, K, by held-out perplexity and the topics' similarity.

perplexity = exp(-Σ log P(term | the other half of its post) / number of such terms)
similarity = the mean over all pairs of topics of |A ∩ B| / |A ∪ B|, for their top terms A and B
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from offline.base.kernels import Floats, Ints
from offline.model.inference import infer
from offline.model.model import Trial
from offline.text.vocabulary import spread
from offline.training.corpus import Corpus
from offline.training.lda import BETA, Counts, fit, sparse_topics, starting_topics
from offline.training.options import ALPHA, THRESHOLD
from offline.training.pooling import obstacle, pool

TOP_TERMS = 10
MAX_EMPTY = 0.1
_MAX_HELD_OUT = 4000
_NEAR = 1.03
_LADDER = (2, 3, 5, 8, 12, 20, 30, 50, 80, 125, 200)


@dataclass(frozen=True, slots=True)
class HeldOut:
    """Single posts that training has not seen. Each one's terms are dealt into two halves."""

    given: csr_array
    hidden: csr_array


def hold_out(corpus: Corpus, seed: int, most: int | None = None) -> tuple[Corpus, HeldOut]:
    """Set a fifth of the posts aside, at most 4,000, and return at most `most` of the others."""
    random = np.random.default_rng(seed)
    rows = random.permutation(len(corpus))
    size = min(len(corpus) // 5, _MAX_HELD_OUT)
    posts = corpus.posts[rows[:size]]
    owners = np.repeat(np.arange(size), np.diff(posts.indptr))
    shuffled = np.lexsort((random.random(posts.nnz), owners))
    second = (np.arange(posts.nnz) - posts.indptr[owners]) % 2 == 1
    given, hidden = (
        csr_array((posts.data[half], (owners[half], posts.indices[half])), posts.shape)
        for half in (shuffled[~second], shuffled[second])
    )
    return corpus.take(np.sort(rows[size:][:most])), HeldOut(given, hidden)


def perplexity(counts: Counts, held_out: HeldOut) -> float:
    given, hidden = held_out.given, held_out.hidden.tocoo()
    gamma = np.full((given.shape[0], len(counts)), ALPHA, np.float32)
    infer(sparse_topics(counts), len(counts), ALPHA, given.indptr, given.indices, given.data, gamma=gamma)
    totals = counts.sum(axis=1) + BETA * counts.shape[1]
    shares = gamma / gamma.sum(axis=1, keepdims=True) / totals
    likelihood = np.einsum("ij,ji->i", shares[hidden.row], counts[:, hidden.col] + BETA)
    return math.exp(-np.average(np.log(likelihood), weights=hidden.data))


def top_terms(counts: Counts) -> tuple[Ints, Ints]:
    """Pairs of a topic and one of its top terms: by topic, and then the heaviest first."""
    matrix = sparse_topics(counts)
    order = np.lexsort((-matrix.weights, matrix.topics))
    topics = matrix.topics[order]
    best = order[np.arange(len(order)) - np.searchsorted(topics, topics) < TOP_TERMS]
    return matrix.topics[best], matrix.terms[best]


def overlaps(counts: Counts) -> Floats:
    """Topics × topics: the Jaccard coefficient of their top terms."""
    pairs = top_terms(counts)
    top = csr_array((np.ones(len(pairs[0])), pairs), counts.shape)
    shared = (top @ top.T).toarray()
    sizes = shared.diagonal()
    return np.asarray(shared / np.maximum(sizes[:, None] + sizes - shared, 1))


def topic_sizes(counts: Counts, posts: csr_array) -> Ints:
    """How many of the posts each topic is assigned."""
    best, chance = infer(sparse_topics(counts), len(counts), ALPHA, posts.indptr, posts.indices, posts.data)
    return np.bincount(best[chance > THRESHOLD], minlength=len(counts))


def distinct_topics(counts: Counts, posts: csr_array) -> int:
    """How many topics are assigned posts, and do not have nearly the top terms of an earlier one that is."""
    used = np.flatnonzero(topic_sizes(counts, posts[spread(posts.shape[0], 20_000)]))
    repeats = np.tril(overlaps(counts)[np.ix_(used, used)] >= 0.8, -1).any(axis=1)
    return int(np.count_nonzero(~repeats))


def score(counts: Counts, corpus: Corpus, held_out: HeldOut) -> Trial:
    pairs = overlaps(counts)[np.triu_indices(len(counts), 1)]
    return Trial(
        topics=len(counts),
        perplexity=round(perplexity(counts, held_out), 1),
        similarity=round(float(pairs.mean()), 4) if len(pairs) else 0.0,
        empty=round(float(np.mean(topic_sizes(counts, corpus.posts) == 0)), 3),
    )


def candidates(posts: int) -> list[int]:
    """The values of K that suit this many distinct posts: up to 1.5 √posts, and the paper's 200 at most."""
    return [count for count in _LADDER if count <= min(1.5 * math.sqrt(posts), posts / 4)] or [1]


def search(corpus: Corpus, pooling: str, seed: int) -> list[Trial]:
    """Try the four largest candidates on a sample, and smaller ones for as long as those may be better."""
    sample, held_out = hold_out(corpus, seed, most=min(max(len(corpus) // 3, 1500), 20_000))
    if not held_out.hidden.nnz:
        return []
    docs = pool(sample, "nearest" if obstacle(sample, pooling) else pooling)
    curve: list[Trial] = []
    for count in reversed(candidates(len(corpus))):
        curve.insert(0, score(fit(docs, starting_topics(docs, sample, count, seed)), sample, held_out))
        if len(curve) >= 4 and curve[0].empty <= MAX_EMPTY and best_count(curve) > count:
            break
    return curve


def best_count(curve: list[Trial]) -> int:
    """Among the trials with few empty topics and nearly the least perplexity, take the least similarity."""
    full = [trial for trial in curve if trial.empty <= MAX_EMPTY] or [min(curve, key=lambda t: t.empty)]
    lowest = min(trial.perplexity for trial in full)
    return min((t for t in full if t.perplexity <= _NEAR * lowest), key=lambda t: t.similarity).topics
