"""Mastodon: statuses from its API, and the activities in an account archive's outbox.json."""

import re

from offline.posts.readers.platforms.record import Platform, Record, as_repost, dig

_PUBLIC = "https://www.w3.org/ns/activitystreams#Public"


def _text(warning: str | None, content: str) -> str:
    """Drop the tags, which the server has sanitised. Entities are undone later, as for every text."""
    lines = re.sub(r"<br\b[^<>]*>|</(?:li|h\d|blockquote|pre)>", "\n", content).replace("</p>", "\n\n")
    return "\n\n".join(filter(None, [warning, re.sub(r"<[^<>]*>", "", lines).strip()]))


def _picture(attachment: Record) -> str | None:
    whole = attachment.get("url") if attachment.get("type") == "image" else None
    return whole or attachment.get("preview_url")


def _status(status: Record) -> Record:
    post = {
        "id": status.get("id"),
        "time": status.get("created_at"),
        "text": _text(status.get("spoiler_text"), status.get("content") or ""),
        "author": dig(status, "account", "acct") or dig(status, "account", "username"),
        "reposts": status.get("reblogs_count"),
        "media": list(filter(None, map(_picture, status.get("media_attachments") or []))),
        "url": status.get("url") or dig(status, "reblog", "url"),
    }
    return as_repost(post, _status(status["reblog"])) if status.get("reblog") else post


def _activity(activity: Record) -> Record | str:
    note = activity["object"]
    if activity["type"] != "Create" or not isinstance(note, dict):
        return "repost without its text"
    if _PUBLIC not in [*note.get("to", []), *note.get("cc", [])]:
        return "private message"
    pictures = [
        item for item in note.get("attachment") or [] if item.get("mediaType", "").startswith("image/")
    ]
    return {
        "id": note["id"],
        "time": note.get("published"),
        "text": _text(note.get("summary"), note.get("content") or ""),
        "author": activity["actor"].rpartition("/")[2],
        "reposts": dig(note, "shares", "totalItems"),
        "media": [item["url"].removeprefix("/") for item in pictures],
        "url": note.get("url"),
    }


PLATFORMS = (
    Platform(
        "Mastodon",
        frozenset({"account"}),
        lambda record: isinstance(record["account"], dict) and "content" in record and "created_at" in record,
        _status,
        {
            "id": "id",
            "time": "created_at",
            "text": "content",
            "author": "account.acct",
            "reposts": "reblogs_count",
            "repost_of": "reblog",
            "media": "media_attachments",
        },
    ),
    Platform(
        "Mastodon archive",
        frozenset({"actor"}),
        lambda record: record.get("type") in ("Create", "Announce") and "object" in record,
        _activity,
        {"id": "object.id", "time": "object.published", "text": "object.content", "author": "actor"},
    ),
)
