"""Grouping by key in linear time, for arrays too large to sort within a request."""

from typing import TypeVar

import numpy as np

from offline.base.kernels import Floats, Ints, kernel

Values = TypeVar("Values", Floats, Ints)


@kernel
def spread_out(key: np.uint64, bits: int) -> np.uint64:
    """Hash a key to so many bits."""
    return key * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - bits)


@kernel
def _number(keys: Ints) -> Ints:
    bits = 1
    while 1 << bits < 3 * len(keys):
        bits += 1
    holders = np.zeros(1 << bits, np.uint32)  # one more than the index of the first key in each slot
    numbers = np.empty(len(keys), np.uint32)
    distinct = 0
    for at in range(len(keys)):
        slot = np.int64(spread_out(np.uint64(keys[at]), bits))
        while holders[slot] and keys[holders[slot] - 1] != keys[at]:
            slot = (slot + 1) & (len(holders) - 1)
        if holders[slot]:
            numbers[at] = numbers[holders[slot] - 1]
        else:
            holders[slot], numbers[at] = at + 1, distinct
            distinct += 1
    return numbers


@kernel
def places(groups: Ints) -> Ints:
    """Give each member its place in its numbered group: 1 for the first, 2 for the second."""
    sizes = np.zeros(len(groups), np.int32)
    found = np.empty(len(groups), np.int32)
    for at in range(len(groups)):
        sizes[groups[at]] += 1
        found[at] = sizes[groups[at]]
    return found


@kernel
def best_of_each(groups: Ints, scores: Floats) -> Ints:
    """Return the index of each numbered group's highest score; of equals, the first."""
    best = np.empty(len(groups), np.int64)
    distinct = 0
    for at in range(len(groups)):
        if groups[at] == distinct:
            best[distinct] = at
            distinct += 1
        elif scores[at] > scores[best[groups[at]]]:
            best[groups[at]] = at
    return best[:distinct]


@kernel
def most_of_each(groups: Ints, values: Values) -> Values:
    """Give each member the highest value of its numbered group, or 0."""
    most = np.zeros_like(values)
    for at in range(len(groups)):
        most[groups[at]] = max(most[groups[at]], values[at])
    return most[groups]


def groups_of(keys: Ints) -> Ints:
    """Number the distinct 64-bit keys from 0, in order of first appearance."""
    return _number(keys.astype(np.int64, copy=False))


def distinct(keys: Ints) -> tuple[Ints, Ints]:
    """Return the distinct keys in order of first appearance, and each key's place among them."""
    numbers = groups_of(keys)
    found = np.empty(int(numbers.max()) + 1 if len(keys) else 0, np.int64)
    found[numbers] = keys
    return found, numbers
