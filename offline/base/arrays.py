"""Ragged arrays (rows of different lengths, one after another), and named arrays as bytes."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import count
from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from offline.base.kernels import Ints, step

Arrays = Mapping[str, NDArray[Any]]
Item = TypeVar("Item", bound=Hashable)

_ALIGNMENT = 8
_LAYOUT = msgspec.msgpack.Decoder(list[tuple[str, str, tuple[int, ...], int]])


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


@step
def count_below(ascending: Ints, value: Any) -> int:
    """A kernel's `searchsorted`, which compiles much faster than numba's own."""
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) >> 1
        if ascending[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low


@step
def place_among(ascending: Ints, value: Any) -> int:
    """In a kernel, return where a value first stands, or -1."""
    place = count_below(ascending, value)
    return place if place < len(ascending) and ascending[place] == value else -1


def distinct(items: Sequence[Item]) -> tuple[list[Item], Ints]:
    """Return each item once, in order, and where each of them all is in that list.

    >>> distinct("abac")
    (['a', 'b', 'c'], array([0, 1, 0, 2]))
    """
    found: dict[Item, int] = {}
    firsts = np.fromiter(map(found.setdefault, items, count()), np.int64, len(items))
    return list(found), (np.cumsum(firsts == np.arange(len(items))) - 1)[firsts]


def pack_arrays(arrays: Arrays) -> bytes:
    """Return the size of a MessagePack list of (name, type, shape, offset), that list, and the data.

    >>> unpack_arrays(pack_arrays({"a": np.arange(3), "b": np.eye(1)}))
    {'a': array([0, 1, 2]), 'b': array([[1.]])}
    """
    layout, data, offset = [], [], 0
    for name, array in arrays.items():
        layout.append((name, array.dtype.str, array.shape, offset))
        data += [array.tobytes(), bytes(-array.nbytes % _ALIGNMENT)]
        offset += array.nbytes + len(data[-1])
    head = msgspec.msgpack.encode(layout)
    return b"".join([len(head).to_bytes(_ALIGNMENT, "little"), head, bytes(-len(head) % _ALIGNMENT), *data])


def unpack_arrays(packed: bytes) -> dict[str, NDArray[Any]]:
    """Return read-only views of what `pack_arrays` packed."""
    size = int.from_bytes(packed[:_ALIGNMENT], "little")
    start = _ALIGNMENT + size + -size % _ALIGNMENT
    layout = _LAYOUT.decode(packed[_ALIGNMENT : _ALIGNMENT + size])
    return {name: np.ndarray(shape, kind, packed, start + offset) for name, kind, shape, offset in layout}
