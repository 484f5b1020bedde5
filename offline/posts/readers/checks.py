"""Cells into posts: the same checks for every file and for every record on Kafka."""

import html
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from html.entities import html5
from typing import Any

import polars as pl

from offline.posts.post import MAX_POST_BYTES, SCHEMA
from offline.posts.readers.cells import LISTED, WRONG_TYPE, flat_cells, json_cells, list_pictures
from offline.posts.readers.clock import Clock, are_possible, parse_times
from offline.posts.readers.ids import tidy_ids
from offline.posts.readers.names import FIELDS
from offline.posts.readers.table import NOT_PUBLIC

BLANKS = ("", "NA", "N/A", "#N/A", "NaN", "nan", "None", "null", "NULL", "<NA>", "NaT", "\\N")
"""How R, pandas, spreadsheets and databases write a missing value. As a text, each is a word."""

_ENTITY = r"&(?:[a-zA-Z][a-zA-Z0-9]{1,30}|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});"
_UTC = Clock()
_ABSENT = pl.DataFrame([{"media": []}], SCHEMA | {"fault": pl.String()}).to_dict()
"""What each column holds for a post that does not have that field."""
_DOCUMENTED = {field: field for field in FIELDS} | {"lang": "language", "edited_us": "edited"}
_DOCUMENTED |= {"visibility": "private"}
_NO_LANGUAGE = ["und", "un", "zxx", "art", "qam", "qct", "qht", "qme", "qst"]
_YES = r"(?i)^(?:true|t|yes|1|1\.0)$"
_CLOSED = r"(?im)^(?:true|yes|1|1\.0|private|direct|protected|followers|friends|limited|self)(?:[_ -]?only)?$"


def documented_posts(records: Sequence[Any]) -> pl.DataFrame:
    """Check decoded JSON values as the documented post. The result is that of `to_posts`."""
    objects = [record if type(record) is dict else {} for record in records]
    used = {"time", "text"}.union(*objects)
    posts = _documented(
        json_cells(objects, {key: field for key, field in _DOCUMENTED.items() if key in used})
    )
    is_object = pl.Series([type(record) is dict for record in records], dtype=pl.Boolean)
    return posts.with_columns(fault=pl.when(is_object).then("fault").otherwise(pl.lit("not a JSON object")))


def documented_lines(data: bytes) -> pl.DataFrame | None:
    """Give `documented_posts` of JSON Lines the short way, if each line is a flat object of known fields."""
    first = data[: data.find(b"\n")]
    usual = {key: field for key, field in _DOCUMENTED.items() if f'"{key}"'.encode() in first}
    for fields in ({"time": "time", "text": "text"} | usual, _DOCUMENTED):
        if (cells := flat_cells(data, list(fields), fields)) is not None:
            return _documented(cells)
    return None


def _documented(cells: pl.DataFrame) -> pl.DataFrame:
    keys = {
        field: [key for key in cells.columns if _DOCUMENTED[key] == field] for field in _DOCUMENTED.values()
    }
    columns = {field: reduce(pl.Series.fill_null, cells[names]) for field, names in keys.items() if names}
    return to_posts(pl.DataFrame(columns))


def to_posts(cells: pl.DataFrame, clock: Clock = _UTC) -> pl.DataFrame:
    """Turn string columns named after fields, of which `time` and `text` are needed, into posts.

    The result has, row for row, the columns of SCHEMA and `fault`: null for a good post, else the reason
    to reject it. `id` is null where the record had none, or one that a spreadsheet ruined.
    """
    oversized = cells.select(pl.sum_horizontal(pl.all().str.len_bytes()) > MAX_POST_BYTES).to_series()
    if oversized.any():
        cells = cells.select(pl.when(~oversized).then(pl.all()))
    present = [name for name in cells.columns if cells[name].count()]
    given = {name: without_blanks(cells[name]) for name in present if name != "text"}
    time = given.pop("time", cells["time"])
    readers = {"id": tidy_ids, "repost_of": tidy_ids, "reposts": _counts, "media": _pictures}
    readers |= {"version_of": tidy_ids, "account": tidy_ids, "language": _languages}
    readers |= {"sensitive": lambda cells: cells.str.contains(_YES)}
    columns = {name: readers[name](values) if name in readers else values for name, values in given.items()}
    columns |= {"time_us": parse_times(time, clock), "text": _plain(cells["text"])}
    if "edited" in columns:
        columns["edited_us"] = parse_times(columns["edited"], replace(clock, start_us=None))
    if "version_of" in columns and "id" in columns:
        columns["version_of"] = columns["version_of"].set(
            columns["version_of"].eq_missing(columns["id"]), None
        )

    faults = [
        *([(given["private"].str.contains(_CLOSED), NOT_PUBLIC)] if "private" in given else []),
        (oversized, f"post is larger than {MAX_POST_BYTES:,} bytes"),
        *((cells[name] == WRONG_TYPE, f"{name} has the wrong type") for name in present),
        (cells["text"].is_null(), "no text"),
        (time.is_null(), "no time"),
    ]
    found = [pl.when(rows).then(pl.lit(reason)) for rows, reason in faults if rows.any()]
    if not (possible := are_possible(columns["time_us"])).all():
        found.append(pl.when(~possible).then(_time_fault(time, columns["time_us"])))
    if "media" in columns:
        columns["media"] = columns["media"].fill_null([])
    absent = {
        name: blank.new_from_index(0, len(cells)) for name, blank in _ABSENT.items() if name not in columns
    }
    posts = pl.DataFrame({name: (columns | absent)[name] for name in _ABSENT})
    return posts.with_columns(fault=pl.coalesce(found)) if found else posts


def without_blanks(cells: pl.Series) -> pl.Series:
    cell = pl.first().str.strip_chars()
    return cells.to_frame().select(pl.when(~cell.is_in(BLANKS)).then(cell)).to_series()


def _time_fault(written: pl.Series, time_us: pl.Series) -> pl.Expr:
    value = pl.lit(written)
    calendar = value.str.contains(r"^\d{4,}-\d\d-\d\d(?:[T ][\d:.]+(?:Z|[+-][\d:]+)?)?$")
    kind = (
        pl.when(pl.lit(time_us).is_not_null() | calendar)
        .then(pl.lit("impossible"))
        .otherwise(pl.lit("unreadable"))
    )
    return pl.format("{} time: {}", kind, value.str.slice(0, 60))


def _mend(cells: pl.Series, rows: pl.Series, mend: Callable[[str], str]) -> pl.Series:
    """Pass only the few cells that need it through Python."""
    at = rows.arg_true()
    return cells.clone().scatter(at, [mend(cell) for cell in cells.gather(at)]) if len(at) else cells


def _plain(texts: pl.Series) -> pl.Series:
    return _mend(texts, texts.str.contains(_ENTITY), _unescape).str.strip_chars()


def _unescape(text: str) -> str:
    """Undo entities, also those escaped several times over, so that reading a post again changes nothing.

    >>> _unescape("R&amp;amp;B &lt;3 example.org/?a=1&copy=2&region;")
    'R&B <3 example.org/?a=1&copy=2&region;'
    """
    for _ in range(8):
        before, text = text, re.sub(_ENTITY, _character, text)
        if text == before or "&" not in text:
            break
    return text


def _character(entity: re.Match[str]) -> str:
    return html.unescape(entity[0]) if entity[0][1] == "#" else html5.get(entity[0][1:], entity[0])


def _counts(cells: pl.Series) -> pl.Series:
    """Read 1234, 1234.0, 1,234 and 1.2K. Anything else is unknown, which is no reason to lose a post."""
    counts = cells.cast(pl.Int64, strict=False)
    if counts.null_count() > cells.null_count():
        cell = pl.first().str.normalize("NFKC").str.to_lowercase()
        grouped = cell.str.extract(r"^([1-9]\d{0,2}(?:[,.' ]\d{3})+)$").str.replace_all(r"\D", "")
        number = cell.str.strip_chars_end("km ").str.replace(",", ".").cast(pl.Float64, strict=False)
        unit = pl.when(cell.str.ends_with("k")).then(1e3).when(cell.str.ends_with("m")).then(1e6).otherwise(1)
        loose = pl.coalesce(
            grouped.cast(pl.Int64, strict=False), (number * unit).round().cast(pl.Int64, strict=False)
        )
        counts = counts.fill_null(cells.to_frame().select(loose).to_series())
    return counts.set((counts < 0).fill_null(False), None)


def _languages(cells: pl.Series) -> pl.Series:
    """Keep the language of a tag such as pt-BR. X has codes for no language, and two outdated ones."""
    codes = cells.str.to_lowercase().str.extract(r"^([a-z]{2,3})(?:[-_]|$)")
    return codes.replace({"in": "id", "iw": "he"}).replace(_NO_LANGUAGE, None)


def _pictures(cells: pl.Series) -> pl.Series:
    cells = cells.str.replace(r"(?i)^[\w:/.-]+\.(?:jpe?g|png|gif|webp)$", LISTED + "$0")
    cells = _mend(cells, ~cells.str.starts_with(LISTED), list_pictures)
    return cells.str.replace_all("&amp;", "&", literal=True).str.split(LISTED).list.slice(1)
