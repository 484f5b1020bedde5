"""What every format's reader hands on, and the limits that they all keep."""

from dataclasses import dataclass, field

import polars as pl

from offline.base.errors import StreamGridError
from offline.posts.post import Removal

MAX_LINE_BYTES = 64_000_000
"""The longest line, table row or single JSON value. A page of an API may hold thousands of posts."""
MAX_DEPTH = 200
"""The deepest nesting of JSON. A Reddit thread takes five levels for each level of replies."""
BATCH_ROWS = 32_000

NOT_PUBLIC = "not public"
"""The reason for leaving out a post that its platform shows only to some."""
REMOVAL_KINDS = ("deletion", "account takedown")

Skip = tuple[int, str]
"""A line and why it gave no post. A reason may end in a colon and the value at fault."""


@dataclass(frozen=True, slots=True)
class Table:
    """Consecutive records of an export, before anything is made of their values."""

    format: str
    names: list[str]
    """Every column, for messages."""
    cells: pl.DataFrame
    """As strings, the columns that may hold a field of the post."""
    lines: pl.Series
    """Where each row starts in the file."""
    broken: list[Skip] = field(default_factory=list)
    non_posts: list[Skip] = field(default_factory=list)
    needs_text: bool = False
    """JSON tells a missing text from an empty one; a table's empty cell is a post without words."""
    origins: dict[str, str] = field(default_factory=dict)
    """For records of a known shape, where it finds each field."""
    removals: list[Removal] = field(default_factory=list)


class Unreadable(StreamGridError):
    """An export cannot be read. The message lacks its subject, the export's name."""


class NoPosts(Unreadable):
    """A file holds something other than posts, which in a folder is no fault."""


def too_long(line: int) -> Unreadable:
    return Unreadable(
        f"has a record of over {MAX_LINE_BYTES // 1_000_000} MB at line {line:,}; "
        "save it with one post a line."
    )


def without_empty_rows(frame: pl.DataFrame, lines: pl.Series) -> tuple[pl.DataFrame, pl.Series]:
    """Drop the rows of a table of strings that hold only white space, and their line numbers."""
    filled = pl.repeat(False, frame.height, eager=True)
    for column in frame:
        filled |= column.str.contains(r"\S").fill_null(False)
        if filled.all():
            return frame, lines
    return frame.filter(filled), lines.filter(filled)
