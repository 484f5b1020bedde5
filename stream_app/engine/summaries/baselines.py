"""The paper's five baselines. They see every post in the frame, assigned or not."""

import warnings
from collections.abc import Iterator

import numpy as np

from offline.base.kernels import Floats, Ints
from stream_app.engine.summaries.frame import Frame, Pick
from stream_app.engine.summaries.vectors import Vectors, best_first, first_of_each, post_weights

SEED = 0
MAX_FITTED_POSTS = 100_000
MAX_CLUSTERS = 100
"""k-means holds a dense centre for each cluster. A longer summary takes several posts from each."""


def random(frame: Frame, length: int) -> Iterator[Pick]:
    """A seeded sample."""
    return _picks(frame, np.random.default_rng(SEED).random(len(frame.posts)))


def popular(frame: Frame, length: int) -> Iterator[Pick]:
    """The most reposted texts: by the export's count, or by the copies in the frame if those are more."""
    posts = frame.posts
    _, firsts, groups, copies = np.unique(posts.copy_key, True, True, True)
    reposts = copies - 1
    np.maximum.at(reposts, groups, posts.reposts)
    return _picks(frame, reposts[groups], among=np.sort(firsts))


def tfidf(frame: Frame, length: int) -> Iterator[Pick]:
    """The heaviest posts, with the whole frame as one cell."""
    return _picks(frame, post_weights(frame.posts, np.zeros(len(frame.posts), np.int64), frame.model))


def lexrank(frame: Frame, length: int) -> Iterator[Pick]:
    """The posts with the largest sum of cosines to the others."""
    return _picks(frame, Vectors.of(frame.posts, frame.model).cosine_sums())


def kmeans(frame: Frame, length: int) -> Iterator[Pick]:
    """The heaviest post of each of `length` clusters."""
    clusters = _cluster(Vectors.of(frame.posts, frame.model), min(length, MAX_CLUSTERS, len(frame.posts)))
    weights = post_weights(frame.posts, clusters, frame.model)
    left = first_of_each(frame.posts.copy_key, best_first(weights))
    while len(left):
        heads = first_of_each(clusters, left)
        yield from (Pick(frame.posts, int(post), float(weights[post])) for post in heads)
        left = left[~np.isin(left, heads)]


def _cluster(vectors: Vectors, count: int) -> Ints:
    from scipy.sparse import csr_array
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from threadpoolctl import threadpool_limits

    terms, columns = np.unique(vectors.terms, return_inverse=True)
    matrix = csr_array(
        (vectors.values, columns.astype(np.int32), vectors.offsets.astype(np.int32)),
        shape=(len(vectors.offsets) - 1, max(len(terms), 1)),
    )
    # With threads the order of the sums, and so the answer, would depend on the machine.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        sample = matrix[:: -(-matrix.shape[0] // MAX_FITTED_POSTS)]
        return np.asarray(KMeans(count, random_state=SEED).fit(sample).predict(matrix))


def _picks(frame: Frame, scores: Floats | Ints, among: Ints | None = None) -> Iterator[Pick]:
    order = best_first(scores) if among is None else among[best_first(scores[among])]
    return (Pick(frame.posts, int(post), float(scores[post])) for post in order)
