"""The records of NAME.posts: a JSON post or removal, ours or a platform's, or many as JSON Lines.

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
from offline.posts.post import SCHEMA, Rejection, Removal
from offline.posts.readers.checks import documented_lines
from offline.posts.readers.lines import decode_lines
from offline.posts.readers.records import read_records as read_decoded
from offline.posts.readers.table import NOT_PUBLIC, REMOVAL_KINDS
from stream_app.kafka.address import FILLER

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
    removals: list[Removal]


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


def removal_records(removals: Sequence[Removal]) -> Iterator[bytes]:
    return _cut(msgspec.json.Encoder().encode_lines({"remove": {each.by: each.name}} for each in removals))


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
    if FILLER in values:
        kept = [at for at, value in enumerate(values) if value != FILLER]
        offsets, values = [offsets[at] for at in kept], [values[at] for at in kept]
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
        return Lines(_with_ids(posts, partition, line_positions).drop("fault"), line_positions, [], [], [])
    records, numbers, faults = decode_lines(data, first_line=0)
    found, pictures = read_decoded(records), []
    skipped = [(at, f"not a post: {kind}") for at, kind in found.non_posts if kind not in REMOVAL_KINDS]
    for at, fault in (*found.rejected, *skipped):
        extra = _extra(records[at], fault)
        if isinstance(extra, Picture):
            pictures.append(extra)
        else:
            faults.append((numbers[at], extra))
    posts, lines = found.posts, np.array([numbers[at] for at in found.at], np.int64)
    if b'"digests"' in data:
        posts, wrong = _with_digests(posts, [records[at] for at in found.at])
        faults += [(line, "digests does not match media") for line in lines[wrong].tolist()]
        posts, lines = posts.filter(~wrong), lines[~wrong]
    contents = data.split(b"\n") if faults else []
    for line, reason in faults:  # what is private is not repeated on another topic
        content = b"" if NOT_PUBLIC in reason else contents[line]
        rejected.append(RejectedLine(int(line_positions[line]), reason, content))
    rejected.sort(key=lambda line: line.position)
    positions = line_positions[lines]
    return Lines(_with_ids(posts, partition, positions), positions, rejected, pictures, found.removals)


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


def _with_digests(posts: pl.DataFrame, records: Sequence[Any]) -> tuple[pl.DataFrame, NDArray[np.bool_]]:
    """Also tell which posts have digests that do not fit their media."""
    found: list[list[str | None] | None] = [None] * len(posts)
    wrong = np.zeros(len(posts), bool)
    for at, (record, count) in enumerate(zip(records, posts["media"].list.len(), strict=True)):
        digests = record.get("digests") if type(record) is dict else None
        if type(digests) is list and len(digests) == count and all(map(_is_digest, digests)):
            found[at] = digests
        else:
            wrong[at] = digests is not None
    return posts.with_columns(pl.Series("digests", found, SCHEMA["digests"])), wrong


def _is_digest(value: object) -> bool:
    return value is None or (type(value) is str and len(value) <= 64 and value.isascii())


def _with_ids(posts: pl.DataFrame, partition: int, positions: NDArray[np.int64]) -> pl.DataFrame:
    if not posts["id"].has_nulls():
        return posts
    offset, line = (pl.lit(pl.Series(part)) for part in np.divmod(positions, 1 << LINE_BITS))
    return posts.with_columns(pl.col("id").fill_null(pl.format(f"kafka-{partition}-{{}}-{{}}", offset, line)))
