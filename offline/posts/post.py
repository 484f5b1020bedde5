"""The post record and its columnar batch."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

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
        "version_of": pl.String(),
        "edited_us": pl.Int64(),
        "account": pl.String(),
        "language": pl.String(),
        "sensitive": pl.Boolean(),
    }
)
"""One row a post. `id`, `time_us` (UTC), `text` and `media` are never null; the rest is null if unknown.

`digests` is null until the post's pictures have been looked at. Then it runs beside `media`: the
content's digest, "" for a missing or unusable picture, or null for an address that was not downloaded.

`version_of` is the id that all records of the post share, where `id` is not that: the first id of an edited
post on X, or the address of a Mastodon post, whose ids differ from server to server. `edited_us` is when
this text replaced an earlier one. `account` is the author's lasting id, by which takedowns name it.
`language` is the platform's code for the text, such as "en". `sensitive` asks that its pictures be covered.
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
class Removal:
    """A deletion or a takedown. It holds for ever, also for posts that come after it."""

    by: Literal["id", "author"]
    name: str
    """A post's `id` or `version_of`; or an `author` or `account`."""


@dataclass(frozen=True, slots=True)
class Batch:
    """Consecutive records of one export. Repeated ids are still in `posts`; the engine counts them."""

    posts: pl.DataFrame
    rejected: list[Rejection] = field(default_factory=list)
    folder: Path | None = None
    """Where the export lies, and so where relative media paths start."""
    removals: list[Removal] = field(default_factory=list)
