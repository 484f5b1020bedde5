"""LDA on pooled posts: gensim's batch variational Bayes, around the compiled E-step."""

import logging
from typing import Any

import numpy as np
from gensim.models import LdaModel
from gensim.utils import FakeDict
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack
from scipy.special import digamma

from offline.inference import infer
from offline.model import Topics

ALPHA = 0.01
BETA = 0.01
PASSES = 3
_NEGLIGIBLE = 0.15
"""A term that a topic is expected to hold less often than this weighs under 0.3% of one that it holds once."""

Counts = NDArray[np.float32]
"""Topics × terms: how often each topic is expected to have produced each term."""

logging.getLogger("gensim").addHandler(logging.NullHandler())


def sparse_topics(counts: Counts) -> Topics:
    """weight(t, k) = exp(ψ(β + count(k, t)) - ψ(Σ over all terms of β + count)), where that matters."""
    topics, terms = np.divmod(np.flatnonzero(counts > _NEGLIGIBLE), counts.shape[1])
    order = np.argsort(terms, kind="stable")
    topics, terms = topics[order], terms[order]
    totals = counts.sum(axis=1, dtype=np.float64) + BETA * counts.shape[1]
    weights = np.exp(digamma(counts[topics, terms] + BETA) - digamma(totals)[topics])
    indptr = np.append(0, np.cumsum(np.bincount(terms, minlength=counts.shape[1])))
    return Topics(indptr, topics.astype(np.int16), weights.astype(np.float32))


class _CompiledLda(LdaModel):  # type: ignore[misc]
    """Its corpus is one item, the whole matrix of documents × terms."""

    def inference(self, chunk: list[csr_array], collect_sstats: bool = False) -> tuple[Any, Counts]:
        (docs,) = chunk
        expected = np.zeros_like(self.state.sstats)
        topics = sparse_topics(self.state.sstats)
        infer(topics, self.num_topics, ALPHA, docs.indptr, docs.indices, docs.data, expected=expected)
        return np.empty((1, 0), self.dtype), expected

    def do_mstep(self, rho: float, other: Any, extra_pass: bool = False) -> None:
        """Skip the dense E[log β], which only gensim's own E-step and its log read."""
        self.state.blend(rho, other)
        if not extra_pass:
            self.num_updates += other.numdocs


def fit(docs: csr_array, starts: csr_array, passes: int = PASSES) -> Counts:
    """Train one topic for each row of `starts`, which holds the terms that the topic begins with."""
    lda = _CompiledLda(
        num_topics=starts.shape[0],
        id2word=FakeDict(docs.shape[1]),
        alpha=ALPHA,
        eta=BETA,
        passes=passes,
        update_every=0,
        eval_every=0,
        random_state=0,
    )
    lda.state.sstats[:] = starts.toarray()
    lda.update([docs])
    counts: Counts = lda.state.sstats
    return counts


def starting_topics(docs: csr_array, posts: csr_array, topic_count: int, seed: int) -> csr_array:
    """Draw a document for each topic, long ones more likely; single posts make up for too few documents.

    Topics that start apart cannot collapse into one, as those that start nearly uniform do.
    """
    random = np.random.default_rng(seed)
    lengths = docs.sum(axis=1)
    drawn = np.argsort(random.exponential(size=len(lengths)) / lengths**2, kind="stable")[:topic_count]
    spare = random.permutation(posts.shape[0])[: topic_count - len(drawn)]
    return vstack([docs[drawn], posts[spare]], format="csr")
