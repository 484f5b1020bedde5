import json

import pytest

from stream_app.api.inspection import inspect

TIME_US = 1_715_977_800_000_000
ISO, TWITTER = "2024-05-17T20:30:00.000Z", "Fri May 17 20:30:00 +0000 2024"
WHOLE, ESCAPED, PICTURE = "Jury & prize, in full", "Jury &amp; prize, in full", "https://example.org/p.jpg"
REPOST = {
    "id": "2",
    "text": f"RT @ana: {WHOLE}",
    "author": "bob",
    "reposts": 4,
    "repost_of": "1",
    "media": [PICTURE],
}
TWEET = REPOST | {"url": "https://x.com/bob/status/2"}

V1_MEDIA = {"extended_entities": {"media": [{"type": "video", "media_url_https": PICTURE}]}}
V1_ORIGINAL = {"id_str": "1", "created_at": TWITTER, "user": {"screen_name": "ana"}}
V1 = {
    "id": 0,
    "id_str": "2",
    "created_at": TWITTER,
    "text": "RT @ana: Jury…",
    "retweet_count": 4,
    "user": {"screen_name": "bob"},
}

V2 = {
    "id": "2",
    "created_at": ISO,
    "text": "RT @ana: Jury…",
    "author_id": "b",
    "public_metrics": {"retweet_count": 4},
}
V2_ORIGINAL = {"id": "1", "text": "Jury…", "note_tweet": {"text": ESCAPED}, "author_id": "a"}
V2_LINKED = V2 | {"referenced_tweets": [{"type": "retweeted", "id": "1"}]}
V2_INCLUDES = {
    "users": [{"id": "a", "username": "ana"}, {"id": "b", "username": "bob"}],
    "tweets": [V2_ORIGINAL | {"attachments": {"media_keys": ["m", "withheld"]}}],
    "media": [{"media_key": "m", "type": "video", "preview_image_url": PICTURE}],
}
V2_FLAT_ORIGINAL = {
    "type": "retweeted",
    "author": {"username": "ana"},
    "attachments": {"media": [{"url": PICTURE}]},
}

WEB_ORIGINAL = {
    "rest_id": "1",
    "core": {"user_results": {"result": {"core": {"screen_name": "ana"}}}},
    "note_tweet": {"note_tweet_results": {"result": {"text": WHOLE}}},
    "legacy": {"created_at": TWITTER, "full_text": "Jury…"} | V1_MEDIA,
}
WEB = {
    "rest_id": "2",
    "core": {"user_results": {"result": {"legacy": {"screen_name": "bob"}}}},
    "legacy": V1 | {"retweeted_status_result": {"result": {"tweet": WEB_ORIGINAL}}},
}

TOOT = {
    "id": "1",
    "created_at": ISO,
    "account": {"acct": "ana"},
    "content": '<p>Jury &amp; <a href="x"><span>prize</span></a>, in full</p>',
    "media_attachments": [{"type": "video", "url": "v.mp4", "preview_url": PICTURE}],
    "url": "https://example.org/@ana/1",
}
BOOST = {
    "id": "2",
    "created_at": ISO,
    "account": {"acct": "bob"},
    "content": "",
    "reblogs_count": 4,
    "reblog": TOOT,
}
NOTE = {"id": "n", "published": ISO, "content": "<p>a</p><p>b<br />c</p>", "summary": "film"}
PUBLIC = {"to": ["https://www.w3.org/ns/activitystreams#Public"]}
CREATE = {"type": "Create", "actor": "https://example.org/users/ana"}

URI = "at://did:plc:a/app.bsky.feed.post/k"
SKY_RECORD = {"text": WHOLE, "createdAt": ISO, "embed": {"images": [{"image": {"ref": {"$link": "cid"}}}]}}
SKY_VIEW = {
    "uri": URI,
    "author": {"handle": "ana.test"},
    "record": SKY_RECORD,
    "repostCount": 4,
    "embed": {"media": {"images": [{"fullsize": PICTURE}]}},
}
SKY = {"id": URI, "text": WHOLE, "url": "https://bsky.app/profile/did:plc:a/post/k"}
SKY_SEEN = SKY | {"author": "ana.test", "reposts": 4, "media": [PICTURE]}
SKY_RAW = SKY | {
    "author": "did:plc:a",
    "media": ["https://cdn.bsky.app/img/feed_fullsize/plain/did:plc:a/cid@jpeg"],
}
COMMIT = {"collection": "app.bsky.feed.post", "rkey": "k", "record": SKY_RECORD}

COMMENT = {"id": "c", "created_utc": 1715977800, "body": ESCAPED, "author": "ana", "permalink": "/r/x/c"}
SUBMISSION = {
    "id": "s",
    "created_utc": 1715977800.0,
    "title": "Jury",
    "selftext": "in full",
    "author": "ana",
    "url": PICTURE,
}


def listing(kind, item):
    return {"kind": "Listing", "data": {"children": [{"kind": kind, "data": item}]}}


CASES = {
    "v1.1 stream": (
        V1
        | {
            "retweeted_status": V1_ORIGINAL
            | {"text": "Jury…", "extended_tweet": {"full_text": ESCAPED} | V1_MEDIA}
        },
        TWEET,
    ),
    "v1.1 search": (
        {"statuses": [V1 | {"retweeted_status": V1_ORIGINAL | {"full_text": ESCAPED} | V1_MEDIA}]},
        TWEET,
    ),
    "archive": (
        {"tweet": {"id_str": "2", "created_at": TWITTER, "full_text": ESCAPED, "retweet_count": "4"}},
        {"text": WHOLE, "reposts": 4, "url": "https://x.com/i/status/2"},
    ),
    "v2 page": ({"data": [V2_LINKED], "includes": V2_INCLUDES, "meta": {}}, TWEET),
    "v2 stream": ({"data": V2_LINKED, "includes": V2_INCLUDES, "matching_rules": []}, TWEET),
    "v2 flattened": (
        V2 | {"author": {"username": "bob"}, "referenced_tweets": [V2_ORIGINAL | V2_FLAT_ORIGINAL]},
        TWEET,
    ),
    "v2 without includes": (
        {"data": [V2_LINKED]},
        {"text": "RT @ana: Jury…", "repost_of": "1", "author": "b"},
    ),
    "v2 without a time": (
        {
            "data": [
                {
                    "id": str(TIME_US // 1000 - 1_288_834_974_657 << 22),
                    "text": "x",
                    "edit_history_tweet_ids": [],
                }
            ]
        },
        {"text": "x"},
    ),
    "Zeeschuimer": ({"id": 351, "timestamp_collected": 1, "data": WEB}, TWEET),
    "Mastodon boost": (BOOST, REPOST | {"url": TOOT["url"]}),
    "Mastodon stream": ({"event": "update", "payload": json.dumps(TOOT)}, {"text": WHOLE, "author": "ana"}),
    "Mastodon archive": (
        {"orderedItems": [CREATE | {"object": NOTE | PUBLIC}]},
        {"text": "film\n\na\n\nb\nc", "author": "ana"},
    ),
    "Bluesky search": ({"posts": [SKY_VIEW], "cursor": "x"}, SKY_SEEN),
    "Bluesky feed": ({"feed": [{"post": SKY_VIEW, "reply": {"parent": SKY_VIEW}}]}, SKY_SEEN),
    "Jetstream": ({"did": "did:plc:a", "time_us": 1, "kind": "commit", "commit": COMMIT}, SKY_RAW),
    "Tap": ({"id": 1, "type": "record", "record": COMMIT | {"did": "did:plc:a"}}, SKY_RAW),
    "Pushshift": (
        {"data": [COMMENT], "error": None},
        {"id": "c", "text": WHOLE, "url": "https://www.reddit.com/r/x/c"},
    ),
    "Reddit removal": (COMMENT | {"body": "[removed]", "author": "[deleted]"}, {"text": "", "author": None}),
    "Reddit listing": (listing("t3", SUBMISSION), {"text": "Jury\n\nin full", "media": [PICTURE]}),
    "Reddit crosspost": (
        SUBMISSION | {"id": "x", "selftext": "", "url": "/r/x", "crosspost_parent_list": [SUBMISSION]},
        {"text": "RT @ana: Jury\n\nin full", "repost_of": "s", "media": [PICTURE]},
    ),
    "snscrape": (
        {
            "id": 2,
            "date": ISO,
            "rawContent": ESCAPED,
            "user": {"username": "bob"},
            "retweetedTweet": {"id": 1},
            "media": [{"fullUrl": PICTURE}],
        },
        {"id": "2", "text": WHOLE, "author": "bob", "repost_of": "1", "media": [PICTURE]},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_each_platform_as_lines_and_as_a_document(save, load, case):
    record, expected = CASES[case]
    for path in (save([record, record]), save(json.dumps([record, record], indent=2), "posts.json")):
        posts, rejected = load(path)
        assert posts.select("time_us", *expected).to_dicts() == [expected | {"time_us": TIME_US}] * 2
        assert not rejected


def test_platforms_and_plain_rows_may_share_a_file(save, load):
    posts, rejected = load(save([record for record, _ in CASES.values()]))
    assert (posts["time_us"].to_list(), rejected) == ([TIME_US] * len(CASES), [])


def test_a_thread_gives_its_replies(save, load):
    reddit = listing("t1", COMMENT | {"replies": listing("t1", COMMENT | {"id": "d", "replies": ""})})
    bluesky = {"thread": {"post": SKY_VIEW, "replies": [{"post": SKY_VIEW | {"uri": URI + "2"}}]}}
    assert load(save([reddit, bluesky]))[0]["id"].to_list() == ["c", "d", URI, URI + "2"]


def test_what_is_no_post_is_counted_apart(save):
    others = [
        ({"delete": {"status": {"id_str": "1"}}}, "deletion"),
        ({"limit": {"track": 5}}, "stream notice"),
        ({"meta": {"result_count": 0}}, "page without posts"),
        ({"data": {"__typename": "TweetTombstone"}}, "deletion"),
        ({"event": "delete", "payload": "1"}, "deletion"),
        ({"did": "d", "commit": {"operation": "delete", "collection": "app.bsky.feed.post"}}, "deletion"),
        ({"did": "d", "commit": COMMIT | {"collection": "app.bsky.feed.like"}}, "like"),
        ({"did": "d", "kind": "identity", "identity": {}}, "account activity"),
        (listing("more", {"children": ["a"]}), "link to more comments"),
    ]
    found = inspect([save([V1, *(record for record, _ in others)])])
    assert (found.posts, found.rejected, found.non_posts) == (1, 0, len(others))
    assert [(skip.line, skip.reason) for skip in found.skipped] == [
        (line, kind) for line, (_, kind) in enumerate(others, 2)
    ]


def test_a_misshapen_record_is_rejected_alone(save, load):
    posts, rejected = load(
        save([V1, V1 | {"retweeted_status": 5}, BOOST | {"content": []} | {"reblog": "x"}, V1])
    )
    assert (posts.height, [line for line, _ in rejected]) == (2, [2, 3])
