"""How a topic's posts spread over the intervals [low, high), given its occupied cells there."""

from offline.base.kernels import Ints

MIN_POSTS = 10
MIN_SHARE_OF_MEAN = 0.1


def peakiness(counts: Ints) -> float:
    """peakiness = max |M(j)| / Σ |M(j)|"""
    return float(counts.max() / counts.sum())


def persistence(intervals: Ints, counts: Ints, low: int, high: int) -> float | None:
    """persistence = mean count after the peak / mean count before it; None with no post before it.

    Empty intervals count in both means. Of equal peaks, the first is the peak.
    """
    peak = int(counts.argmax())
    if peak == 0:
        return None
    before = counts[:peak].sum() / (intervals[peak] - low)
    after = counts[peak + 1 :].sum() / max(high - intervals[peak] - 1, 1)
    return float(after / before)


def rankable(posts: int, mean_posts: float) -> bool:
    """Tell whether a topic is large enough to rank by either measure: one post alone is all peak."""
    return posts >= max(MIN_POSTS, MIN_SHARE_OF_MEAN * mean_posts)
