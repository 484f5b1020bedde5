"""Posts are too short for LDA, so they are merged into documents: by hashtag, author, time or likeness."""

import numpy as np
from scipy.sparse import csr_array, diags_array, vstack

from offline.compiled import Floats, Ints, kernel
from offline.corpus import Corpus
from offline.errors import StreamGridError

NEAREST_COSINE = 0.2
_INTERVAL_US = 600_000_000
_FEWEST_INTERVALS = 50
_CANDIDATES = 32
"""A term leads to at most this many documents, which keeps the search for the most similar one linear."""


def obstacle(corpus: Corpus, scheme: str) -> str | None:
    """Why the scheme cannot pool these posts, if it cannot."""
    if scheme == "hashtag" and len(_tag_sizes(corpus)) < 2:
        return "fewer than two hashtags are each on three different posts"
    if scheme == "author":
        sizes = np.unique(corpus.authors[corpus.authors >= 0], return_counts=True)[1]
        if len(sizes) < 2:
            return "the posts have only one author" if len(sizes) else "the posts have no authors"
        if sizes.max() < 2:
            return "no author has more than one post"
    if scheme == "time" and _intervals(corpus).max(initial=0) == 0:
        return "the posts all have the same time"
    return None


def choose_pooling(corpus: Corpus) -> tuple[str, str]:
    """Return the scheme that suits the posts, and why.

    A tag on over a twentieth of the posts is mostly another name for the event, and tells no story apart.
    """
    tags = [tag for tag, size in _tag_sizes(corpus).items() if 20 * size <= len(corpus)]
    tagged = np.count_nonzero(np.diff(corpus.tags[:, tags].indptr)) / len(corpus)
    if tagged >= 0.5:
        return "hashtag", f"{tagged:.0%} of the posts have one of {len(tags):,} topical hashtags"
    return "nearest", f"{'only ' if tagged else ''}{tagged:.0%} of the posts have a topical hashtag"


def pool(corpus: Corpus, scheme: str) -> csr_array:
    """Return documents × terms. Every post is in at least one document."""
    if reason := obstacle(corpus, scheme):
        raise StreamGridError(f"Cannot pool by {scheme}: {reason}; use --pooling auto or nearest.")
    if scheme == "none":
        return corpus.posts
    if scheme == "hashtag":
        return _by_hashtag(corpus)
    if scheme == "time":
        return _merge(corpus.posts, _intervals(corpus))
    if scheme == "author":
        return _merge(corpus.posts, corpus.authors)
    return _merge(corpus.posts, _most_similar(corpus, corpus.posts, None))


def _tag_sizes(corpus: Corpus) -> dict[int, int]:
    """The tags of three posts or more. The common ones only count if there are not two others."""
    sizes = np.bincount(corpus.tags.indices)
    tags = np.flatnonzero(sizes >= 3)
    topical = tags[~corpus.vocabulary.common[tags]]
    return {int(tag): int(sizes[tag]) for tag in (topical if len(topical) >= 2 else tags)}


def _intervals(corpus: Corpus) -> Ints:
    """Ten minutes each, or less if the event would have under 50. Stray times only add their own."""
    start, end = corpus.span_us
    length = min(_INTERVAL_US, max((end - start) // _FEWEST_INTERVALS, 1))
    return np.unique((corpus.times_us - start) // length, return_inverse=True)[1]


def _merge(posts: csr_array, labels: Ints) -> csr_array:
    """Sum the posts with each label. A post labelled -1 is a document of its own."""
    rows = np.arange(len(labels))
    docs = np.unique(np.where(labels < 0, labels.max() + 1 + rows, labels), return_inverse=True)[1]
    return csr_array((np.ones(len(rows), np.float32), (docs, rows))) @ posts


def _by_hashtag(corpus: Corpus) -> csr_array:
    """A post joins the document of each of its tags or, having none, the most similar of those."""
    tags = corpus.tags[:, list(_tag_sizes(corpus))]
    docs = csr_array(tags.T @ corpus.posts)
    untagged = corpus.posts[np.diff(tags.indptr) == 0]
    labels = _most_similar(corpus, untagged, docs)
    return _merge(vstack([docs, untagged], format="csr"), np.append(np.arange(docs.shape[0]), labels))


def _unit_vectors(corpus: Corpus, counts: csr_array) -> csr_array:
    weighted = counts @ diags_array(corpus.vocabulary.idf[: counts.shape[1]])
    return csr_array(diags_array(1 / np.sqrt(weighted.power(2).sum(axis=1))) @ weighted)


def _most_similar(corpus: Corpus, posts: csr_array, docs: csr_array | None) -> Ints:
    """For each post, the document with the highest tf-idf cosine, or -1 if none shares a term.

    Without documents this is one-pass clustering: a post that is near no cluster's first post
    starts a cluster, which takes that post's number.
    """
    candidates = np.full((posts.shape[1], _CANDIDATES), -1, np.int32)
    weights = np.zeros(candidates.shape, np.float32)
    if docs is not None:
        entries = _unit_vectors(corpus, docs).tocoo()
        order = np.lexsort((-entries.data, entries.col))
        terms = entries.col[order]
        ranks = np.arange(len(terms)) - np.searchsorted(terms, terms)
        kept = ranks < _CANDIDATES
        candidates[terms[kept], ranks[kept]] = entries.row[order[kept]]
        weights[terms[kept], ranks[kept]] = entries.data[order[kept]]
    vectors = _unit_vectors(corpus, posts)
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
