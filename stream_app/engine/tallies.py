"""Loops over a few rows of one block's columns, which would cost numpy several calls a block."""

import numpy as np

from offline.base.arrays import count_below, place_among
from offline.base.kernels import Ints, kernel

_SIEVE = np.uint64(1024)


@kernel
def count_by_interval(times_us: Ints, rows: Ints, edges_us: Ints, counts: Ints) -> None:
    """Add each of some ascending rows to the count of its interval. The edges cover them all."""
    interval = count_below(edges_us, times_us[rows[0]] + 1) - 1
    for row in rows:
        while times_us[row] >= edges_us[interval + 1]:
            interval += 1
        counts[interval] += 1


@kernel
def count_by_key(keys: Ints, rows: Ints, wanted: Ints, counts: Ints) -> None:
    """Add each row that has one of a few ascending keys to the count of that key."""
    likely = np.zeros(_SIEVE, np.bool_)
    for key in wanted:
        likely[key % _SIEVE] = True
    for row in rows:
        place = place_among(wanted, keys[row]) if likely[keys[row] % _SIEVE] else -1
        if place >= 0:
            counts[place] += 1
