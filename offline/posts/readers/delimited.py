"""CSV and its kin. Polars parses each well-formed block; the csv module takes the others by the row."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import polars as pl

from offline.posts.options import ReadOptions
from offline.posts.readers.names import candidates, distinct, find_header, useful
from offline.posts.readers.streams import count, line_blocks
from offline.posts.readers.table import MAX_LINE_BYTES, NoPosts, Skip, Table, Unreadable, without_empty_rows

HEADER_ROWS = 50
"""How far down the header may stand."""
MAX_COLUMNS = 2000

_OPEN_QUOTE_BYTES = 1_000_000
"""A quote that is still open this far on was never meant to be closed."""
_Row = tuple[int, list[str]]
_FORMATS = {",": "CSV", "\t": "TSV", ";": "CSV with semicolons", "|": "CSV with bars"}

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))


@dataclass(frozen=True, slots=True)
class _Layout:
    separator: str
    names: list[str]
    kept: list[str]
    text_at: int
    fewest: int
    """A row with this many cells reaches the text and the time."""
    most: int
    """More than the names if the rows end in a separator that the header lacks."""


def read_delimited(pieces: Iterable[str], options: ReadOptions) -> Iterator[Table]:
    blocks = line_blocks(pieces)
    head = b""
    for block in blocks:
        head += block
        if count(head, b"\n") > HEADER_ROWS or len(head) > MAX_LINE_BYTES or _has_begun(head, options):
            break
    top = [line[:-1] for line in islice(io.BytesIO(head), HEADER_ROWS)]
    layout, header_at = _find_layout([line[:100_000].decode(errors="ignore") for line in top], options)
    titles = [(at + 1, "above the header") for at in range(header_at) if top[at].strip(b' \t,;|"')]
    line, rest = header_at + 2, b""
    for more in chain([head[sum(len(title) + 1 for title in top[: header_at + 1]) :]], blocks, [None]):
        data = rest + (more or b"")
        if more is None and not data:
            return
        strict = None if more is None else _read_strictly(data, layout, line)
        table, used = strict or _read_loosely(data, layout, line, last=more is None)
        table.non_posts.extend(titles)
        yield table
        line, rest, titles = line + count(data[:used], b"\n"), data[used:], []


def _has_begun(head: bytes, options: ReadOptions) -> bool:
    """Tell whether a header and a row have come, so that a slow pipe need not bring more."""
    lines = [line[:100_000].decode(errors="ignore") for line in head.split(b"\n")[:-2]]
    return any(find_header([re.split("[,\t;|]", line)[:MAX_COLUMNS]], options) == 0 for line in lines)


def _find_layout(lines: list[str], options: ReadOptions) -> tuple[_Layout, int]:
    """Choose the separator under which a row names the fields; failing that, the first of the widest rows."""
    if any("\0" in line for line in lines[:1]):
        raise NoPosts("is not text; give a CSV, JSON, Parquet or xlsx file.")
    tries = []
    for separator in _FORMATS:
        rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in lines]
        width = Counter(len(row) for row in rows if any(row)).most_common(1)
        if not width:
            raise NoPosts("is empty; give a file that holds posts.")
        at = find_header([row[:MAX_COLUMNS] for row in rows], options)
        named = at is not None
        if at is None:
            at = next(at for at, row in enumerate(rows) if any(row) and len(row) == width[0][0])
        tries.append((named, len(rows[at]), separator, at, rows))
    _, _, separator, at, rows = max(tries, key=lambda found: found[:2])
    if len(rows[at]) > MAX_COLUMNS:
        raise NoPosts(f"has more than {MAX_COLUMNS:,} columns; save only those of the posts.")
    names = distinct(rows[at])
    found = candidates(names, options)
    needed = [names.index(name) for name in found["text"][:1] + (found["time"] or found["id"][:1])]
    below = [row for row in csv.reader(lines[at + 1 :], delimiter=separator) if any(row)]
    padded = 2 * sum(len(row) == len(names) + 1 and not row[-1] for row in below) > len(below)
    text_at = needed[0] if needed else 0
    fewest = max(needed, default=0) + 1
    return _Layout(separator, names, list(useful(names, options)), text_at, fewest, len(names) + padded), at


def _read_strictly(data: bytes, layout: _Layout, line: int) -> tuple[Table, int] | None:
    """Read the block's whole rows if all follow RFC 4180; polars would mend or misread others silently."""
    used, open_quote = len(data), count(data, b'"') % 2
    while open_quote and used:
        end, used = used, data.rfind(b"\n", 0, used - 1) + 1
        open_quote ^= data.count(b'"', used, end) % 2
    if len(data) - used > _OPEN_QUOTE_BYTES or not used or len(layout.names) > 200:
        return None
    data, separator = data[:used], f"\\x{ord(layout.separator):02x}"
    inside = r'[^"\t]' if layout.separator == "\t" else '[^"]'
    cell = rf'(?:"(?:{inside}|"")*"|[^"\n{separator}]*)'
    rows = rf"\A(?:(?:{cell}(?:{separator}{cell}){{{len(layout.names) - 1}}})?\n)*\z"
    if not pl.Series([data]).cast(pl.String).str.contains(rows).item():
        return None
    header = layout.separator.join(map(str, range(len(layout.names))))
    frame = pl.read_csv(f"{header}\n".encode() + data, separator=layout.separator, infer_schema=False)
    lines = pl.int_range(line, line + frame.height, eager=True)  # An empty line is a row of nulls.
    if frame.height < count(data, b"\n"):
        breaks = frame.select(pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))).to_series()
        lines += breaks.cum_sum() - breaks
    frame, lines = without_empty_rows(frame, lines)
    cells = pl.DataFrame({name: frame[str(layout.names.index(name))] for name in layout.kept})
    return Table(_FORMATS[layout.separator], layout.names, cells, lines), used


def _read_loosely(data: bytes, layout: _Layout, line: int, last: bool) -> tuple[Table, int]:
    lines = [text + "\n" for text in data.decode().split("\n")[:-1]]
    rows: list[_Row] = []
    broken: list[Skip] = []
    at = reread = 0
    wait_from = len(lines) if last else count(data[:-_OPEN_QUOTE_BYTES], b"\n")
    while at < len(lines):
        row, taken, seen = _split_row(lines, at, layout)
        if row is None and at + seen > len(lines) and at >= wait_from:
            break  # The next block may close the quote.
        if (reread := reread + seen - taken) > 3 * len(lines) + 10_000:
            raise Unreadable(f"has too many unclosed quotes near line {line + at:,}; export it again.")
        if row is None:
            broken.append((line + at, "a quote is not closed"))
        elif "".join(row).strip():
            rows.append((line + at, row))
        at += taken
    if unquoted := _never_quotes([row for _, row in rows], layout):
        literal = enumerate((text[:-1].split(layout.separator) for text in lines[:at]), line)
        rows, broken = [(number, row) for number, row in literal if "".join(row).strip()], []
    rows, misfits = _fit(rows, layout, unquoted)
    columns = {name: layout.names.index(name) for name in layout.kept}
    cells = pl.DataFrame(
        {name: [row[at] if at < len(row) else None for _, row in rows] for name, at in columns.items()},
        schema=dict.fromkeys(columns, pl.String),
    )
    numbers = pl.Series([number for number, _ in rows], dtype=pl.Int64)
    table = Table(_FORMATS[layout.separator], layout.names, cells, numbers, broken + misfits)
    return table, len(data) - len("".join(lines[at:]).encode())


def _split_row(lines: list[str], at: int, layout: _Layout) -> tuple[list[str] | None, int, int]:
    """Return the cells of the row that starts at a line, or None; the lines it takes; and those looked at."""
    separator, width = layout.separator, len(layout.names)
    literal = lines[at][:-1].split(separator)
    if '"' not in lines[at]:
        return literal, 1, 1
    taken = 0

    def feed(mend: bool) -> Iterator[str]:
        nonlocal taken
        for taken in range(1, len(lines) - at + 1):
            text = lines[at + taken - 1]
            yield re.sub(rf'" +(?=[{separator}\n])', '"', text) if mend else text
        taken += 1

    farthest = 0
    # The second try forgives spaces after a closing quote, and quotes escaped with a backslash.
    for mend in (False, True):
        escape = "\\" if mend and '\\"' in lines[at] else None
        reader = csv.reader(
            feed(mend), delimiter=separator, skipinitialspace=True, strict=True, escapechar=escape
        )
        try:
            row = next(reader)
        except csv.Error:
            farthest = max(farthest, taken)
            continue
        # Many tools never quote between tabs, so a post that opens with a quote must not swallow the next.
        swallows = separator == "\t" and len(literal) == width and any("\t" in cell for cell in row)
        if not swallows and (taken == 1 or layout.fewest <= len(row) <= layout.most):
            return row, taken, max(farthest, taken)
        farthest = max(farthest, taken)
    balanced = lines[at].count('"') % 2 == 0 or (separator == "\t" and at + farthest <= len(lines))
    if len(literal) == width and (balanced or (separator == "\t" and _is_whole(lines, at + 1, width))):
        return literal, 1, farthest
    # Some tools put quotes around a text and leave those in it as they are.
    cells = re.findall(
        rf'(?:"(.*?)"|([^"{separator}]*))[{separator}]|(.)', lines[at][:100_000][:-1] + separator
    )
    if len(cells) == width and separator != "\t" and not any(stray for *_, stray in cells):
        return [quoted or plain for quoted, plain, _ in cells], 1, farthest
    return None, 1, farthest


def _is_whole(lines: list[str], at: int, width: int) -> bool:
    return at < len(lines) and lines[at].count("\t") == width - 1


def _is_wide(row: list[str], layout: _Layout) -> bool:
    return len(row) > layout.most or bool("".join(row[len(layout.names) :]).strip())


def _never_quotes(rows: list[list[str]], layout: _Layout) -> bool:
    """Tell a writer that quotes nothing. Its quotes are text, and its line breaks split posts."""
    wide = sum(_is_wide(row, layout) for row in rows)
    return wide >= 10 and wide > 10 * sum(layout.separator in "".join(row) for row in rows)


def _fit(rows: list[_Row], layout: _Layout, unquoted: bool) -> tuple[list[_Row], list[Skip]]:
    """Set apart the rows whose cells cannot be matched to the header with certainty."""
    width = len(layout.names)
    wide = [at for at, (_, row) in enumerate(rows) if _is_wide(row, layout)]
    short = [at for at, (_, row) in enumerate(rows) if len(row) < (width if unquoted else layout.fewest)]
    # Where the text is the first or the last cell, the other half of a split post looks like a whole row.
    step = 1 if layout.text_at == 0 else -1 if layout.text_at == width - 1 else 0
    reasons = (
        dict.fromkeys((at + step for at in short if unquoted), "part of a text that a line break split")
        | dict.fromkeys(short, "fewer cells than the header")
        | dict.fromkeys(wide, "more cells than the header, as from a separator in an unquoted text")
    )
    misfits = [(number, reasons[at]) for at, (number, _) in enumerate(rows) if at in reasons]
    return [row for at, row in enumerate(rows) if at not in reasons], misfits
