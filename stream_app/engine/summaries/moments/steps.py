"""How much each term was used, step by step. A step is a run of posts, so a busy time has short steps."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from offline.base.arrays import offsets_of
from offline.base.kernels import Floats, Ints, kernel
from offline.base.lazy import lazy
from stream_app.engine.grid.columns import Columns

POSTS, VOICES, REPORTS = range(3)
"""The three ways to count: every post, independent voices, and voices times their report scores."""
RECURRING = 12
FAINT = 0.006
"""A term is dropped from a step in which it has no more than this share of the voices."""


@dataclass(frozen=True, eq=False)
class Steps:
    """Each step's merged term vector. `totals` and `counts` have a column for each way to count."""

    first_us: Ints
    last_us: Ints
    """The times of each step's first and last post."""
    totals: Floats
    sizes: Ints
    """How many entries of `terms` and `counts` each step has."""
    terms: Ints
    counts: Floats

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def __len__(self) -> int:
        return len(self.first_us)

    @lazy
    def offsets(self) -> Ints:
        return offsets_of(self.sizes)

    def at(self, times_us: Ints) -> Ints:
        """Return the step that holds each time."""
        return np.maximum(np.searchsorted(self.first_us, times_us, "right") - 1, 0)


def single_steps(posts: Columns, weights: Floats) -> Steps:
    """Make a step of each post. `weights` has a row for each, and a column for each way to count."""
    counts = _repeat(weights, posts.term_offsets)
    return Steps(posts.time_us, posts.time_us, weights, posts.term_count, posts.terms, counts)


def coarsen(steps: Steps, term_space: int, least_voices: float, least_us: int = 1) -> Steps:
    """Merge neighbours until each step but the last has so many voices and lasts so long."""
    if not len(steps):
        return steps
    voices = np.ascontiguousarray(steps.totals[:, VOICES], np.float64)
    bounds = _cut(steps.first_us.copy(), voices, float(least_voices), least_us)
    sizes, terms, counts = _add_up(
        steps.offsets[bounds], steps.terms, steps.counts, term_space, FAINT * least_voices
    )
    totals = np.add.reduceat(steps.totals, bounds[:-1])
    return Steps(steps.first_us[bounds[:-1]], steps.last_us[bounds[1:] - 1], totals, sizes, terms, counts)


def prune(steps: Steps, most: int) -> Steps:
    """Keep no more than so many entries: those with the most voices, and of terms that recur."""
    if len(steps.terms) <= most:
        return steps
    voices = steps.counts[:, VOICES]
    voices = voices * np.minimum(np.bincount(steps.terms, voices), RECURRING)[steps.terms]
    kept = np.flatnonzero(voices > np.partition(voices, -most - 1)[-most - 1])
    sizes = np.diff(np.searchsorted(kept, steps.offsets)).astype(np.int32)
    return Steps(steps.first_us, steps.last_us, steps.totals, sizes, steps.terms[kept], steps.counts[kept])


@kernel
def _repeat(rows: Floats, offsets: Ints) -> Floats:
    """`np.repeat` for rows of three, which it copies slowly."""
    repeated = np.empty((offsets[-1], 3), np.float32)
    for row in range(len(rows)):
        for entry in range(offsets[row], offsets[row + 1]):
            for way in range(3):
                repeated[entry, way] = rows[row, way]
    return repeated


@kernel
def _cut(first_us: Ints, voices: Floats, least_voices: float, least_us: int) -> Ints:
    """Return where each merged step starts, and where the last ends. Posts of one time stay together."""
    bounds = np.zeros(len(voices) + 1, np.int64)
    made, heard = 0, voices[0]
    for at in range(1, len(voices)):
        long_enough = first_us[at] - first_us[bounds[made]] >= least_us and first_us[at] > first_us[at - 1]
        if heard >= least_voices and long_enough:
            made += 1
            bounds[made], heard = at, 0.0
        heard += voices[at]
    bounds[made + 1] = len(voices)
    return bounds[: made + 2]


@kernel
def _add_up(
    bounds: Ints, terms: Ints, counts: Floats, term_space: int, faint: float
) -> tuple[Ints, Ints, Floats]:
    """Sum the counts of each term between each two bounds, and keep the sums of more than `faint` voices."""
    sizes = np.empty(len(bounds) - 1, np.int32)
    merged, sums = np.empty(len(terms), np.int32), np.empty((len(terms), 3), np.float32)
    ends = np.zeros(term_space, np.uint32)  # one past each term's entry in the step at hand
    kept = 0
    for step in range(len(sizes)):
        first = size = kept
        for entry in range(np.uint64(bounds[step]), np.uint64(bounds[step + 1])):
            term = np.uint32(terms[entry])
            if not ends[term]:
                merged[size] = term
                sums[size, POSTS] = sums[size, VOICES] = sums[size, REPORTS] = 0
                size += 1
                ends[term] = size
            for way in range(3):
                sums[np.uint32(ends[term] - 1), way] += counts[entry, way]
        for entry in range(first, size):
            ends[merged[entry]], merged[kept] = 0, merged[entry]
            for way in range(3):
                sums[kept, way] = sums[entry, way]
            kept += sums[entry, VOICES] > faint
        sizes[step] = kept - first
    return sizes, merged[:kept], sums[:kept]
