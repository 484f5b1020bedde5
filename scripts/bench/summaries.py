"""The default summary beside scikit-learn's k-means, on the same random frames."""

import statistics
import time
import warnings
from dataclasses import dataclass
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

import stream_app
from offline.base.times import show_time
from offline.model.assignment import analyse
from offline.model.folder import load_model

FRAMES = 40
LENGTH = 10
MIN_POSTS = 100


@dataclass(frozen=True, slots=True)
class Summaries:
    """Medians over the frames."""

    posts_in_frame: float
    ours_ms: float
    kmeans_ms: float

    @property
    def ratios(self) -> dict[str, float]:
        return {"summary_vs_kmeans": self.kmeans_ms / self.ours_ms}


def random_frames(times_us: np.ndarray, count: int, seed: int = 0) -> list[tuple[int, int]]:
    """Return frames that run from one random post to another, given the ascending times."""
    random = np.random.default_rng(seed)
    least = min(MIN_POSTS, len(times_us) - 1)
    pairs = np.sort(random.integers(len(times_us) - least, size=(count, 2)))
    return [(int(times_us[low]), int(times_us[high + least]) + 1) for low, high in pairs]


def measure_summaries(posts: pl.DataFrame, event: Path) -> Summaries:
    """Ours is a whole request, text included; no answer is cached. The peer only clusters ready vectors,
    with copies folded into weights.

    Each runs through all frames in its turn, since k-means leaves its threads spinning for a while.
    """
    posts = posts.sort("time_us")
    times_us = posts["time_us"].to_numpy()
    frames = random_frames(times_us, FRAMES + 1)
    ours, theirs, sizes = [], [], []
    with stream_app.open(event) as source:
        for frame in frames:
            start, end = (show_time(side, ZoneInfo("UTC")) for side in frame)
            started = time.perf_counter()
            sizes.append(source.summarize(start=start, end=end, length=LENGTH).posts_in_frame)
            ours.append(time.perf_counter() - started)

    model = load_model(event / "model")
    found = analyse(model, posts["text"])
    values = (found.counts * model.idf[found.terms] * ~model.common[found.terms]).astype(np.float32)
    vectors = normalize(csr_array((values, found.terms, found.indptr.astype(np.int32))))
    vectors.eliminate_zeros()
    for frame in frames:
        low, high = np.searchsorted(times_us, frame)
        _, texts, copies = np.unique(found.copy_key[low:high], return_index=True, return_counts=True)
        ready = vectors[low + texts]
        ready = ready[:, np.unique(ready.indices)]  # the frame's own terms, so that the centres are small
        started = time.perf_counter()
        with warnings.catch_warnings(action="ignore"):
            KMeans(min(LENGTH, len(texts)), random_state=0).fit(ready, sample_weight=copies)
        theirs.append(time.perf_counter() - started)
    # The first frame warms both up.
    return Summaries(statistics.median(sizes), *(1000 * statistics.median(run[1:]) for run in (ours, theirs)))
