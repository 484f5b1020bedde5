"""Decoded JSON records into posts, each on its own: for Kafka and the live feeds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import polars as pl

from offline.posts.options import ReadOptions
from offline.posts.post import Batch, Rejection, Removal
from offline.posts.readers.checks import documented_posts
from offline.posts.readers.ids import IdMaker
from offline.posts.readers.shapes import Found, Unpacker
from offline.posts.readers.table import NOT_PUBLIC, REMOVAL_KINDS, Skip

__all__ = ["NOT_PUBLIC", "Records", "posts_of_records", "read_records"]


@dataclass(frozen=True, slots=True)
class Records:
    """What some records hold. Each is known by its index, which a page shares with all that is in it."""

    posts: pl.DataFrame
    """`id` is null where the record has none."""
    at: list[int]
    rejected: list[Skip]
    non_posts: list[Skip]
    """Sound records of other kinds, removals included."""
    removals: list[Removal]


def read_records(records: Sequence[object]) -> Records:
    """Read records of any known shape, or documented posts. No record raises, or bears on another."""
    found, unpack = Found(), _unpacker().unpack
    for at, record in enumerate(records):
        unpack(record, at, found)
    posts = documented_posts(found.rows)
    rows = pl.DataFrame([pl.Series("at", found.lines, pl.Int64), posts["fault"]])
    good = posts["fault"].is_null()
    rejected = sorted([*found.broken, *rows.drop_nulls().iter_rows()])
    at_good = rows["at"].filter(good).to_list()
    return Records(posts.filter(good).drop("fault"), at_good, rejected, found.non_posts, found.removals)


def posts_of_records(records: Sequence[object]) -> Batch:
    """Like `read_records`, as a batch. A rejection's `line` is its record's index.

    What is neither a post nor a removal is rejected as "not a post: KIND". A missing id is made from the
    time, author and text, so a record that is sent again is the same post.

    >>> batch = posts_of_records([{"time": 1715977800, "text": "Goal"}, {"remove": {"id": "7"}}, 5])
    >>> batch.posts["text"].to_list(), batch.removals, [(each.line, each.reason) for each in batch.rejected]
    (['Goal'], [Removal(by='id', name='7')], [(2, 'not a JSON object')])
    """
    read = read_records(records)
    others = [(at, f"not a post: {kind}") for at, kind in read.non_posts if kind not in REMOVAL_KINDS]
    rejected = [Rejection("", *skip) for skip in sorted(read.rejected + others)]
    return Batch(IdMaker(numbered=False).fill(read.posts), rejected, removals=read.removals)


@cache
def _unpacker() -> Unpacker:
    return Unpacker(ReadOptions())
