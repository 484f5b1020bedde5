"""The post record and its columnar batch."""

from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

SCHEMA = pl.Schema(
    {
        "id": pl.String(),
        "time_us": pl.Int64(),
        "text": pl.String(),
        "author": pl.String(),
        "reposts": pl.Int64(),
        "repost_of": pl.String(),
        "media": pl.List(pl.String()),
        "url": pl.String(),
        "digests": pl.List(pl.String()),
    }
)
"""One row a post. `id`, `time_us` (UTC), `text` and `media` are never null; the rest is null if unknown.

`digests` is null until the post's pictures have been looked at. Then it runs beside `media`: the
content's digest, "" for a missing or unusable picture, or null for an address that was not downloaded.
"""

MAX_POST_BYTES = 100_000
"""The most UTF-8 that all the fields of one post may hold together."""


@dataclass(frozen=True, slots=True)
class Rejection:
    """A record that could not become a post."""

    file: str
    line: int
    reason: str


@dataclass(frozen=True, slots=True)
class Batch:
    """Consecutive records of one export. Repeated ids are still in `posts`; the engine counts them."""

    posts: pl.DataFrame
    rejected: list[Rejection] = field(default_factory=list)
    folder: Path | None = None
    """Where the export lies, and so where relative media paths start."""
