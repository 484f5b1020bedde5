"""The functions that a shape may call besides JMESPath's own."""

import json
import re
from collections.abc import Callable
from datetime import datetime
from typing import Any

from offline.base.times import MINUTE_US, SECOND_US
from offline.posts.readers.clock import TWITTER_EPOCH_MS

Record = dict[str, Any]


def cat(*parts: Any) -> str | None:
    """Join strings and numbers, or give null if one is missing."""
    return None if None in parts else "".join(map(str, parts))


def around(before: str | None, items: list[Any] | None, after: str) -> list[str | None]:
    return [cat(before, item, after) for item in items or []]


def joined(between: str, items: list[Any] | None) -> str:
    return between.join(filter(None, items or []))


def match(value: Any, pattern: str) -> str | None:
    """Give what the pattern's first group finds in a string, or else all that it finds."""
    found = re.search(pattern, value) if type(value) is str else None
    return found[1 if found.lastindex and found[1] is not None else 0] if found else None


def html(content: str | None) -> str:
    """Drop the tags, and the link that stands in for a quote. Entities are undone later, as in every text."""
    content = re.sub(r'<(p|span) class="quote-inline">.{0,2000}?</a>\s*</\1>', "", content or "")
    lines = re.sub(r"<br\b[^<>]*>|</(?:li|h\d|blockquote|pre)>", "\n", content)
    return re.sub(r"<[^<>]*>", "", re.sub(r"(?:</p>\s*)?<p\b[^<>]*>|</p>", "\n\n", lines)).strip()


def utf8(text: str | None) -> str | None:
    """Undo Meta's escaping of each byte as a character.

    >>> utf8("cafÃ©"), utf8("café")
    ('café', 'café')
    """
    try:
        return text and text.encode("latin-1").decode()
    except UnicodeError:
        return text


def _us(time: str | int) -> int:
    if isinstance(time, int):
        return time
    iso = time[:1].isdigit()
    moment = datetime.fromisoformat(time) if iso else datetime.strptime(time, "%a %b %d %H:%M:%S %z %Y")
    if not moment.tzinfo:
        raise ValueError(time)
    return round(moment.timestamp() * SECOND_US)


def witnessed(claimed: Any, seen: Any) -> Any:
    """Give the time that a client claims, unless a server saw the post over two minutes before it."""
    try:
        return seen if 10**15 < _us(seen) < _us(claimed) - 2 * MINUTE_US else claimed
    except (ValueError, TypeError):
        return claimed


def record_time(revision: str | None) -> int | None:
    """A Bluesky revision is microseconds and ten more bits, in base 32."""
    digits = str.maketrans("234567abcdefghijklmnopqrstuvwxyz", "0123456789abcdefghijklmnopqrstuv")
    return int(revision.translate(digits), 32) >> 10 if revision else None


def tweet_time(id: Any) -> int | None:
    return ((int(id) >> 22) + TWITTER_EPOCH_MS) * 1000 if len(str(id)) >= 15 else None


def tweet_edit(id: Any, time: Any, versions: list[str] | None) -> Record | None:
    """An edit on X is a new tweet with its own time. Give its first id, first time and time of editing."""
    if not versions or str(id) not in versions[1:]:
        return None
    this, first = ((tweet_time(each) or 0) // SECOND_US * SECOND_US for each in (id, versions[0]))
    edited = _us(time) if time else this
    return {"of": versions[0], "time": edited - (this - first), "at": edited + versions.index(str(id))}


def tweets_of(page: Record) -> list[Record]:
    """Put the authors, pictures and originals from an API v2 page's `includes` into its tweets."""
    includes = page["includes"]
    users = {user.get("id"): user for user in includes.get("users") or []}
    media = {item.get("media_key"): item for item in includes.get("media") or []}
    tweets = {tweet.get("id"): tweet for tweet in includes.get("tweets") or includes.get("posts") or []}

    def fill(tweet: Record) -> Record:
        pictures = pick(media, (tweet.get("attachments") or {}).get("media_keys"))
        return {"author": users.get(tweet.get("author_id"))} | tweet | {"attachments": {"media": pictures}}

    def with_originals(tweet: Record) -> Record:
        links = tweet.get("referenced_tweets") or tweet.get("referenced_posts") or []
        originals = [fill(tweets.get(link["id"], {})) | link for link in links]
        return fill(tweet) | {"referenced_tweets": originals}

    data = page["data"]
    return [with_originals(tweet) for tweet in (data if isinstance(data, list) else [data])]


def pick(values: Record | None, keys: list[str] | None) -> list[Any]:
    return [values[key] for key in keys or [] if values and key in values]


def each(records: list[Record] | None, shared: Record) -> list[Record]:
    """Give every record what only its page says."""
    return [shared | record for record in records or []]


def decoded(value: Any) -> Any:
    return json.loads(value) if type(value) is str else value


def _type(value: Any) -> str:
    names = {dict: "object", list: "array", str: "string", bool: "boolean", type(None): "null"}
    return names.get(type(value), "number")


def _not_null(*values: Any) -> Any:
    return next((value for value in values if value is not None), None)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    function.__name__.removeprefix("_"): function
    for function in (
        *(cat, around, joined, match, html, utf8, pick, each, decoded),
        *(witnessed, record_time, tweet_time, tweet_edit, tweets_of),
        *(_type, _not_null),  # JMESPath's own, without the cost of its checks
    )
}
