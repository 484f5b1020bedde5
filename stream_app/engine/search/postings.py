"""Inverting texts: their distinct words in byte order, and where each occurs.

Each character of an unspaced script counts as a word, and so does a gap between two: the empty word.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from offline.base.arrays import offsets_of, spans
from offline.base.kernels import Ints, kernel, step
from stream_app.engine.search.folding import EDGE, FOLDS, compose

Bytes = NDArray[np.uint8]

FAR = 255

_EDGE, _SPACE = ord(EDGE), ord(" ")
_MIX, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)


class Postings(NamedTuple):
    """Word i occurs at `indptr[i]:indptr[i + 1]` of `texts` and `positions`, in ascending order."""

    letters: Bytes
    letter_ends: Ints
    indptr: Ints
    texts: Ints
    positions: Bytes
    """How many words come before it in its text; FAR for that many or more."""


def invert(texts: list[str]) -> Postings:
    folded, text_ends = _folded(texts)
    # A word takes two bytes with its space, and an unspaced character five with room for a gap.
    bounds, indptr = np.empty((len(folded) // 2 + 1, 2), np.int64), np.zeros(len(texts) + 1, np.int64)
    _find_words(folded, text_ends, bounds, indptr)
    count = int(indptr[-1])
    numbers, firsts = np.empty(count, np.uint32), np.empty((count, 2), np.int64)
    slots = np.zeros(2 << count.bit_length(), np.uint32)
    distinct = _number_words(folded, bounds, slots, numbers, firsts)

    order = _byte_order(folded, firsts[:distinct])
    word_starts, word_ends = firsts[order].T
    letters = folded[spans(word_starts, word_ends - word_starts)]
    starts, cursors = offsets_of(np.bincount(numbers)[order]), np.empty(distinct, np.int64)
    cursors[order] = starts[:-1]
    owners, positions = np.empty(count, np.uint32), np.empty(count, np.uint8)
    _fill(indptr, numbers, cursors, owners, positions)
    return Postings(letters, offsets_of(word_ends - word_starts), starts, owners, positions)


def _byte_order(folded: Bytes, bounds: Ints) -> Ints:
    """Sort the words by their first eight bytes, and only those that tie by all of them."""
    heads = np.zeros(len(bounds), np.uint64)
    _read_heads(folded, bounds, heads)
    order = np.argsort(heads)
    ties = np.flatnonzero(np.diff(heads[order]) == 0)
    tied, letters = np.union1d(ties, ties + 1), folded.tobytes()
    words = [letters[start:end] for start, end in bounds[order[tied]].tolist()]
    order[tied] = order[tied[sorted(range(len(words)), key=words.__getitem__)]]
    return order


def _folded(texts: list[str]) -> tuple[Bytes, Ints]:
    """The folded texts in UTF-8, each with a space after it, and where each ends."""
    composed = [text if text.isascii() and "&" not in text else compose(text) for text in texts]
    codes = np.frombuffer(" ".join([*composed, ""]).encode("utf-32-le", "surrogatepass"), np.uint32)
    present = np.union1d(np.arange(128), codes[codes >= 128])
    folds = [FOLDS[code].encode() for code in present.tolist()]
    rows = np.zeros(present[-1] + 1, np.uint32)
    rows[present] = np.arange(len(present))
    offsets = offsets_of(np.array([len(fold) for fold in folds])).astype(np.uint32)
    ends = np.cumsum(np.fromiter(map(len, composed), np.int64, len(composed)) + 1)
    folded = np.empty(_folded_size(codes, rows, offsets), np.uint8)
    _fold(codes, rows, offsets, np.frombuffer(b"".join(folds), np.uint8), ends, folded)
    return folded, ends


@kernel
def _folded_size(codes: Ints, rows: Ints, offsets: Ints) -> int:
    size = 0
    for code in codes:
        size += np.int64(offsets[rows[code] + 1] - offsets[rows[code]])  # type: ignore[assignment]
    return size


@kernel
def _fold(codes: Ints, rows: Ints, offsets: Ints, folds: Bytes, ends: Ints, folded: Bytes) -> None:
    """`ends` comes counting characters and leaves counting bytes."""
    size, start = np.uint64(0), 0
    for text in range(len(ends)):
        for code in codes[start : ends[text]]:
            for place in range(offsets[rows[code]], offsets[rows[code] + 1]):
                folded[size] = folds[place]
                size += np.uint64(1)
        start, ends[text] = ends[text], size


@kernel
def _find_words(folded: Bytes, text_ends: Ints, bounds: Ints, indptr: Ints) -> None:
    count = i = 0
    for text in range(len(text_ends)):
        last_end = -1
        while i < text_ends[text]:
            start = i
            while folded[i] > _SPACE:
                i += 1
            if i > start:
                if 0 <= last_end < start - 2 and folded[last_end] == _EDGE and folded[start - 1] == _EDGE:
                    bounds[count, 0] = bounds[count, 1] = start
                    count += 1
                bounds[count, 0], bounds[count, 1] = start, i
                count, last_end = count + 1, i
            i += 1
        indptr[text + 1] = count


@step
def _same(folded: Bytes, start: int, other: int, length: int) -> bool:
    differ = 0
    for i in range(length):
        differ |= folded[np.uint64(start + i)] ^ folded[np.uint64(other + i)]
    return differ == 0


@kernel
def _number_words(folded: Bytes, bounds: Ints, slots: Ints, numbers: Ints, firsts: Ints) -> int:
    """Number equal words alike, through a hash table whose `slots` hold a number plus one."""
    distinct, mask = 0, np.uint64(len(slots) - 1)
    for word in range(len(numbers)):
        start, end, value = bounds[word, 0], bounds[word, 1], np.uint64(0)
        for i in range(np.uint64(start), np.uint64(end)):
            value = (value + np.uint64(folded[i])) * _MIX
        slot = (value >> _HALF) & mask
        while slots[slot]:
            other, other_end = firsts[slots[slot] - 1, 0], firsts[slots[slot] - 1, 1]
            if other_end - other == end - start and _same(folded, start, other, end - start):
                break
            slot = (slot + np.uint64(1)) & mask
        if not slots[slot]:
            firsts[distinct, 0], firsts[distinct, 1] = start, end
            distinct += 1
            slots[slot] = distinct
        numbers[word] = slots[slot] - 1
    return distinct


@kernel
def _read_heads(folded: Bytes, bounds: Ints, heads: Ints) -> None:
    for word in range(len(heads)):
        for i in range(min(8, bounds[word, 1] - bounds[word, 0])):
            heads[word] |= np.uint64(folded[bounds[word, 0] + i]) << np.uint64(56 - 8 * i)


@kernel
def _fill(indptr: Ints, numbers: Ints, cursors: Ints, texts: Ints, positions: Bytes) -> None:
    for text in range(len(indptr) - 1):
        for word in range(indptr[text], indptr[text + 1]):
            place = cursors[numbers[word]]
            texts[place], positions[place] = text, min(word - indptr[text], FAR)
            cursors[numbers[word]] += 1
