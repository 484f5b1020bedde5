"""Stage 1, for files and for Kafka alike: posts in, rows out."""

from collections.abc import Iterator
from itertools import chain, repeat

import msgspec
import numpy as np
import polars as pl
import xxhash

from offline.base.kernels import Ints
from offline.model.assignment import analyse
from offline.model.model import Model
from offline.posts.readers.ids import IDENTITY
from stream_app.engine.grid.columns import Columns
from stream_app.engine.rows import MAX_ROW_BYTES, MAX_ROW_POSTS, Body, Row, picture_row, post_row
from stream_app.engine.traits import traits

__all__ = ["assign", "picture_row"]

_MAX_REPOSTS = (1 << 28) - 2


def assign(model: Model, posts: pl.DataFrame) -> Iterator[Row]:
    """Give each post its topic, and yield the posts in order, in runs that fit a Kafka record."""
    if posts.is_empty():
        return
    bodies = _bodies(posts)
    encoded = list(map(msgspec.msgpack.Encoder().encode, bodies))
    columns = _columns(model, posts, bodies, encoded)
    sizes = np.fromiter(map(len, encoded), np.int64) + 64 + 5 * columns.term_count
    ends = np.cumsum(sizes + 8 * columns.picture_count.astype(np.int64))
    low = used = 0
    while low < len(columns):
        fitting = int(np.searchsorted(ends, used + MAX_ROW_BYTES - 1000))
        high = min(max(fitting, low + 1), low + MAX_ROW_POSTS)
        yield post_row(columns.slice(low, high), encoded[low:high])
        low, used = high, ends[high - 1]


def _bodies(posts: pl.DataFrame) -> list[Body]:
    posts = posts.with_columns(pl.when(pl.col("media").list.len() > 0).then(pl.col("media", "digests")))
    fields = (posts[name] for name in Body.__struct_fields__)
    return list(map(Body, *(f.to_list() if f.count() else repeat(None) for f in fields)))


def _columns(model: Model, posts: pl.DataFrame, bodies: list[Body], encoded: list[bytes]) -> Columns:
    analysis = analyse(model, posts["text"])
    reposts = posts["reposts"].fill_null(-1).clip(-1, _MAX_REPOSTS).to_numpy()
    pictures = {at: bodies[at].pictures() for at in (posts["media"].list.len() > 0).arg_true()}
    picture_count, opened = np.zeros((2, len(posts)), np.uint64)
    picture_count[list(pictures)] = [len(found) for found in pictures.values()]
    opened[list(pictures)] = [
        sum(bool(digest) for _, digest in found.values()) for found in pictures.values()
    ]
    # Of two records of one post, prefer the one whose pictures were opened, then the later count of reposts.
    content = np.fromiter(map(xxhash.xxh32_intdigest, encoded), np.uint64)
    version = np.minimum(opened, 15) << 60 | (reposts + 1).astype(np.uint64) << 32 | content
    nowhere = np.zeros(len(posts))
    return Columns.of(
        {column.name: column.to_numpy() for column in traits(posts)}
        | {
            "time_us": posts["time_us"].to_numpy(),
            "id_key": _id_keys(posts),
            "version": version,
            "copy_key": analysis.copy_key,
            "author_key": _author_keys(posts["author"]),
            "reposts": reposts,
            "topic": analysis.topic,
            "row": nowhere,
            "line": nowhere,
            "term_count": np.diff(analysis.indptr),
            "terms": analysis.terms,
            "term_counts": analysis.counts,
            "picture_count": picture_count,
            "picture_keys": np.fromiter(chain.from_iterable(pictures.values()), np.uint64),
        }
    )


def _hashes(strings: pl.Series) -> Ints:
    return np.fromiter(map(xxhash.xxh3_64_intdigest, strings.cast(pl.Binary).to_list()), np.uint64)


def _id_keys(posts: pl.DataFrame) -> Ints:
    """Give one key to the records of one post, in the order of decimal ids. The top two bits tell the kind.

    0: a short id, which may be a row number, and then 35 bits of its identity's hash.
    1 and 2: a decimal id below 2⁶³.   3: 62 bits of the hash of any other id.
    """
    ids, identities = posts["id"], posts.select(IDENTITY).to_series()
    numbers = ids.cast(pl.Int64, strict=False)
    decimal = ((numbers >= 0) & (numbers.cast(pl.String) == ids)).fill_null(False).to_numpy()
    values = numbers.fill_null(0).to_numpy().astype(np.uint64)
    keys = values + np.uint64(1 << 62)
    hashed = ~decimal | (identities != ids).to_numpy()
    hashes, short = _hashes(identities.filter(hashed)), (decimal & (values < 1 << 27))[hashed]
    keys[hashed] = np.where(short, values[hashed] << 35 | hashes >> 29, hashes | np.uint64(3 << 62))
    return keys


def _author_keys(authors: pl.Series) -> Ints:
    keys = np.zeros(len(authors), np.uint32)
    keys[authors.is_not_null().to_numpy()] = np.maximum(_hashes(authors.drop_nulls()) >> 32, 1)
    return keys
