"""Finding the most similar document by tf-idf cosine, in time linear in the number of posts."""

import numpy as np
from scipy.sparse import csr_array

from offline.base.kernels import Floats, Ints, kernel

NEAREST_COSINE = 0.2
_CANDIDATES = 32
"""A term leads to at most this many documents: those where it weighs most, or the latest clusters."""


def _unit_vectors(counts: csr_array, idf: Floats) -> csr_array:
    """No row may be empty."""
    weights = counts.data * idf[counts.indices]
    lengths = np.sqrt(np.add.reduceat(weights**2, counts.indptr[:-1])) if counts.nnz else weights
    return csr_array(
        (weights / np.repeat(lengths, np.diff(counts.indptr)), counts.indices, counts.indptr), counts.shape
    )


def most_similar(posts: csr_array, docs: csr_array | None, idf: Floats) -> Ints:
    """For each post, the document with the highest tf-idf cosine, or -1 if none shares a term.

    Without documents this is one-pass clustering: a post that is near no cluster's first post
    starts a cluster, which takes that post's number.
    """
    candidates = np.full((posts.shape[1], _CANDIDATES), -1, np.int32)
    weights = np.zeros(candidates.shape, np.float32)
    if docs is not None:
        entries = _unit_vectors(docs, idf).tocoo()
        order = np.lexsort((-entries.data, entries.col))
        terms = entries.col[order]
        ranks = np.arange(len(terms)) - np.searchsorted(terms, terms)
        kept = ranks < _CANDIDATES
        candidates[terms[kept], ranks[kept]] = entries.row[order[kept]]
        weights[terms[kept], ranks[kept]] = entries.data[order[kept]]
    vectors = _unit_vectors(posts, idf)
    labels = np.full(posts.shape[0], -1, np.int64)
    _search(
        vectors.indptr.astype(np.int64),
        vectors.indices.astype(np.int32),
        vectors.data.astype(np.float32),
        candidates,
        weights,
        np.zeros((posts if docs is None else docs).shape[0], np.float32),
        np.zeros(posts.shape[1] if docs is None else 0, np.int64),
        NEAREST_COSINE if docs is None else 0.0,
        labels,
    )
    return labels


@kernel
def _search(
    indptr: Ints,
    terms: Ints,
    values: Floats,
    candidates: Ints,
    weights: Floats,
    cosines: Floats,
    added: Ints,
    threshold: float,
    labels: Ints,
) -> None:
    """`added` counts each term's clusters, of which the oldest gives way. If it is empty, none start."""
    for post in range(len(labels)):
        first, last = indptr[post], indptr[post + 1]
        for entry in range(first, last):
            for slot in range(_CANDIDATES):
                doc = candidates[terms[entry], slot]
                if doc < 0:
                    break
                cosines[doc] += values[entry] * weights[terms[entry], slot]
        best = threshold
        for entry in range(first, last):
            for slot in range(_CANDIDATES):
                doc = candidates[terms[entry], slot]
                if doc < 0:
                    break
                if cosines[doc] > best:
                    best, labels[post] = cosines[doc], doc
                cosines[doc] = 0
        if labels[post] < 0 and len(added):
            labels[post] = post
            for entry in range(first, last):
                term = terms[entry]
                slot = added[term] % _CANDIDATES
                candidates[term, slot], weights[term, slot] = post, values[entry]
                added[term] += 1
