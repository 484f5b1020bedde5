"""LDA on pooled posts: gensim's batch variational Bayes, around the compiled E-step."""

from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

import numpy as np
from gensim.matutils import corpus2csc
from gensim.models.ldamodel import LdaModel, LdaState
from gensim.utils import FakeDict
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse, vstack
from scipy.special import digamma

from offline.model.inference import infer
from offline.model.model import Topics
from offline.training.corpus import Corpus
from offline.training.options import ALPHA
from offline.training.similarity import most_similar

BETA = 0.01
PASSES = 3
_SHARDS = 2
"""Fixed, since the order of the sums, and so the model, must not depend on the machine's cores."""
_ALIKE = 0.5
"""The cosine above which two documents would start much the same topic."""
_NEGLIGIBLE = 0.15
"""An expected count below this gives a term under 0.3% of the weight that a count of one gives."""

Counts = NDArray[np.float32]
"""Topics × terms: how often each topic is expected to have produced each term."""


def sparse_topics(counts: Counts) -> Topics:
    """weight(t, k) = exp(ψ(β + count(k, t)) - ψ(Σ over all terms of β + count)), where that matters."""
    topics, terms = np.divmod(np.flatnonzero(counts > _NEGLIGIBLE), counts.shape[1])
    order = np.argsort(terms.astype(np.min_scalar_type(counts.shape[1])), kind="stable")  # a radix sort
    topics, terms = topics[order], terms[order]
    totals = counts.sum(axis=1, dtype=np.float64) + BETA * counts.shape[1]
    weights = np.exp(digamma(counts[topics, terms] + BETA) - digamma(totals)[topics])
    indptr = np.append(0, np.cumsum(np.bincount(terms, minlength=counts.shape[1])))
    return Topics(indptr, topics.astype(np.int16), weights.astype(np.float32))


class _FlatStart(np.random.RandomState):
    """Spares gensim the draw of a dense random start, which is not used."""

    def gamma(self, *args: Any, **options: Any) -> Any:
        return 100.0


class CompiledLda(LdaModel):  # type: ignore[misc]
    """gensim's batch LDA, with the compiled E-step in its training loop.

    An item of a corpus to train on is a bag of words, as usual, or a whole matrix of documents × terms.
    """

    def __init__(self, starts: Counts, id2word: Any = None) -> None:
        super().__init__(
            num_topics=len(starts),
            id2word=FakeDict(starts.shape[1]) if id2word is None else id2word,
            alpha=ALPHA,
            eta=np.full(starts.shape[1], BETA, np.float32),
            passes=PASSES,
            update_every=0,
            eval_every=0,
            random_state=_FlatStart(0),
        )
        self.random_state, self.state.sstats = np.random.RandomState(0), starts
        self.sync_state()

    @cached_property
    def expElogbeta(self) -> Counts:
        """The dense weights that gensim's own inference reads. Training does not, so they wait until then."""
        weights: Counts = np.exp(self.state.get_Elogbeta())
        return weights

    def sync_state(self, current_Elogbeta: Counts | None = None) -> None:
        self.__dict__.pop("expElogbeta", None)

    def do_mstep(self, rho: float, other: LdaState, extra_pass: bool = False) -> None:
        """gensim's update, less two dense digamma tables that it makes to log how far the topics moved."""
        self.state.blend(rho, other)
        self.sync_state()
        if not extra_pass:
            self.num_updates += other.numdocs

    def do_estep(self, chunk: list[Any], state: LdaState) -> None:
        topics = sparse_topics(self.state.sstats)

        def expect(docs: csr_array) -> Counts:
            counts = np.zeros(state.sstats.shape, self.dtype)
            infer(topics, self.num_topics, ALPHA, docs.indptr, docs.indices, docs.data, expected=counts)
            return counts

        matrices = chunk if issparse(chunk[0]) else [corpus2csc(chunk, self.num_terms).T.sorted_indices()]
        with ThreadPoolExecutor(len(matrices)) as threads:
            for counts in threads.map(expect, matrices):
                state.sstats += counts
        state.numdocs += len(chunk)


def fit(docs: csr_array, starts: csr_array) -> Counts:
    """Train one topic for each row of `starts`, which holds the terms that the topic begins with."""
    lda = CompiledLda(starts.toarray().astype(np.float32, copy=False))
    lda.update([docs[shard::_SHARDS].sorted_indices() for shard in range(_SHARDS)])
    counts: Counts = lda.state.sstats
    return counts


def starting_topics(docs: csr_array, corpus: Corpus, topic_count: int, seed: int) -> csr_array:
    """Draw a document for each topic, and add every document to the most similar of those.

    Long documents are preferred, and those unlike the ones drawn before; single posts make up for too few.
    Topics that start apart do not collapse into one, as those that start nearly uniform can.
    """
    random = np.random.default_rng(seed)
    order = np.argsort(random.exponential(size=docs.shape[0]) / docs.sum(axis=1) ** 2, kind="stable")
    drawn = docs[order[: 2 * topic_count + 50]]
    products = (drawn @ drawn.T).toarray()
    alike = products**2 > _ALIKE**2 * np.outer(products.diagonal(), products.diagonal())
    chosen = np.argsort(np.tril(alike, -1).any(axis=1), kind="stable")[:topic_count]
    spare = random.permutation(len(corpus))[: topic_count - len(chosen)]
    seeds = vstack([drawn[chosen], corpus.posts[spare]], format="csr")
    labels = most_similar(docs, seeds, corpus.vocabulary.idf)
    labels = np.where(
        labels < 0, np.arange(len(labels)) % topic_count, labels
    )  # those like no seed are dealt out
    members = csr_array(
        (np.ones(len(labels), np.float32), (labels, np.arange(len(labels)))), (topic_count, len(labels))
    )
    return members @ docs + seeds
