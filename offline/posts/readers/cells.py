"""Values of any type, from JSON or a data frame, as the strings that a table's cells hold."""

import ast
import json
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any

import msgspec
import polars as pl

WRONG_TYPE = "\x00wrong type"
"""Stands in the cell of a value that its field cannot have, such as a list for a text."""
LISTED = "\x1f"
"""Stands before each picture in a cell whose pictures have been told apart."""

_NULL = type(None)
_LENIENT = ("edited", "account", "language", "sensitive", "private")
"""Other tools use these names for other things, so an odd value is unknown and no fault."""
_PICTURE_KEYS = (
    *("thumbnailUrl", "preview_image_url", "media_url_https", "media_url"),
    *("fullUrl", "url", "path", "src"),
)
_VIDEO = re.compile(r"\.(?:mp4|m3u8|webm|mov|mp3)(?:\?|$)", re.IGNORECASE)


def json_cells(records: Sequence[Mapping[str, Any]], keys: Mapping[str, str]) -> pl.DataFrame:
    """Return a column for each key, given the field that the key may hold."""
    return pl.DataFrame(
        [as_cells([record.get(key) for record in records], field).alias(key) for key, field in keys.items()]
    )


def flat_cells(data: bytes, keys: Sequence[str], fields: Mapping[str, str]) -> pl.DataFrame | None:
    """Like `json_cells`, straight from JSON Lines and several times faster, with a row for each line.

    None unless every line is an object without nesting and with no other keys.
    """
    try:
        rows = list(map(_row_decoder(tuple(keys)).decode, data.removesuffix(b"\n").split(b"\n")))
    except (ValueError, msgspec.DecodeError):
        return None
    columns = {key: list(map(attrgetter(f"k{keys.index(key)}"), rows)) for key in fields}
    return pl.DataFrame([as_cells(values, fields[key]).alias(key) for key, values in columns.items()])


@lru_cache(maxsize=16)
def _row_decoder(keys: tuple[str, ...]) -> msgspec.json.Decoder[Any]:
    value = str | int | float | bool | tuple[str, ...] | None
    names = {f"k{at}": key for at, key in enumerate(keys)}
    fields: list[Any] = [(name, value, None) for name in names]
    return msgspec.json.Decoder(
        msgspec.defstruct("Row", fields, rename=names, gc=False, forbid_unknown_fields=True)
    )


def as_cells(values: list[Any], field: str) -> pl.Series:
    if field == "media":
        values = [_listed(value) if value else None for value in values]
    kinds = set(map(type, values))
    if field in _LENIENT and not kinds <= {str, _NULL}:
        values = [str(value) if isinstance(value, str | int | float) else None for value in values]
        kinds = {str}
    if field == "reposts" and kinds <= {int, _NULL}:
        return pl.Series(values, dtype=pl.Int64, strict=False).cast(pl.String)
    if kinds <= {_NULL}:
        return pl.Series(dtype=pl.String).clear(len(values))
    if kinds <= {int, _NULL} and field != "text":
        values = [value if value is None else str(value) for value in values]
    elif not kinds <= {str, _NULL}:
        numbers = () if field == "text" else (int, float)
        values = [
            value if type(value) in (str, _NULL) else repr(value) if type(value) in numbers else WRONG_TYPE
            for value in values
        ]
    try:
        return pl.Series(values, dtype=pl.String)
    except UnicodeEncodeError:  # Half an emoji, left by a tool that cut the text short.
        return pl.Series(
            [value and re.sub("[\ud800-\udfff]", "\ufffd", value) for value in values], dtype=pl.String
        )


def _listed(value: Any) -> str:
    if isinstance(value, str):
        return value
    pictures = [_address(item) or "" for item in (value if isinstance(value, list | tuple) else [value])]
    if not all(isinstance(picture, str) for picture in pictures):
        return WRONG_TYPE
    return "".join(LISTED + picture for picture in pictures if picture)


def _address(item: Any) -> Any:
    return next(filter(None, map(item.get, _PICTURE_KEYS)), "") if isinstance(item, dict) else item


def list_pictures(cell: str) -> str:
    """Tell apart the pictures in a cell, be it a JSON, Python or R list or names between separators.

    >>> list_pictures("media/first night.jpg; https://example.org/a,b.png").split(LISTED)[1:]
    ['media/first night.jpg', 'https://example.org/a,b.png']
    """
    if cell.startswith(("[", "{", "c(")):
        for parse in (json.loads, ast.literal_eval):
            try:
                return _listed(parse(cell)).replace(WRONG_TYPE, "")
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
        # snscrape prints its objects, with several addresses for each picture.
        found = re.findall(r"(?:fullUrl|thumbnailUrl)='([^']+)'", cell) or re.findall(
            r"""["']([^"']+)["']""", cell
        )
    else:
        found = re.split(
            r"(?i)[|;\n]|[,\s](?=https?://)|(?:(?<=\.jpg|\.png|\.gif)|(?<=\.jpeg|\.webp))[,\s]", cell
        )
    names = (name.strip(" ,") for name in found)
    return "".join(
        LISTED + name for name in names if ("." in name or "/" in name) and not _VIDEO.search(name)
    )
