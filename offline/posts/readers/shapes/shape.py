"""A shape describes one tool's records as data: how to know them, and a path for each field."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from textwrap import shorten
from typing import Any

from offline.base.errors import StreamGridError
from offline.posts.readers.names import FIELDS
from offline.posts.readers.shapes import paths
from offline.posts.readers.shapes.functions import Record

_PATHS = (*FIELDS, "when", "private", "remove_id", "remove_author", "original", "records")
_TABLES = ("with", "skip")
_KEYS = (*_PATHS, *_TABLES, "has", "like", "line")


@dataclass(frozen=True)
class Shape:
    """docs/shapes.md tells what each key of the description means. Paths are compiled on first use."""

    name: str
    description: dict[str, Any]

    def fits(self, keys: tuple[str, ...]) -> bool:
        needed = self.description.get("has", "").split()
        return not self.line and all(
            any(key in keys for key in either.lstrip("!").split("|")) != either.startswith("!")
            for either in needed
        )

    @cached_property
    def line(self) -> re.Pattern[str] | None:
        return re.compile(self.description["line"], re.MULTILINE) if "line" in self.description else None

    @cached_property
    def path(self) -> dict[str, paths.Path]:
        return {key: paths.compile_path(self.description[key]) for key in _PATHS if key in self.description}

    @cached_property
    def tables(self) -> dict[str, list[tuple[str, paths.Path]]]:
        return {
            table: [(key, paths.compile_path(path)) for key, path in self.description.get(table, {}).items()]
            for table in _TABLES
        }

    @cached_property
    def fields(self) -> list[tuple[str, paths.Path]]:
        return [(field, self.path[field]) for field in (*FIELDS, "private") if field in self.path]

    def origins(self) -> dict[str, str]:
        """Say briefly where each field is found."""
        written = {"repost_of": self.description.get("original", "")} | self.description
        return {
            field: shorten(written[field], 70, placeholder=" ...") for field in FIELDS if field in written
        }

    def widen(self, record: Record) -> Record:
        """Add the values that the shape names under `with`."""
        if named := self.tables["with"]:
            record = record.copy()
            for key, path in named:
                record[key] = path(record)
        return record

    def post(self, record: Record) -> Record:
        """Give the documented post. A repost gets its original's whole text and pictures, where given."""
        post = {field: value for field, path in self.fields if (value := path(record)) is not None}
        if "original" in self.path and (inner := self.path["original"](record)):
            original = self.post(self.widen({**inner}))
            own = post.get("text") or ""
            author = original.get("author") or (own[4:].partition(":")[0] if own.startswith("RT @") else None)
            if text := original.get("text"):
                post["text"] = f"RT @{author}: {text}" if author else text
            post["repost_of"] = original.get("id")
            post |= {key: original[key] for key in ("media", "sensitive", "private") if original.get(key)}
        return post


@cache
def known_shapes() -> tuple[Shape, ...]:
    return _shapes([tomllib.loads(file.read_text("utf-8")) for file in _FILES], ())


def own_shapes(file: str) -> tuple[Shape, ...]:
    """Read and check a user's shapes."""
    try:
        shapes = _shapes([tomllib.loads(Path(file).read_text("utf-8-sig"))], known_shapes())
        for shape in shapes:
            _ = shape.line, shape.path, shape.tables, shape.fits(())
    except (OSError, ValueError, TypeError, AttributeError, RecursionError, SyntaxError, re.error) as error:
        cause = " ".join(str(error).removesuffix("^").split())
        raise StreamGridError(f"{file} cannot be read as shapes ({cause}); see docs/shapes.md.") from None
    return shapes


def _shapes(files: list[dict[str, Any]], others: tuple[Shape, ...]) -> tuple[Shape, ...]:
    shapes: list[Shape] = []
    for name, description in (entry for file in files for entry in file.items()):
        if not isinstance(description, dict):
            raise ValueError(f"{name} stands before the first [name] of a shape")
        if unknown := description.keys() - set(_KEYS):
            raise ValueError(f"{name} has the key {min(unknown)}, which is none of: {', '.join(_KEYS)}")
        if like := description.get("like"):
            if not (bases := [shape.description for shape in (*shapes, *others) if shape.name == like]):
                raise ValueError(f"{name} is like {like}, which is no shape")
            description = bases[0] | description
        if "text" in description and "time" not in description:
            raise ValueError(f"{name} has a text, so it needs time too")
        shapes.append(Shape(name, description))
    return tuple(shapes)


_FILES = sorted(Path(__file__).parent.glob("*.toml"))
