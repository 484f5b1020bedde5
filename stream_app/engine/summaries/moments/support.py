"""Which reports back a candidate: those of the sample that say much the same."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from offline.base.kernels import Floats, Ints, Mask, kernel
from offline.base.lazy import lazy
from stream_app.engine.grid.columns import Columns

LEAST_COSINE, LEAST_SHARED = 0.2, 2


@dataclass(frozen=True, eq=False)
class Rows:
    """A sparse matrix: row i has `offsets[i]:offsets[i + 1]` of `columns` and `values`."""

    offsets: Ints
    columns: Ints
    values: Floats

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @lazy
    def rows(self) -> Ints:
        """The row of each entry."""
        return np.repeat(np.arange(len(self)), np.diff(self.offsets))

    def dense(self, row: int, width: int) -> Floats:
        return _dense(self.offsets, self.columns, self.values, row, width)

    def holding(self, values: Floats | Mask) -> Self:
        return type(self)(self.offsets, self.columns, values.astype(np.float32, copy=False))

    def dot(self, by_column: Floats | Mask) -> Floats:
        return _dot(self.offsets, self.columns, self.values, by_column.astype(np.float64, copy=False))

    def by_column(self, by_row: Floats, width: int) -> Floats:
        """Return the product of the transposed matrix and a vector."""
        return _by_column(
            self.offsets, self.columns, self.values, by_row.astype(np.float64, copy=False), width
        )

    def less(self, by_row: Floats, by_column: Floats) -> Self:
        """Take from each value the product of the shares of its row and its column."""
        return type(self)(
            self.offsets, self.columns, _less(self.offsets, self.columns, self.values, by_row, by_column)
        )

    def largest(self) -> Floats:
        """Return each row's largest value, or 0."""
        return _largest(self.offsets, self.values)

    @lazy
    def sums(self) -> Floats:
        return _sums(self.offsets, self.values)


def stem_rows(posts: Columns, stems: Ints) -> Rows:
    """Return posts × stems, given the stem of each of their terms. A stem that a post repeats holds 0."""
    return Rows(posts.term_offsets, stems, _firsts(posts.term_offsets, stems))


def unit_rows(stems: Rows, idf: Floats) -> Rows:
    return stems.holding(
        _unit(stems.offsets, stems.columns, stems.values, idf.astype(np.float64, copy=False))
    )


def backing(candidates: Rows, sample: Rows, width: int) -> Rows:
    """Return the cosines of the candidates to the reports that are like them, given unit vectors of both."""
    by_stem = _transposed(sample.offsets, sample.columns, sample.values, width)
    return Rows(*_cosines((candidates.offsets, candidates.columns, candidates.values), by_stem, len(sample)))


@kernel
def _dense(offsets: Ints, columns: Ints, values: Floats, row: int, width: int) -> Floats:
    dense = np.zeros(width)
    for entry in range(offsets[row], offsets[row + 1]):
        dense[columns[entry]] += values[entry]
    return dense


@kernel
def _unit(offsets: Ints, columns: Ints, values: Floats, by_column: Floats) -> Floats:
    unit = np.empty_like(values)
    for row in range(len(offsets) - 1):
        square = 1e-18
        for entry in range(offsets[row], offsets[row + 1]):
            unit[entry] = values[entry] * by_column[columns[entry]]
            square += unit[entry] ** 2
        scale = square**-0.5
        for entry in range(offsets[row], offsets[row + 1]):
            unit[entry] *= scale
    return unit


@kernel
def _transposed(offsets: Ints, columns: Ints, values: Floats, width: int) -> tuple[Ints, Ints, Floats]:
    """Zeros are left out."""
    ends = np.zeros(width + 2, np.int64)
    for entry in range(len(columns)):
        ends[columns[entry] + 2] += values[entry] != 0
    for column in range(width):
        ends[column + 2] += ends[column + 1]
    rows, held = np.empty(ends[-1], np.uint32), np.empty(ends[-1], np.float32)
    for row in range(len(offsets) - 1):
        for entry in range(offsets[row], offsets[row + 1]):
            if values[entry]:
                at = ends[columns[entry] + 1]
                rows[at], held[at], ends[columns[entry] + 1] = row, values[entry], at + 1
    return ends[:-1], rows, held


@kernel
def _dot(offsets: Ints, columns: Ints, values: Floats, by_column: Floats) -> Floats:
    sums = np.empty(len(offsets) - 1)
    for row in range(len(sums)):
        total = 0.0
        for entry in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            total += values[entry] * by_column[columns[entry]]
        sums[row] = total
    return sums


@kernel
def _by_column(offsets: Ints, columns: Ints, values: Floats, by_row: Floats, width: int) -> Floats:
    sums = np.zeros(width)
    for row in range(len(by_row)):
        if by_row[row]:
            for entry in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
                sums[columns[entry]] += values[entry] * by_row[row]
    return sums


@kernel
def _less(offsets: Ints, columns: Ints, values: Floats, by_row: Floats, by_column: Floats) -> Floats:
    left = np.empty_like(values)
    for row in range(len(by_row)):
        for entry in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            left[entry] = values[entry] * (1 - by_row[row] * by_column[columns[entry]])
    return left


@kernel
def _sums(offsets: Ints, values: Floats) -> Floats:
    sums = np.zeros(len(offsets) - 1)
    for row in range(len(sums)):
        for entry in range(offsets[row], offsets[row + 1]):
            sums[row] += values[entry]
    return sums


@kernel
def _largest(offsets: Ints, values: Floats) -> Floats:
    largest = np.zeros(len(offsets) - 1)
    for row in range(len(largest)):
        for entry in range(offsets[row], offsets[row + 1]):
            largest[row] = max(largest[row], values[entry])
    return largest


@kernel
def _firsts(offsets: Ints, stems: Ints) -> Floats:
    firsts, latest = np.empty(len(stems), np.float32), np.full(len(stems), -1)
    for row in range(len(offsets) - 1):
        for entry in range(offsets[row], offsets[row + 1]):
            firsts[entry], latest[stems[entry]] = latest[stems[entry]] != row, row
    return firsts


@kernel
def _cosines(
    vectors: tuple[Ints, Ints, Floats], by_stem: tuple[Ints, Ints, Floats], count: int
) -> tuple[Ints, Ints, Floats]:
    (offsets, stems, values), (index, holders, held) = vectors, by_stem
    ends, room = np.zeros(len(offsets), np.int64), count * (len(offsets) - 1) + 1
    others, cosines = np.empty(room, np.uint32), np.empty(room, np.float32)
    sums, shared, size = np.zeros(count, np.float32), np.zeros(count, np.int32), np.uint64(0)
    for row in range(len(offsets) - 1):
        for entry in range(offsets[row], offsets[row + 1]):
            value = values[entry]
            for at in range(np.uint64(index[stems[entry]]), np.uint64(index[stems[entry] + (value > 0)])):
                sums[holders[at]] += value * held[at]
                shared[holders[at]] += 1
        for other in range(count):
            if sums[other] > LEAST_COSINE and shared[other] >= LEAST_SHARED:
                others[size], cosines[size] = other, sums[other]
                size += np.uint64(1)
        sums[:], shared[:], ends[row + 1] = 0, 0, size
    return ends, others[:size], cosines[:size]
