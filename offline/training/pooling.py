"""Posts are too short for LDA, so they are merged into documents: by hashtag, author, time or likeness."""

import numpy as np
from scipy.sparse import csr_array, vstack

from offline.base.errors import StreamGridError
from offline.base.kernels import Ints
from offline.training.corpus import Corpus
from offline.training.similarity import most_similar

_INTERVAL_US = 600_000_000
_FEWEST_INTERVALS = 50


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
    return _merge(corpus.posts, most_similar(corpus.posts, None, corpus.vocabulary.idf))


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
    labels = most_similar(untagged, docs, corpus.vocabulary.idf)
    return _merge(vstack([docs, untagged], format="csr"), np.append(np.arange(docs.shape[0]), labels))
