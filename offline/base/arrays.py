"""Ragged arrays: rows of different lengths, stored one after another."""

import numpy as np

from offline.base.kernels import Ints


def spans(starts: Ints, lengths: Ints) -> Ints:
    """Return the indices start, start + 1, ... of every span, one span after another.

    >>> spans(np.array([7, 2]), np.array([2, 3])).tolist()
    [7, 8, 2, 3, 4]
    """
    ends = np.cumsum(lengths, dtype=np.int64)
    shifts: Ints = np.repeat(starts - ends + lengths, lengths)
    return shifts + np.arange(len(shifts))


def offsets_of(lengths: Ints) -> Ints:
    """Return where each row starts, and then where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets
