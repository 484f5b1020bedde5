"""Our LDA beside stock gensim and tomotopy: the same pools, priors and held-out posts."""

import math
import os
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
import tomotopy
from gensim.matutils import Sparse2Corpus
from gensim.models import LdaModel, LdaMulticore
from scipy.sparse import csr_array

from offline.base.kernels import Floats
from offline.training.corpus import prepare
from offline.training.lda import BETA, PASSES, fit, starting_topics
from offline.training.options import ALPHA
from offline.training.pooling import choose_pooling, pool
from offline.training.topic_count import HeldOut, hold_out

SWEEPS = 100


@dataclass(frozen=True, slots=True)
class Run:
    seconds: float
    perplexity: float


@dataclass(frozen=True, slots=True)
class Training:
    pooling: str
    documents: int
    terms: int
    topics: int
    cores: int
    runs: dict[str, Run]
    """By trainer: ours, LdaModel, LdaMulticore, tomotopy."""

    @property
    def ratios(self) -> dict[str, float]:
        seconds = {name: run.seconds / self.runs["ours"].seconds for name, run in self.runs.items()}
        return {
            "train_vs_gensim": min(seconds["LdaModel"], seconds["LdaMulticore"]),
            "train_vs_tomotopy": seconds["tomotopy"],
        }


def measure_training(
    posts: pl.DataFrame, topics: int = 200, pooling: str = "auto", seed: int = 0
) -> Training:
    """Time each trainer from pools that are ready in its own format, with imports and compiling done."""
    corpus, held_out = hold_out(prepare(posts), seed)
    pooling = choose_pooling(corpus)[0] if pooling == "auto" else pooling
    docs = pool(corpus, pooling)
    topics, cores = min(topics, len(corpus)), os.cpu_count() or 1
    runs = {}

    def run(name: str, train: Callable[[], Floats]) -> None:
        start = time.perf_counter()
        weights = train()
        runs[name] = Run(time.perf_counter() - start, _perplexity(weights, held_out))

    fit(docs[:2], starting_topics(docs[:2], corpus, 2, seed))
    run("ours", lambda: fit(docs, starting_topics(docs, corpus, topics, seed)) + BETA)

    bags = list(Sparse2Corpus(docs, documents_columns=False))
    names = {term: str(term) for term in range(docs.shape[1])}
    shared = {"num_topics": topics, "id2word": names, "alpha": ALPHA, "eta": BETA, "passes": PASSES}
    shared |= {"eval_every": None, "random_state": seed}
    run("LdaModel", lambda: LdaModel(bags, update_every=0, **shared).get_topics())
    # The default chunk of 2,000 documents can be the whole corpus, which would leave all but one worker idle.
    chunk = min(2000, math.ceil(len(bags) / (2 * cores)))
    run(
        "LdaMulticore",
        lambda: LdaMulticore(bags, workers=cores, batch=True, chunksize=chunk, **shared).get_topics(),
    )

    sampler = tomotopy.LDAModel(k=topics, alpha=ALPHA, eta=BETA, seed=seed)
    sampler.optim_interval = 0  # keep α fixed, as the others do
    for bag in bags:
        sampler.add_doc([names[term] for term, count in bag for _ in range(int(count))])
    run("tomotopy", lambda: _sample(sampler, docs, cores))
    return Training(pooling, docs.shape[0], docs.shape[1], topics, cores, runs)


def _sample(sampler: tomotopy.LDAModel, docs: csr_array, cores: int) -> Floats:
    with warnings.catch_warnings(action="ignore"):  # that several workers make the seed uncertain
        sampler.train(SWEEPS, workers=cores)
    weights = np.full((sampler.k, docs.shape[1]), BETA)
    terms = [int(name) for name in sampler.used_vocabs]
    weights[:, terms] = [sampler.get_topic_word_dist(topic, normalize=False) for topic in range(sampler.k)]
    return weights


def _perplexity(weights: Floats, held_out: HeldOut) -> float:
    """Score P(term | topic) ∝ `weights` by plain dense EM, which is no trainer's own inference."""
    by_term = (weights / weights.sum(axis=1, keepdims=True)).T.astype(np.float32)
    given, hidden = held_out.given.tocoo(), held_out.hidden.tocoo()
    owners = csr_array((given.data, (given.row, np.arange(given.nnz))), (given.shape[0], given.nnz))
    theta = np.ones((given.shape[0], len(weights)), np.float32)
    for _ in range(20):
        phi = theta[given.row] * by_term[given.col]
        theta = ALPHA + owners @ (phi / phi.sum(axis=1, keepdims=True))
    theta /= theta.sum(axis=1, keepdims=True)
    return math.exp(-np.log((theta[hidden.row] * by_term[hidden.col]).sum(axis=1)).mean())
