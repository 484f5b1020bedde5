"""What a platform's mapping is made of."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Record = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Platform:
    name: str
    marks: frozenset[str]
    """A record has one of these keys at least; they spare plain JSON the test below."""
    claims: Callable[[Record], object]
    convert: Callable[[Record], Record | str]
    """Gives the documented JSON post, or says what the record is if it is no post."""
    origins: dict[str, str]


def dig(value: Any, *path: str | int) -> Any:
    """Follow keys and indices; None if one is missing.

    >>> dig({"a": [{"b": 1}]}, "a", 0, "b"), dig({"a": None}, "a", "b")
    (1, None)
    """
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value


def as_repost(post: Record, original: Record) -> Record:
    """Give a repost the whole text and the pictures of its original, where the export has them."""
    post["repost_of"] = original["id"]
    if original["text"] is not None:
        own = post["text"] or ""
        author = original["author"] or (own[4:].partition(":")[0] if own.startswith("RT @") else None)
        post["text"] = f"RT @{author}: {original['text']}" if author else original["text"]
        post["media"] = original["media"] or post["media"]
    return post
