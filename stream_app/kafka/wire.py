"""The records of NAME.posts: one JSON post, or many as JSON Lines.

A replay adds two other kinds of line: {"picture": {...}} for an opened picture, and {"rejected": {...}}
for a row that its reader could not use, so that the event accounts for that row too.
"""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import PurePath
from typing import Any

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from offline.pictures.picture import Picture
from offline.posts.post import SCHEMA, Rejection
from offline.posts.readers.checks import documented_lines, documented_posts
from offline.posts.readers.lines import decode_lines

LINE_BITS = 20
"""A line's position in its partition is `offset << LINE_BITS | line`, counting lines from 0."""
RECORD_BYTES = 500_000
"""A packed record ends with the last line that fits in this."""
MAX_PICTURE_BYTES = 600_000
MAX_REASON = 500


@dataclass(frozen=True, slots=True)
class RejectedLine:
    position: int
    reason: str
    content: bytes


@dataclass(frozen=True, slots=True)
class Lines:
    """All that some records of one partition hold, each kind in the order of its positions."""

    posts: pl.DataFrame
    positions: NDArray[np.int64]
    rejected: list[RejectedLine]
    pictures: list[Picture]


class _Extra(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    picture: Picture | None = None
    rejected: Rejection | None = None


def post_records(posts: pl.DataFrame) -> Iterator[bytes]:
    """Pack posts as JSON Lines, without the fields that none of them has."""
    if posts.is_empty():
        return
    known = [name for name in SCHEMA if name != "time_us" and posts[name].count()]
    if not posts["media"].list.len().sum():
        known.remove("media")
    time = pl.col("time_us").cast(pl.Datetime("us")).dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ").alias("time")
    buffer = io.BytesIO()
    posts.select(time, *known).write_ndjson(buffer)
    yield from _cut(buffer.getvalue())


def rejection_records(rejections: Sequence[Rejection]) -> Iterator[bytes]:
    # A file's folder says nothing about the row, and is nobody else's business.
    named = (replace(rejection, file=PurePath(rejection.file).name) for rejection in rejections)
    return _cut(msgspec.json.Encoder().encode_lines(_Extra(rejected=rejection) for rejection in named))


def picture_record(picture: Picture) -> bytes:
    return msgspec.json.encode(_Extra(picture=picture))


def _cut(data: bytes) -> Iterator[bytes]:
    start = 0
    while start < len(data):
        end = data.rfind(b"\n", start, start + RECORD_BYTES) + 1 or data.index(b"\n", start) + 1
        yield data[start:end]
        start = end


def read_records(partition: int, offsets: Sequence[int], values: Sequence[bytes | None]) -> Lines:
    """Read records in bulk. Whatever they hold, each line that is not blank is accounted for."""
    texts = [value.rstrip() if value else b"" for value in values]
    counts = [text.count(b"\n") + 1 for text in texts]
    rejected = []
    for at in [at for at, text in enumerate(texts) if not text or counts[at] > 1]:
        if not texts[at] or counts[at] > 1 << LINE_BITS:
            reason = f"record has over {1 << LINE_BITS:,} lines" if texts[at] else "empty record"
            rejected.append(RejectedLine(offsets[at] << LINE_BITS, reason, texts[at]))
            texts[at], counts[at] = b"", 1
        elif _is_one_value(texts[at]):  # a pretty-printed post
            texts[at], counts[at] = texts[at].replace(b"\n", b" "), 1
    firsts = np.array(list(accumulate(counts, initial=0)), np.int64)
    shifts = (np.array(offsets, np.int64) << LINE_BITS) - firsts[:-1]
    line_positions = np.repeat(shifts, counts) + np.arange(firsts[-1])

    data = b"\n".join(texts)
    posts = None if rejected else documented_lines(data)
    if posts is not None and not posts["fault"].count():  # the usual case: each line is a plain post
        return Lines(_with_ids(posts, partition, line_positions).drop("fault"), line_positions, [], [])
    records, numbers, faults = decode_lines(data, first_line=0)
    positions = line_positions[np.fromiter(numbers, np.int64)]
    posts = documented_posts(records)
    if b'"digests"' in data:
        posts = _with_digests(posts, records)
    pictures = []
    for at, fault in posts.with_row_index().select("index", "fault").drop_nulls().iter_rows():
        extra = _extra(records[at], fault)
        if isinstance(extra, Picture):
            pictures.append(extra)
        else:
            faults.append((numbers[at], extra))
    contents = data.split(b"\n") if faults else []
    rejected += [RejectedLine(int(line_positions[line]), reason, contents[line]) for line, reason in faults]

    good = posts["fault"].is_null()
    posts = _with_ids(posts, partition, positions).filter(good).drop("fault")
    return Lines(
        posts, positions[good.to_numpy()], sorted(rejected, key=lambda line: line.position), pictures
    )


def _is_one_value(text: bytes) -> bool:
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except (ValueError, RecursionError):
        return False
    return True


def _extra(record: Any, fault: str) -> Picture | str:
    """Return the picture in a line that is no post, or else the reason to reject the line."""
    try:
        extra = msgspec.convert(record, _Extra)
    except ValueError:
        return fault
    if picture := extra.picture:
        if len(picture.look) + len(picture.thumbnail) > MAX_PICTURE_BYTES:
            return f"picture is larger than {MAX_PICTURE_BYTES:,} bytes"
        return picture if _is_digest(picture.digest) else "picture has no valid digest"
    if row := extra.rejected:
        return f"{row.reason} ({row.file}, line {row.line})"[:MAX_REASON].encode(errors="replace").decode()
    return fault


def _with_digests(posts: pl.DataFrame, records: Sequence[Any]) -> pl.DataFrame:
    found: list[list[str | None] | None] = [None] * len(posts)
    wrong = []
    for at, (record, count) in enumerate(zip(records, posts["media"].list.len(), strict=True)):
        digests = record.get("digests") if type(record) is dict else None
        if digests is None:
            continue
        if type(digests) is list and len(digests) == count and all(map(_is_digest, digests)):
            found[at] = digests
        else:
            wrong.append(at)
    fault = pl.when(pl.row_index().is_in(wrong)).then(pl.lit("digests does not match media"))
    return posts.with_columns(
        pl.Series("digests", found, SCHEMA["digests"]), pl.col("fault").fill_null(fault)
    )


def _is_digest(value: object) -> bool:
    return value is None or (type(value) is str and len(value) <= 64 and value.isascii())


def _with_ids(posts: pl.DataFrame, partition: int, positions: NDArray[np.int64]) -> pl.DataFrame:
    if not posts["id"].has_nulls():
        return posts
    offset, line = (pl.lit(pl.Series(part)) for part in np.divmod(positions, 1 << LINE_BITS))
    return posts.with_columns(pl.col("id").fill_null(pl.format(f"kafka-{partition}-{{}}-{{}}", offset, line)))
