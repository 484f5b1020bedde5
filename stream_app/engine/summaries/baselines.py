"""The paper's five baselines. They see every post in the frame, assigned or not."""

import warnings
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from offline.base.kernels import Ints
from stream_app.engine.grid.columns import Columns
from stream_app.engine.summaries.frame import Frame, Pick
from stream_app.engine.summaries.merged import MergedVectors
from stream_app.engine.summaries.ranking import (
    GROWTH,
    Scored,
    best_of_tiers,
    picks_of,
    ranked,
    runs_of,
    size_of,
)
from stream_app.engine.summaries.repeats import Repeats
from stream_app.engine.summaries.vectors import Vectors

SEED = 0
MAX_FITTED_POSTS = 100_000
MAX_CLUSTERS = 100
"""k-means holds a dense centre for each cluster. A longer summary takes several posts from each."""
_DRAWN_POSTS = 1 << 13


def random(frame: Frame, length: int) -> Iterator[Pick]:
    """A seeded sample. It reads only the posts that it takes."""

    def drawn() -> Iterator[Scored]:
        generator, size = np.random.default_rng(SEED), size_of(frame)
        for low in range(0, size, _DRAWN_POSTS):
            ranks = np.arange(low, min(low + _DRAWN_POSTS, size))
            yield Scored(
                ranks, generator.random(len(ranks)), ranks.view(np.uint64), np.zeros_like(ranks, "u1")
            )

    return _picks(frame, drawn, length)


def popular(frame: Frame, length: int) -> Iterator[Pick]:
    """The most reposted texts: by the export's count, or by the copies in the frame if those are more."""
    repeats = Repeats(frame)
    return _picks(frame, lambda: repeats.by_reposts(frame), length)


def tfidf(frame: Frame, length: int) -> Iterator[Pick]:
    """The heaviest posts, with the whole frame as one cell."""
    merged = MergedVectors(frame.model)
    for _, run in runs_of(frame):
        merged.add(run, np.zeros_like(run.topic))

    def weighed() -> Iterator[Scored]:
        for rank, run in runs_of(frame):
            yield Scored.of(rank, run, merged.weights(run, np.zeros_like(run.topic)))

    return _picks(frame, weighed, length)


def lexrank(frame: Frame, length: int) -> Iterator[Pick]:
    """The posts with the largest sum of cosines to the others: one product with the sum of the vectors."""
    total = np.zeros(frame.model.term_space)
    for _, run in runs_of(frame):
        np.add.at(total, run.terms, Vectors.of(run, frame.model).values)

    def summed() -> Iterator[Scored]:
        for rank, run in runs_of(frame):
            yield Scored.of(rank, run, Vectors.of(run, frame.model).cosine_sums(total))

    return _picks(frame, summed, length)


def kmeans(frame: Frame, length: int) -> Iterator[Pick]:
    """The heaviest post of each of `length` clusters; then the second heaviest of each, and so on."""
    merged, repeats = MergedVectors(frame.model), Repeats(frame)
    clusters = _cluster(frame, min(length, MAX_CLUSTERS, size_of(frame)), merged.add)

    def weighed() -> Iterator[Scored]:
        for rank, run in runs_of(frame):
            own = clusters[rank : rank + len(run)]
            yield Scored.of(rank, run, merged.weights(run, own), own)

    given, wanted = 0, length
    while True:
        found = best_of_tiers(repeats.best_copies(weighed()), wanted)
        rounds = np.arange(len(found.tier)) - found.tier.searchsorted(found.tier)
        found = found.take(np.lexsort((found.rank, -found.score, rounds))[:wanted])
        yield from picks_of(frame, found.take(slice(given, None)))
        if len(found.rank) < wanted:
            return
        given, wanted = wanted, GROWTH * wanted


def _cluster(frame: Frame, count: int, on_run: Callable[[Columns, Ints], None]) -> Ints:
    """Fit clusters to an even sample, and return each post's. `on_run` gets each run with its own."""
    from scipy.sparse import csr_array
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from threadpoolctl import threadpool_limits

    step, sample, used = -(-size_of(frame) // MAX_FITTED_POSTS), [], np.zeros(frame.model.term_space, bool)
    for rank, run in runs_of(frame):
        sample.append(run.take(np.arange(-rank % step, len(run), step)))
        used[run.terms] = True
    columns, width = np.cumsum(used, dtype=np.int32) - 1, max(np.count_nonzero(used), 1)

    def matrix(posts: Columns) -> csr_array:
        values, offsets = Vectors.of(posts, frame.model).values, posts.term_offsets.astype(np.int32)
        return csr_array((values, columns[posts.terms], offsets), shape=(len(posts), width))

    clusters = np.empty(size_of(frame), np.uint8)
    # With threads the order of the sums, and so the answer, would depend on the machine.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fitted = KMeans(count, random_state=SEED).fit(matrix(Columns.joined(sample)))
        for rank, run in runs_of(frame):
            own = clusters[rank : rank + len(run)] = fitted.predict(matrix(run))
            on_run(run, own)
    return clusters


def _picks(frame: Frame, batches: Callable[[], Iterable[Scored]], length: int) -> Iterator[Pick]:
    return (pick for scored in ranked(batches, length) for pick in picks_of(frame, scored))
