"""Reddit: comments and submissions, from its API or from Pushshift."""

import html
import re

from offline.posts.readers.platforms.record import Platform, Record, as_repost, dig

_GONE = ("[deleted]", "[removed]")
"""A removed comment keeps its place in the stream, as a post without words."""


def _pictures(item: Record) -> list[str]:
    if re.search(r"\.(?:jpe?g|png|gif|webp)$", item.get("url") or ""):
        return [item["url"]]
    gallery = [dig(picture, "s", "u") for picture in (item.get("media_metadata") or {}).values()]
    found = gallery or [dig(item, "preview", "images", 0, "source", "url")]
    return [html.unescape(address) for address in found if address]


def _post(item: Record) -> Record:
    body = item.get("body", item.get("selftext"))
    link = item.get("permalink")
    post = {
        "id": item.get("id"),
        "time": item["created_utc"],
        "text": "\n\n".join(part for part in (item.get("title"), body) if part and part not in _GONE),
        "author": None if item.get("author") in _GONE else item.get("author"),
        "reposts": item.get("num_crossposts"),
        "media": _pictures(item),
        "url": f"https://www.reddit.com{link}" if link and link.startswith("/") else link,
    }
    original = dig(item, "crosspost_parent_list", 0)
    return as_repost(post, _post(original)) if original else post


PLATFORMS = (
    Platform(
        "Reddit",
        frozenset({"created_utc"}),
        lambda record: "text" not in record and ("body" in record or "title" in record),
        _post,
        {
            "id": "id",
            "time": "created_utc",
            "text": "body, or title and selftext",
            "reposts": "num_crossposts",
            "repost_of": "crosspost_parent_list",
            "media": "url, gallery or preview",
            "url": "permalink",
        },
    ),
)
