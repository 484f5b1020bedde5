"""Keys by which a repost is tied to its original without keeping the text of either.

A wording is a hash of a text's letters and digits, without its links, since a repost may lose those.
Its opening is the same hash after OPENING_BYTES, by which a repost that was cut off is known.
"""

from typing import NamedTuple

import numpy as np

from offline.base.arrays import offsets_of
from offline.base.kernels import Ints, kernel, step

OPENING_BYTES = 50
_OLD_LIMIT = (138, 144)
"""A repost of about 140 bytes may have been cut off without a mark."""

_START, _PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)  # FNV-1a
_SPACE, _DOT, _AT, _COLON, _H, _T, _P, _R, _M, _CAPITAL_T = b" .@:htpRMT"


class Wordings(NamedTuple):
    wording: Ints
    opening: Ints
    size: Ints
    """The bytes that went into the wording."""
    quoted: Ints
    """The wording after the first "RT @name", or its opening if the text is cut off; 0 with no such mark."""
    quoted_authors: list[str]
    """The names in those marks."""


def wordings(texts: list[bytes]) -> Wordings:
    data = b"".join([*texts, bytes(4)])
    offsets = offsets_of(np.fromiter(map(len, texts), np.int64, len(texts)))
    keys, names = np.zeros((len(texts), 4), np.uint64), np.zeros((len(texts), 2), np.int64)
    _scan(np.frombuffer(data, np.uint8), offsets, keys, names)
    authors = [data[start:end].decode() for start, end in names[keys[:, 3] != 0].tolist()]
    return Wordings(keys[:, 0], keys[:, 1], keys[:, 2], keys[:, 3], authors)


@kernel
def _scan(data: Ints, offsets: Ints, keys: Ints, names: Ints) -> None:
    for text in range(len(keys)):
        start, end = offsets[text], offsets[text + 1]
        keys[text, 0], keys[text, 1], keys[text, 2] = _hash(data, start, end)
        name = after = _after_mark(data, start, end)
        while after < end and data[after] > _SPACE and data[after] != _COLON:
            after += 1
        if after > name:
            wording, opening, _ = _hash(data, after, end)
            cut = data[end - 1] == data[end - 2] == _DOT or _is_ellipsis(data, end - 3)
            keys[text, 3] = opening if cut or _OLD_LIMIT[0] <= end - start <= _OLD_LIMIT[1] else wording
            names[text, 0], names[text, 1] = name, after


@step
def _hash(data: Ints, start: int, end: int) -> tuple[np.uint64, np.uint64, int]:
    wording = opening = links = _START
    size, at = 0, start
    while at < end:
        byte = data[at]
        if byte == _H and at + 3 < end and data[at + 1] == data[at + 2] == _T and data[at + 3] == _P:
            while at < end and data[at] > _SPACE:
                links = (links ^ np.uint64(data[at])) * _PRIME
                at += 1
        elif byte == 0xE2 and _is_ellipsis(data, at):
            at += 3
        else:
            if byte >= 128 or _is_alphanumeric(byte):
                wording = (wording ^ np.uint64(byte)) * _PRIME
                size += 1
                opening = wording if size <= OPENING_BYTES else opening
            at += 1
    return (wording, opening, size) if size else (links, links, 0)


@step
def _after_mark(data: Ints, start: int, end: int) -> int:
    """Return where the name starts in the first "RT @name" or "MT @name", or else `end`."""
    for at in range(start, end - 4):
        marked = data[at + 3] == _AT and data[at + 2] == _SPACE and data[at + 1] == _CAPITAL_T
        if marked and data[at] in (_R, _M) and (at == start or not _is_alphanumeric(data[at - 1])):
            return at + 4
    return end


@step
def _is_alphanumeric(byte: int) -> bool:
    return 48 <= byte <= 57 or 97 <= byte | 32 <= 122


@step
def _is_ellipsis(data: Ints, at: int) -> bool:
    return bool(data[at] == 0xE2 and data[at + 1] == 0x80 and data[at + 2] == 0xA6)
