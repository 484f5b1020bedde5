"""A record: one reading of a post, as fixed-width keys. It outlives the post's text."""

from enum import IntEnum, IntFlag
from typing import Any

import numpy as np
import polars as pl
import xxhash
from numpy.typing import NDArray

from offline.base.arrays import distinct
from offline.base.kernels import Ints, Mask
from stream_app.engine.bodies import Body
from stream_app.engine.keys import author_keys, id_keys
from stream_app.storage.record.wording import wordings

RECORD = np.dtype(
    [
        ("time_us", "<i8"),
        ("id_key", "<u8"),
        ("origin_key", "<u8"),  # of `version_of`; like the other keys, 0 if there is none
        ("edited_us", "<i8"),
        ("text_key", "<u8"),
        ("author_key", "<u8"),
        ("account_key", "<u8"),
        ("source_key", "<u8"),  # of `repost_of`
        ("quoted_author_key", "<u8"),  # this and the next three: see `Wordings`
        ("quoted", "<u8"),
        ("wording", "<u8"),
        ("opening", "<u8"),
        ("version", "<u8"),  # of records that are equal in their times, the highest stands
        ("reposts", "<i4"),
        ("flags", "<u2"),
        ("state", "<u2"),
    ]
)
Records = NDArray[Any]


class State(IntEnum):
    STANDING = 0
    REPLACED = 1
    """Another record of its post stands, or would."""
    REMOVED = 2
    """It would stand, but its post is removed."""
    REPEATED = 3
    """Another record says all that it does, so it is not kept."""


class Flag(IntFlag):
    WEAK_ID = 1
    WEAK_ORIGIN = 2
    UNSIGNED = 4
    """Its text is long enough to be its own, and it has no handle by which a repost could name it."""
    ADDRESS = 8
    """Its id is an address, such as Bluesky's at://."""


_WEAK = r"^(?:[0-9]{1,8}|[0-9]{15}0+)$"
"""A row number, or an id that a spreadsheet may have rounded. Different posts share such ids."""
_DISTINCT_BYTES = 20
_MAX_REPOSTS = (1 << 28) - 2


def records_of(posts: pl.DataFrame, bodies: list[Body], encoded: list[bytes]) -> Records:
    records = np.zeros(len(posts), RECORD)
    records["time_us"] = posts["time_us"].to_numpy()
    if posts["edited_us"].count():
        records["edited_us"] = posts["edited_us"].fill_null(0).to_numpy()
    counted = posts["reposts"].count()
    records["reposts"] = posts["reposts"].fill_null(-1).to_numpy().clip(-1, _MAX_REPOSTS) if counted else -1
    for key, name in (("id_key", "id"), ("origin_key", "version_of"), ("source_key", "repost_of")):
        if posts[name].count():
            records[key] = id_keys(posts[name])
    for key, name in (("author_key", "author"), ("account_key", "account")):
        if posts[name].count():
            records[key] = author_keys(posts[name].to_list())
    texts, rows = distinct(posts["text"].cast(pl.Binary).to_list())
    found, quoted_authors = wordings(texts), np.zeros(len(texts), np.uint64)
    quoted_authors[found.quoted != 0] = author_keys(found.quoted_authors)
    records["wording"], records["opening"] = found.wording[rows], found.opening[rows]
    records["quoted"], records["quoted_author_key"] = found.quoted[rows], quoted_authors[rows]
    records["text_key"] = np.fromiter(map(xxhash.xxh3_64_intdigest, texts), np.uint64, len(texts))[rows]
    for row in np.flatnonzero(rows == texts.index(b"")).tolist() if b"" in texts else ():
        records["text_key"][row] = xxhash.xxh3_64_intdigest(" ".join(bodies[row].media or ()).encode())
    unsigned = _matches(posts["author"], r"^\d*$|\s", null=True) & (found.size >= _DISTINCT_BYTES)[rows]
    records["flags"] = (
        _matches(posts["id"], _WEAK) * Flag.WEAK_ID.value
        | _matches(posts["version_of"], _WEAK) * Flag.WEAK_ORIGIN.value
        | _matches(posts["id"], "://") * Flag.ADDRESS.value
        | unsigned * Flag.UNSIGNED.value
    )
    records["version"] = _versions(posts, records["reposts"], encoded)
    return records


def has(records: Records, flag: Flag) -> Mask:
    found: Mask = records["flags"] & flag.value > 0
    return found


def mixed(*columns: Ints | int) -> Ints:
    """Hash several keys into one, with splitmix64's finaliser. The first is an array."""
    key = np.zeros(np.shape(columns[0]), np.uint64)
    for column in columns:
        key = (key ^ np.asarray(column).astype(np.uint64)) + np.uint64(0x9E3779B97F4A7C15)
        key = (key ^ key >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        key = (key ^ key >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        key ^= key >> np.uint64(31)
    return key


def _matches(strings: pl.Series, pattern: str, *, null: bool = False) -> Mask:
    if not strings.count():
        return np.full(len(strings), null)
    return strings.str.contains(pattern).fill_null(null).to_numpy()


def _versions(posts: pl.DataFrame, reposts: Ints, encoded: list[bytes]) -> Ints:
    """Prefer the record whose pictures were opened, then the later count of reposts, then a fixed hash."""
    versions = np.fromiter(map(xxhash.xxh32_intdigest, encoded), np.uint64, len(encoded))
    if posts["digests"].count():
        opened = posts["digests"].list.eval(pl.element() != "").list.sum().fill_null(0).clip(0, 15)
        versions |= opened.to_numpy().astype(np.uint64) << np.uint64(60)
    return versions | (reposts + 1).astype(np.uint64) << np.uint64(32)
