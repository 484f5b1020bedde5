"""What a user may say about an export. Light to import."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True, kw_only=True)
class ReadOptions:
    """Every option may be left out: the readers recognise the usual formats and column names."""

    tz: str = "UTC"
    """The zone of times that name none."""
    encoding: str = "utf-8"
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """How to read 03/04/2024 where no other date of the column settles it."""
    start: str | None = None
    """The ISO 8601 time from which offsets such as 00:12:30 count."""
    sheet: str | None = None
    """The workbook's sheet; by default the first that holds posts."""
    shape: str | None = None
    """A TOML file that describes the records of a further tool."""
    text_column: str | None = None
    time_column: str | None = None
    """One name, or "DATE+TIME" for two columns."""
    id_column: str | None = None
    author_column: str | None = None
    reposts_column: str | None = None
    repost_of_column: str | None = None
    media_column: str | None = None
    url_column: str | None = None
