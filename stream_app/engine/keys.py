"""Ids, authors, languages and pictures as the integers that columns hold. Stored, so never changed."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from xxhash import xxh3_64_intdigest

from offline.base.arrays import distinct
from offline.base.kernels import Ints

if TYPE_CHECKING:
    import polars as pl


def id_keys(ids: "pl.Series") -> Ints:
    """Return 2⁶² + the id for a decimal one below 2⁶³, a hash above all those for any other, 0 for null."""
    import polars as pl

    numbers = ids.cast(pl.Int64, strict=False).fill_null(-1)
    plain = numbers.to_numpy()
    decimal = (plain >= 0) & numbers.cast(pl.String).eq_missing(ids).to_numpy()
    keys: Ints = (plain.astype(np.uint64) + np.uint64(1 << 62)) * decimal
    if (others := ~decimal & ids.is_not_null().to_numpy()).any():
        hashes = map(xxh3_64_intdigest, ids.filter(others).cast(pl.Binary).to_list())
        keys[others] = np.fromiter(hashes, np.uint64) | np.uint64(3 << 62)
    return keys


def id_key(post_id: str) -> int:
    import polars as pl

    return int(id_keys(pl.Series([post_id.encode(errors="replace").decode()]))[0])


def author_keys(names: Sequence[str | None]) -> Ints:
    """Return one key for a name in any case, with or without its @; 0 for no name."""
    known, rows = distinct(names)
    plain = [name and name.strip().lstrip("@").lower().encode(errors="replace") for name in known]
    return np.array([xxh3_64_intdigest(own) if own else 0 for own in plain], np.uint64)[rows]


def language_key(tag: str | None) -> int:
    """Pack the two or three letters that open a language tag; 0 if it names no language.

    >>> language_of(language_key("pt-BR")), language_key("und")
    ('pt', 0)
    """
    code = (tag or "").replace("_", "-").partition("-")[0].strip().lower()
    if not (len(code) in (2, 3) and code.isascii() and code.isalpha()) or code == "und":
        return 0
    return sum((ord(letter) & 31) << 5 * place for place, letter in enumerate(code))


@cache
def language_of(key: int) -> str | None:
    return "".join(chr(96 + (key >> shift & 31)) for shift in (0, 5, 10) if key >> shift) or None


def picture_key(name: str, *, opened: bool = True) -> int:
    """Return the key of an opened picture's digest, which is odd, or of another's address, which is even."""
    return xxh3_64_intdigest(name.encode()) & ~1 | opened
