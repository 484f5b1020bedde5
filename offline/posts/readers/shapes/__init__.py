"""The one routine that finds posts in JSON values, by the shapes in this folder's TOML files."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

from offline.posts.options import ReadOptions
from offline.posts.post import Removal
from offline.posts.readers.names import asked, candidates
from offline.posts.readers.shapes.functions import Record
from offline.posts.readers.shapes.shape import Shape, known_shapes, own_shapes
from offline.posts.readers.table import NOT_PUBLIC, REMOVAL_KINDS, Skip

_ENVELOPES = (
    *("data", "posts", "tweets", "statuses", "results", "items", "records", "messages", "comments", "rows"),
    *("feed", "thread", "parent", "post", "replies", "children", "orderedItems"),
    *("ancestors", "status", "descendants", "hits", "_source"),
)
"""The keys under which a page, a thread or a collecting tool keeps its records."""
_REPLIES = re.compile(r"(?i)replies|children|comments|answers|^thread$|reply_?(?:list|comment)$")
_REMOVALS: tuple[tuple[str, Literal["id", "author"], str], ...] = (
    ("remove_id", "id", REMOVAL_KINDS[0]),
    ("remove_author", "author", REMOVAL_KINDS[1]),
)
_MISSHAPEN = (LookupError, TypeError, AttributeError, ValueError, ArithmeticError, RecursionError, re.error)


@dataclass(slots=True)
class Found:
    """What some values hold. A row is a shape's post in the documented form, or a record as it came."""

    rows: list[Record] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    broken: list[Skip] = field(default_factory=list)
    non_posts: list[Skip] = field(default_factory=list)
    removals: list[Removal] = field(default_factory=list)
    shapes: Counter[str] = field(default_factory=Counter)

    def __len__(self) -> int:
        return len(self.rows) + len(self.broken) + len(self.non_posts)


@dataclass(frozen=True, slots=True)
class _Keys:
    """What a record's keys alone tell."""

    shapes: list[Shape]
    texts: list[str]
    """Those that may hold a text, if another may hold a time or an id."""
    timed: bool
    replies: list[str]


class Unpacker:
    def __init__(self, options: ReadOptions) -> None:
        self.options = options
        self.shapes = (*(own_shapes(options.shape) if options.shape else ()), *known_shapes())
        self._named = bool(asked(options))
        self._keys = lru_cache(maxsize=1024)(self._study)

    def are_rows(self, keys: list[str]) -> bool:
        """Tell whether records with no other keys than these are plain rows, if they do not nest."""
        return not self._keys(tuple(keys)).shapes and bool(candidates(keys, self.options)["text"])

    def may_nest(self, keys: list[str]) -> bool:
        return bool(self._keys(tuple(keys)).replies) or not {*_ENVELOPES, "errors", "meta"}.isdisjoint(keys)

    def unpack(self, value: Any, line: int, found: Found, shape: Shape | None = None) -> None:
        """Add all that a value holds to `found`. A bad record spoils only itself."""
        before = len(found)
        self._unpack(value, line, found, shape)
        if len(found) == before:
            found.non_posts.append((line, "page without posts"))

    def _unpack(self, value: Any, line: int, found: Found, shape: Shape | None = None) -> None:
        try:
            if type(value) is dict:
                inner = self._read(shape, value, line, found) if shape else self._open(value, line, found)
            elif type(value) is list:
                inner = value
            else:
                found.broken.append((line, "not a JSON object"))
                return
            for item in inner:
                self._unpack(item, line, found)
        except _MISSHAPEN:
            found.broken.append((line, "a field has a form that its platform does not use"))

    def _study(self, keys: tuple[str, ...]) -> _Keys:
        found = candidates(keys, self.options)
        paged = any(
            key in keys for key in ("posts", "tweets", "messages", "items")
        )  # A page has a title too.
        texts = [key for key in found["text"] if not (paged and key in ("title", "description"))]
        return _Keys(
            [shape for shape in self.shapes if shape.fits(keys)],
            texts if found["time"] or found["id"] else [],
            bool(found["time"]),
            [key for key in keys if _REPLIES.search(key)],
        )

    def _shape_of(self, record: Record) -> Shape | None:
        for shape in self._keys(tuple(record)).shapes:
            if "when" not in shape.path or shape.path["when"](record):
                return shape
        return None

    def _read(self, shape: Shape, record: Record, line: int, found: Found) -> list[Any]:
        """Take what a record of a known shape is itself, and return the records in it."""
        wide, path = shape.widen(record), shape.path
        inner = path["records"](wide) if "records" in path else None
        skip = None
        for key, by, kind in _REMOVALS:
            if key in path and (name := path[key](wide)):
                if type(name) not in (str, int) or len(str(name).encode()) > 2000:
                    raise ValueError(name)
                found.removals.append(Removal(by, str(name).strip()))
                skip = kind
        skip = skip or next((reason for reason, test in shape.tables["skip"] if test(wide)), None)
        if skip:
            found.non_posts.append((line, skip))
        elif "time" in path:
            post = shape.post(wide)
            if post.pop("private", None):
                found.broken.append((line, NOT_PUBLIC))
            else:  # A user who names columns means the record's own.
                found.rows.append(record if self._named else {"text": "", "time": None} | post)
                found.lines.append(line)
                found.shapes[shape.name] += not self._named
        return [inner] if inner else []

    def _open(self, record: Record, line: int, found: Found) -> list[Any]:
        """Take what an object is itself, and return the values in it that hold more."""
        if shape := self._shape_of(record):
            return self._read(shape, record, line, found)
        if not self._is_row(record):
            if inner := self._inside(record):
                return inner
            if "errors" in record or "meta" in record or any(record.get(key) == [] for key in _ENVELOPES):
                return []
        found.rows.append(record)
        found.lines.append(line)
        return [
            reply for key in self._keys(tuple(record)).replies for reply in self._search(record[key], True)
        ]

    def _is_row(self, record: Record) -> bool:
        """A row has a text, with a time or an id, so its `status` or `comments` make it no envelope."""
        keys = self._keys(tuple(record))
        if any(type(record.get(key)) is list and _holds_objects(record[key]) for key in _ENVELOPES[:8]):
            return False  # a page with a message and the time of its making
        return any(type(record[key]) is str or (record[key] is None and keys.timed) for key in keys.texts)

    def _inside(self, record: Record) -> list[Any]:
        if inner := [record[key] for key in _ENVELOPES if _holds_objects(record.get(key))]:
            return inner
        keys = self._keys(tuple(record))
        if keys.texts and all(isinstance(column, dict) for column in record.values()):
            # What pandas writes by default: for each column, an object from row label to value.
            labels = record[keys.texts[0]]
            return [{name: column.get(label) for name, column in record.items()} for label in labels]
        if keys.timed and (keys.texts or self._named):  # a row whose text lies deeper, or is missing
            return []
        lists = [rows for rows in record.values() if _holds_objects(rows) and type(rows) is list]
        if inner := [rows for rows in lists if type(rows[0]) is dict and self._is_row(rows[0])]:
            return inner
        return [] if self._named else self._search(list(record.values()), False)

    def _search(self, value: Any, loose: bool) -> list[Any]:
        """Find at any depth the records of a shape, and the rows with a time that are listed or `loose`."""
        if type(value) is list:
            return [record for item in value for record in self._search(item, loose or type(item) is list)]
        if type(value) is not dict:
            return []
        if self._shape_of(value) or (loose and self._is_row(value) and self._keys(tuple(value)).timed):
            return [value]
        return self._search(list(value.values()), loose)


def _holds_objects(value: Any) -> bool:
    return type(value) is dict or (type(value) is list and any(type(item) is dict for item in value))
