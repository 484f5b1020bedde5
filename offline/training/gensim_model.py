"""A model as gensim's own objects, for its tools and for pyLDAvis."""

from itertools import pairwise

import numpy as np
from gensim.corpora import Dictionary
from gensim.models import LdaModel
from scipy.special import digamma, polygamma

from offline.base.errors import StreamGridError
from offline.base.kernels import Floats
from offline.model.model import Model
from offline.text.terms import word_terms
from offline.text.words import split
from offline.training.lda import BETA, Counts


def to_gensim(model: Model) -> tuple[LdaModel, Dictionary]:
    """Return a plain LdaModel with the model's topics, under the same numbers, and its Dictionary.

    The Dictionary has the terms that LDA was trained on; `tokenize` splits texts into them.
    """
    if not len(model.topics.weights):
        raise StreamGridError("The model has no topics yet; train it on posts that have words.")
    counts = _counts(model)
    spelt = np.array(list(map(bool, model.terms[: counts.shape[1]])))  # a purge leaves blanks
    used = np.flatnonzero(spelt & ~model.common[: counts.shape[1]])
    dictionary = Dictionary()
    dictionary.token2id = {model.terms[term]: number for number, term in enumerate(used.tolist())}
    # idf = ln(N / df), and the last bucket's df is 1.
    frequencies = np.rint(np.exp(model.idf[-1] - model.idf[used])).astype(int).tolist()
    dictionary.dfs, dictionary.cfs = dict(enumerate(frequencies)), dict(enumerate(frequencies))
    dictionary.num_docs = round(float(np.exp(model.idf[-1])))
    dictionary.num_pos = dictionary.num_nnz = sum(frequencies)
    lda = LdaModel(
        num_topics=model.topic_count,
        id2word=dictionary,
        alpha=model.settings.alpha,
        eta=BETA,
        random_state=model.settings.seed,
    )
    lda.state.sstats[:] = counts[:, used]
    lda.state.numdocs = lda.num_updates = dictionary.num_docs
    lda.sync_state()
    return lda, dictionary


def tokenize(model: Model, texts: list[str]) -> list[list[str]]:
    """Return each text's terms that are in the model's vocabulary, in order, for `Dictionary.doc2bow`."""
    words = split(texts)
    terms = word_terms(words, model.lexicon, len(model.terms)).tolist()
    return [
        [model.terms[term] for term in terms[start:end] if 0 <= term < len(model.terms)]
        for start, end in pairwise(words.indptr.tolist())
    ]


def _counts(model: Model) -> Counts:
    """Undo `sparse_topics`: find the λ = β + count with ψ(λ) = ln weight + ψ(Σ λ).

    exp ψ(x) is nearly x - 1/2, so the sum is nearly linear in itself, and each round solves that line.
    """
    matrix, size = model.topics, model.topic_count
    weights, width = matrix.weights.astype(np.float64), len(matrix.indptr) - 1
    unlisted = BETA * (width - np.bincount(matrix.topics, minlength=size))
    slack = np.maximum(1 - np.bincount(matrix.topics, weights, size), 1e-6)
    totals = np.full(size, float(width))
    for _ in range(12):
        lambdas = _inverse_digamma(np.log(weights) + digamma(totals)[matrix.topics])
        sums = np.bincount(matrix.topics, lambdas, size) + unlisted
        totals = np.maximum(totals + (sums - totals) / slack, totals / 4)
    counts = np.zeros((size, width), np.float32)
    counts[matrix.topics, matrix.terms] = np.maximum(lambdas - BETA, 0)
    return counts


def _inverse_digamma(values: Floats) -> Floats:
    """By Newton's method."""
    x = np.where(values > -2.22, np.exp(values) + 0.5, -1 / (np.minimum(values, -2.22) + np.euler_gamma))
    for _ in range(3):
        x -= (digamma(x) - values) / polygamma(1, x)
    return x
