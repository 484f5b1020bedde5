"""Twitter/X: API v1.1 and the archive, API v2, and the web site's own records as Zeeschuimer keeps them."""

from offline.posts.readers.clock import TWITTER_EPOCH_MS
from offline.posts.readers.platforms.record import Platform, Record, as_repost, dig

_NOTICES = {
    "delete": "deletion",
    **dict.fromkeys(
        ("limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning"), "stream notice"
    ),
}


def _link(author: str | None, id: object) -> str:
    return f"https://x.com/{author or 'i'}/status/{id}"


def _v1(tweet: Record) -> Record:
    whole = tweet.get("extended_tweet") or tweet
    id, author = tweet.get("id_str") or tweet.get("id"), dig(tweet, "user", "screen_name")
    media = dig(whole, "extended_entities", "media") or dig(whole, "entities", "media") or []
    post = {
        "id": id,
        "time": tweet.get("created_at"),
        "text": whole.get("full_text", tweet.get("text")),
        "author": author,
        "reposts": tweet.get("retweet_count"),
        "media": [
            address for item in media if (address := item.get("media_url_https") or item.get("media_url"))
        ],
        "url": _link(author, id),
    }
    return as_repost(post, _v1(original)) if (original := tweet.get("retweeted_status")) else post


def _archived(record: Record) -> Record | str:
    tweet = record["tweet"]
    return "deletion" if "deleted_at" in tweet else _v1(tweet)


def _v2(tweet: Record) -> Record:
    author = dig(tweet, "author", "username")
    media = dig(tweet, "attachments", "media") or []
    post = {
        "id": tweet["id"],
        "time": tweet.get("created_at") or _time_in(tweet["id"]),
        "text": dig(tweet, "note_tweet", "text") or dig(tweet, "note_post", "text") or tweet.get("text"),
        "author": author,
        "reposts": dig(tweet, "public_metrics", "retweet_count"),
        "media": [address for item in media if (address := item.get("preview_image_url") or item.get("url"))],
        "url": _link(author, tweet["id"]),
    }
    for original in tweet.get("referenced_tweets") or []:
        if original.get("type") == "retweeted":
            return as_repost(post, _v2(original))
    return post


def _time_in(id: str) -> int | None:
    """API v2 gives `created_at` only on request."""
    return (int(id) >> 22) + TWITTER_EPOCH_MS if len(str(id)) >= 15 else None


def _v2_post(tweet: Record) -> Record:
    post = _v2(tweet)
    return post | {"author": post["author"] or tweet.get("author_id")}


def flatten_page(page: Record) -> list[Record]:
    """Put the authors, pictures and originals from an API v2 page's `includes` into its tweets."""
    users, tweets, media = (
        {item.get(key): item for item in dig(page, "includes", kind) or []}
        for kind, key in (("users", "id"), ("tweets", "id"), ("media", "media_key"))
    )

    def fill(tweet: Record) -> Record:
        keys = dig(tweet, "attachments", "media_keys") or []
        pictures = [media[key] for key in keys if key in media]
        return {"author": users.get(tweet.get("author_id"))} | tweet | {"attachments": {"media": pictures}}

    def with_originals(tweet: Record) -> Record:
        links = tweet.get("referenced_tweets") or []
        return fill(tweet) | {
            "referenced_tweets": [fill(tweets.get(link["id"], {})) | link for link in links]
        }

    data = page["data"]
    return [with_originals(tweet) for tweet in (data if isinstance(data, list) else [data])]


def _web(result: Record) -> Record:
    result = result.get("tweet") or result  # One with limited visibility lies a level deeper.
    legacy = result["legacy"]
    user = dig(result, "core", "user_results", "result") or result.get("user")
    author = (
        dig(user, "core", "screen_name") or dig(user, "legacy", "screen_name") or dig(user, "screen_name")
    )
    post = _v1({"id": result.get("rest_id")} | legacy | {"user": {"screen_name": author}})
    post["text"] = dig(result, "note_tweet", "note_tweet_results", "result", "text") or post["text"]
    original = dig(legacy, "retweeted_status_result", "result")
    return as_repost(post, _web(original)) if _is_web(original) else post


def _is_web(result: object) -> bool:
    return bool(dig(result, "legacy", "created_at") or dig(result, "tweet", "legacy", "created_at"))


_V1_ORIGINS = {
    "id": "id_str",
    "time": "created_at",
    "text": "full_text, else text",
    "author": "user.screen_name",
    "reposts": "retweet_count",
    "repost_of": "retweeted_status",
    "media": "extended_entities.media",
    "url": "made from the id",
}

PLATFORMS = (
    Platform(
        "Twitter/X web records",
        frozenset({"rest_id", "legacy", "tweet", "__typename"}),
        lambda record: _is_web(record) or record.get("__typename") in ("TweetTombstone", "TweetUnavailable"),
        lambda record: _web(record) if _is_web(record) else "deletion",
        _V1_ORIGINS | {"text": "note_tweet, else full_text", "repost_of": "retweeted_status_result"},
    ),
    Platform(
        "Twitter archive",
        frozenset({"tweet"}),
        lambda record: dig(record, "tweet", "id_str"),
        _archived,
        _V1_ORIGINS,
    ),
    Platform(
        "Twitter API v1.1",
        frozenset({"id_str", "retweeted_status", "extended_tweet", "extended_entities"}),
        lambda record: (
            ("text" in record or "full_text" in record)
            and any(isinstance(record.get(key), dict) for key in ("user", "entities", "retweeted_status"))
        ),
        _v1,
        _V1_ORIGINS,
    ),
    Platform(
        "Twitter API v1.1",
        frozenset(_NOTICES),
        lambda record: len(record) <= 2 and any(isinstance(record.get(key), dict) for key in _NOTICES),
        lambda record: next(kind for key, kind in _NOTICES.items() if key in record),
        {},
    ),
    Platform(
        "Twitter/X API v2",
        frozenset({"referenced_tweets", "public_metrics", "edit_history_tweet_ids", "__twarc", "note_tweet"}),
        lambda record: (
            record.keys() >= {"id", "text"}
            and "time" not in record
            and not isinstance(record.get("author"), str)
        ),
        _v2_post,
        _V1_ORIGINS
        | {
            "id": "id",
            "text": "note_tweet, else text",
            "author": "username, else author_id",
            "repost_of": "referenced_tweets",
            "media": "attachments",
        },
    ),
)
