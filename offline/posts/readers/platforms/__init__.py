"""Finds the records in a JSON value, and the platform that each comes from."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from offline.posts.options import ReadOptions
from offline.posts.readers.names import asked, candidates
from offline.posts.readers.platforms import bluesky, mastodon, reddit, twitter
from offline.posts.readers.platforms.record import Platform, Record, dig

PLATFORMS = (*twitter.PLATFORMS, *mastodon.PLATFORMS, *bluesky.PLATFORMS, *reddit.PLATFORMS)

_ENVELOPES = (
    *("data", "posts", "tweets", "statuses", "results", "items", "records", "messages", "comments", "rows"),
    *("feed", "thread", "parent", "post", "replies", "children", "orderedItems"),
    *("ancestors", "status", "descendants", "hits", "_source"),
)
"""The keys under which a page, a thread or a collecting tool keeps its records."""

MARKS = frozenset({*_ENVELOPES, "payload", "errors", "meta"}).union(*(each.marks for each in PLATFORMS))
"""Records without any of these keys are plain rows."""


class Found(NamedTuple):
    """A platform's post in the documented form, a plain row, or the name of something that is no post."""

    record: Record | str
    platform: Platform | None = None
    broken: bool = False


def unpack(value: Any, options: ReadOptions) -> Iterator[Found]:
    """Yield what a value holds. A user who names columns gets a platform's records as plain rows."""
    return _unpack(value, options, () if asked(options) else PLATFORMS)


def _unpack(value: Any, options: ReadOptions, platforms: tuple[Platform, ...]) -> Iterator[Found]:
    if not isinstance(value, dict | list):
        yield Found("not a JSON object", broken=True)
        return
    try:
        found, inner = (None, value) if isinstance(value, list) else _open(value, options, platforms)
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError):
        found, inner = Found("a field has a form that its platform does not use", broken=True), []
    if found:
        yield found
    for item in inner:
        yield from _unpack(item, options, platforms)


def _open(
    record: Record, options: ReadOptions, platforms: tuple[Platform, ...]
) -> tuple[Found | None, list[Any]]:
    """Return what an object is itself, and the values in it that hold more."""
    for platform in platforms:
        if not platform.marks.isdisjoint(record) and platform.claims(record):
            replies = dig(record, "replies", "data", "children")
            return Found(platform.convert(record), platform), replies or []
    if _is_row(record, options):
        return Found(record), []
    if "includes" in record and record.get("data"):
        return None, twitter.flatten_page(record)
    if "event" in record and "payload" in record:  # Mastodon's stream
        if record["event"] in ("update", "status.update"):
            payload = record["payload"]
            return None, [msgspec.json.decode(payload) if isinstance(payload, str) else payload]
        return Found("deletion" if record["event"] == "delete" else "stream notice"), []
    if record.get("kind") == "more":  # Reddit's
        return Found("link to more comments"), []
    if inner := [record[key] for key in _ENVELOPES if _holds_objects(record.get(key))]:
        return None, inner
    if inner := [
        rows for rows in record.values() if isinstance(rows, list) and _is_row(dig(rows, 0), options)
    ]:
        return None, inner
    if rows := _by_column(record, options):
        return None, rows
    if "errors" in record or "meta" in record or any(record.get(key) == [] for key in _ENVELOPES):
        return Found("page without posts"), []
    return Found(record), []


def _holds_objects(value: Any) -> bool:
    return isinstance(value, dict) or (
        isinstance(value, list) and any(isinstance(item, dict) for item in value)
    )


def _is_row(record: Any, options: ReadOptions) -> bool:
    """A row has a text, with a time or an id, so its `status` or `comments` do not make it an envelope."""
    return isinstance(record, dict) and any(
        isinstance(record[key], str) for key in _texts(tuple(record), options)
    )


@lru_cache(maxsize=256)
def _texts(keys: tuple[str, ...], options: ReadOptions) -> list[str]:
    found = candidates(keys, options)
    # Pages have a title and a date too.
    paged = any(key in keys for key in ("posts", "tweets", "messages", "items"))
    texts = [key for key in found["text"] if not (paged and key == "title")]
    return texts if found["time"] or found["id"] else []


def _by_column(record: Record, options: ReadOptions) -> list[Record]:
    """Read what pandas writes by default: for each column, an object from row label to value."""
    texts = _texts(tuple(record), options)
    if not texts or not all(isinstance(column, dict) for column in record.values()):
        return []
    return [{name: column.get(label) for name, column in record.items()} for label in record[texts[0]]]
