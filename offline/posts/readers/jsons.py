"""JSON exports and text logs as tables."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import polars as pl

from offline.posts.readers.cells import flat_cells, json_cells
from offline.posts.readers.lines import Decoded, decode_lines, is_json_lines, read_document
from offline.posts.readers.names import FIELDS, useful
from offline.posts.readers.shapes import Found, Unpacker
from offline.posts.readers.shapes.functions import Record
from offline.posts.readers.shapes.shape import Shape
from offline.posts.readers.streams import count, line_blocks
from offline.posts.readers.table import MAX_LINE_BYTES, Table, too_long

_LEVELS = 3
"""How deep a plain row's objects are opened into columns such as `user.name`."""


def read_json(head: str, pieces: Iterator[str], unpacker: Unpacker) -> Iterator[Table]:
    top, size = [head], len(head)
    while size <= MAX_LINE_BYTES and not re.search("[\r\n]", top[-1]):  # Does the first line ever end?
        if (more := next(pieces, None)) is None:
            break
        top.append(more)
        size += len(more)
    pieces = chain(top, pieces)
    if size > MAX_LINE_BYTES or not is_json_lines(head):
        yield from (_read_values("JSON", decoded, unpacker) for decoded in read_document(pieces))
        return
    line = 1
    for block in line_blocks(pieces):
        flat = _read_flat(block, line, unpacker)
        yield flat or _read_values("JSON Lines", decode_lines(block, line), unpacker)
        line += count(block, b"\n")


def read_log(
    pieces: Iterator[str], shape: Shape, pattern: re.Pattern[str], unpacker: Unpacker
) -> Iterator[Table]:
    """Read a record from each match's named groups. What follows it, up to the next, is its `rest`."""
    held, line = "", 1
    for block in chain(line_blocks(pieces), [b""]):
        text, found, at = held + block.decode(), Found(), 0
        matches = list(pattern.finditer(text))
        ends = [match.start() for match in matches[1:]] + [len(text)] * (not block)
        for match, end in zip(matches, ends, strict=False):  # The last may go on in the next block.
            line, at = line + text.count("\n", at, match.start()), match.start()
            unpacker.unpack(match.groupdict() | {"rest": text[match.end() : end]}, line, found, shape)
        start = matches[-1].start() if matches else 0
        held, line = text[start:], line + text.count("\n", at, start)
        if len(held) > MAX_LINE_BYTES:
            raise too_long(line)
        yield _table(shape.name, found, unpacker)


def _read_flat(block: bytes, line: int, unpacker: Unpacker) -> Table | None:
    """Take the short way if all lines are flat rows with the keys of the first or the documented ones."""
    first = decode_lines(block[: block.index(b"\n")]).values
    if not first or type(first[0]) is not dict or not unpacker.are_rows(list(first[0])):
        return None
    keys = sorted({*first[0], *FIELDS})
    cells = flat_cells(block, keys, useful(keys, unpacker.options))
    if cells is None:
        return None
    absent = [key for key in keys if key not in first[0] and (key not in cells or not cells[key].count())]
    names = [key for key in keys if key not in absent]
    lines = pl.int_range(line, line + cells.height, eager=True)
    return Table("JSON Lines", names, cells.drop(absent, strict=False), lines, needs_text=True)


def _read_values(format: str, decoded: Decoded, unpacker: Unpacker) -> Table:
    if len(decoded.values) > 1 and set(map(type, decoded.values)) == {dict}:
        keys = _keys(decoded.values)
        if unpacker.are_rows(keys) and not unpacker.may_nest(keys):
            return _table(format, Found(decoded.values, list(decoded.lines), decoded.broken), unpacker)
    found = Found(broken=decoded.broken)
    for value, line in zip(decoded.values, decoded.lines, strict=True):
        unpacker.unpack(value, line, found)
    return _table(format, found, unpacker)


def _table(format: str, found: Found, unpacker: Unpacker) -> Table:
    records, origins = found.rows, {}
    if found.shapes.total():
        format = found.shapes.most_common(1)[0][0]
        origins = next(shape for shape in unpacker.shapes if shape.name == format).origins()
    if dict in set(map(type, chain.from_iterable(map(dict.values, records)))):
        records = [dict(_flatten(record, "", _LEVELS)) for record in records]
    keys = _keys(records)
    cells, lines = json_cells(records, useful(keys, unpacker.options)), pl.Series(found.lines, dtype=pl.Int64)
    return Table(format, keys, cells, lines, found.broken, found.non_posts, True, origins, found.removals)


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
