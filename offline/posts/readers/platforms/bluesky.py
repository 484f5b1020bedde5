"""Bluesky: post views from its API, records from a repository, and events from Jetstream or Tap."""

from typing import Any

from offline.posts.readers.platforms.record import Platform, Record, dig

_KINDS = {"app.bsky.feed.like": "like", "app.bsky.feed.repost": "repost without its text"}


def _pictures(did: str, embed: Any) -> list[str]:
    """A record names its files by content; these are the addresses at which Bluesky serves them."""
    embed = dig(embed, "media") or embed
    files = [image.get("image") for image in dig(embed, "images") or []]
    cids = filter(None, (dig(file, "ref", "$link") or dig(file, "cid") for file in files))
    pictures = [f"https://cdn.bsky.app/img/feed_fullsize/plain/{did}/{cid}@jpeg" for cid in cids]
    video = dig(embed, "video", "ref", "$link")
    return [f"https://video.bsky.app/watch/{did}/{video}/thumbnail.jpg"] if video else pictures


def _post(uri: str, record: Record, handle: str | None = None) -> Record | str:
    did, collection, key = uri.removeprefix("at://").split("/")
    if collection != "app.bsky.feed.post":
        return _KINDS.get(collection, "account activity")
    return {
        "id": uri,
        "time": record.get("createdAt") or record.get("created_at"),  # The Python SDK renames keys.
        "text": record.get("text"),
        "author": handle or did,
        "media": _pictures(did, record.get("embed")),
        "url": f"https://bsky.app/profile/{did}/post/{key}",
    }


def _view(view: Record) -> Record | str:
    if view.get("notFound") or view.get("blocked"):
        return "deletion"
    post = _post(view["uri"], view.get("record") or view["value"], dig(view, "author", "handle"))
    if isinstance(post, dict):
        embed = dig(view, "embed", "media") or view.get("embed")
        shown = [image.get("fullsize") for image in dig(embed, "images") or []] + [dig(embed, "thumbnail")]
        post["media"] = list(filter(None, shown)) or post["media"]
        post["reposts"] = view.get("repostCount", view.get("repost_count"))
    return post


def _event(event: Record) -> Record | str:
    commit = event.get("commit")
    if not commit:
        return "account activity"
    if not commit.get("record"):
        return "deletion"
    return _post(f"at://{event['did']}/{commit['collection']}/{commit['rkey']}", commit["record"])


_ORIGINS = {
    "id": "uri",
    "time": "record.createdAt",
    "text": "record.text",
    "author": "author.handle",
    "reposts": "repostCount",
    "media": "embed",
    "url": "made from the id",
}
_EVENT_ORIGINS = _ORIGINS | {"id": "did and rkey", "author": "did"}

PLATFORMS = (
    Platform(
        "Bluesky",
        frozenset({"uri"}),
        lambda record: (
            str(record["uri"]).startswith("at://")
            and not record.keys().isdisjoint(("record", "value", "notFound", "blocked"))
        ),
        _view,
        _ORIGINS,
    ),
    Platform(
        "Bluesky Jetstream",
        frozenset({"did"}),
        lambda record: not record.keys().isdisjoint(("commit", "identity", "account")),
        _event,
        _EVENT_ORIGINS,
    ),
    Platform(
        "Bluesky Tap",
        frozenset({"record", "identity"}),
        lambda record: dig(record, "record", "rkey") or dig(record, "identity", "did"),
        lambda record: _event({"did": dig(record, "record", "did"), "commit": record.get("record")}),
        _EVENT_ORIGINS,
    ),
)
