"""JSON exports as tables."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import polars as pl

from offline.posts.options import ReadOptions
from offline.posts.readers.cells import flat_cells, json_cells
from offline.posts.readers.lines import Decoded, decode_lines, is_json_lines, read_document
from offline.posts.readers.names import FIELDS, candidates, useful
from offline.posts.readers.platforms import MARKS, unpack
from offline.posts.readers.platforms.record import Platform, Record
from offline.posts.readers.streams import count, line_blocks
from offline.posts.readers.table import Skip, Table

_LEVELS = 3
"""How deep a plain row's objects are opened into columns such as `user.name`."""


def read_json(head: str, pieces: Iterator[str], options: ReadOptions) -> Iterator[Table]:
    pieces = chain([head], pieces)
    if not is_json_lines(head):
        yield from (_read_values("JSON", decoded, options) for decoded in read_document(pieces))
        return
    line = 1
    for block in line_blocks(pieces):
        yield _read_flat(block, line, options) or _read_values(
            "JSON Lines", decode_lines(block, line), options
        )
        line += count(block, b"\n")


def _read_flat(block: bytes, line: int, options: ReadOptions) -> Table | None:
    """Take the short way if all lines are flat rows with the keys of the first or the documented ones."""
    first = decode_lines(block[: block.index(b"\n")]).values
    if not first or type(first[0]) is not dict or not _are_rows(list(first[0]), options):
        return None
    keys = sorted({*first[0], *FIELDS})
    cells = flat_cells(block, keys, useful(keys, options))
    if cells is None:
        return None
    absent = [key for key in keys if key not in first[0] and (key not in cells or not cells[key].count())]
    names = [key for key in keys if key not in absent]
    lines = pl.int_range(line, line + cells.height, eager=True)
    return Table("JSON Lines", names, cells.drop(absent, strict=False), lines, needs_text=True)


def _are_rows(keys: list[str], options: ReadOptions) -> bool:
    return MARKS.isdisjoint(keys) and bool(candidates(keys, options)["text"])


def _read_values(format: str, decoded: Decoded, options: ReadOptions) -> Table:
    if len(decoded.values) > 1 and set(map(type, decoded.values)) == {dict}:
        keys = _keys(decoded.values)
        if _are_rows(keys, options):
            return _table(format, decoded, keys, options)
    return _unpacked(format, decoded, options)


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
