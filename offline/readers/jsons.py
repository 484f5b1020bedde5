"""JSON exports as tables."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import polars as pl

from offline.read_options import ReadOptions
from offline.readers.cells import json_cells
from offline.readers.lines import Decoded, is_json_lines, read_document, read_lines
from offline.readers.names import candidates, useful
from offline.readers.platforms import MARKS, unpack
from offline.readers.platforms.record import Platform, Record
from offline.readers.table import Skip, Table

_LEVELS = 3
"""How deep a plain row's objects are opened into columns such as `user.name`."""


def read_json(head: str, pieces: Iterator[str], options: ReadOptions) -> Iterator[Table]:
    format, read = ("JSON Lines", read_lines) if is_json_lines(head) else ("JSON", read_document)
    for decoded in read(chain([head], pieces)):
        keys = _keys(decoded.values) if set(map(type, decoded.values)) == {dict} else []
        if len(decoded.values) > 1 and MARKS.isdisjoint(keys) and candidates(keys, options)["text"]:
            yield _table(format, decoded, keys, options)
        else:
            yield _unpacked(format, decoded, options)


def _unpacked(format: str, decoded: Decoded, options: ReadOptions) -> Table:
    records, lines, broken = [], [], decoded.broken
    non_posts: list[Skip] = []
    platforms: dict[str, Platform] = {}
    counts: Counter[str] = Counter()
    for value, line in zip(decoded.values, decoded.lines, strict=True):
        for record, platform, is_broken in unpack(value, options):
            if isinstance(record, str):
                (broken if is_broken else non_posts).append((line, record))
                continue
            records.append(record)
            lines.append(line)
            if platform:
                platforms[platform.name] = platform
                counts[platform.name] += 1
    origins: dict[str, str] = {}
    if counts:
        format = counts.most_common(1)[0][0]
        origins = platforms[format].origins
    table = _table(format, Decoded(records, lines, broken), _keys(records), options)
    table.non_posts.extend(non_posts)
    table.origins.update(origins)
    return table


def _table(format: str, decoded: Decoded, keys: list[str], options: ReadOptions) -> Table:
    records = decoded.values
    if dict in set(map(type, chain.from_iterable(map(dict.values, records)))):
        records = [dict(_flatten(record, "", _LEVELS)) for record in records]
        keys = _keys(records)
    lines = pl.Series(decoded.lines, dtype=pl.Int64)
    return Table(
        format, keys, json_cells(records, useful(keys, options)), lines, decoded.broken, needs_text=True
    )


def _keys(records: Sequence[Record]) -> list[str]:
    return sorted(set().union(*records))


def _flatten(record: Record, prefix: str, levels: int) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if type(value) is not dict or not levels or key == "media":
            yield prefix + key, value
        elif len(value) == 1 and next(iter(value)).startswith("$"):  # MongoDB's {"$date": ...}
            yield prefix + key, next(iter(value.values()))
        else:
            yield from _flatten(value, f"{prefix}{key}.", levels - 1)
