import json

import pytest

from offline.base.errors import StreamGridError
from offline.posts.post import Removal
from offline.posts.readers import jsons, lines
from offline.posts.readers.records import NOT_PUBLIC, posts_of_records
from offline.posts.readers.shapes.shape import known_shapes

S, ISO, TWITTER = 1_715_977_800, "2024-05-17T20:30:00Z", "Fri May 17 20:30:00 +0000 2024"
LATER, US, PIC = "2024-05-17T20:35:00Z", S * 10**6, "https://example.org/p.jpg"
TEXT, GARBLED = "Café open", "CafÃ© open"
EDITED = {"edited_us": US + 300 * 10**6}
SKY = {"text": TEXT, "createdAt": ISO, "langs": ["pt-BR"], "labels": {"values": [{"val": "graphic-media"}]}}
COMMIT = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": "k", "record": SKY}
TOOT = {"id": "1", "created_at": ISO, "content": f"<p>{TEXT}</p>", "account": {"acct": "ana"}, "uri": "u:1"}
TWEET = {"id_str": "1", "created_at": TWITTER, "text": TEXT, "user": {"screen_name": "ana", "id_str": "7"}}
TELEGRAM = {"id": 4, "type": "message", "date": "2024-05-17T23:30:00", "date_unixtime": str(S), "from": "ana"}
TELEGRAM |= {"text": [{"type": "bold", "text": "Café"}, " open"]}
NOTE = {"id": "n", "createdAt": ISO, "user": {"username": "ana"}, "text": TEXT, "renoteCount": 2}
MATRIX = {"event_id": "$2", "sender": "ana", "origin_server_ts": S * 1000, "type": "m.room.message"}
GRAM = {"id": "1", "code": "C", "taken_at": S, "caption": {"text": TEXT}, "user": {"username": "ana"}}
TIKTOK = {"id": "1", "desc": TEXT, "createTime": S, "author": {"uniqueId": "ana"}, "video": {"cover": PIC}}
LEMMY = {"post": {"name": "Other"}, "creator": {"name": "ana"}, "community": {}}
COMMENT = {"textOriginal": TEXT, "authorDisplayName": "ana", "publishedAt": ISO, "updatedAt": LATER}
CHAT = {"id": "c", "timestampUsec": str(US), "authorName": {"simpleText": "ana"}}
CHAT |= {"message": {"runs": [{"text": "Caf"}, {"emoji": {"emojiId": "é"}}, {"text": " open"}]}}
WEB = {"rest_id": "1", "legacy": {"created_at": TWITTER, "full_text": TEXT}}
WEB |= {"core": {"user_results": {"result": {"core": {"screen_name": "ana"}}}}}

# fmt: off
POSTS = {
    "own": ({"time": ISO, "text": TEXT, "author": "ana", "id": "2", "version_of": "1", "edited": LATER,
             "account": 7, "lang": "EN", "sensitive": True},
            {"version_of": "1", "account": "7", "language": "en", "sensitive": True} | EDITED),
    "X": (TWEET | {"lang": "und", "possibly_sensitive": True},
          {"account": "7", "language": None, "sensitive": True}),
    "X GraphQL": ({"data": {"a": {"instructions": [{"entries": [{"b": {"result": WEB}}, {"c": 1}]}]}}}, {}),
    "Mastodon edit": ({"event": "status.update", "payload": json.dumps(TOOT | {"edited_at": LATER})},
                      {"version_of": "u:1"} | EDITED),
    "Jetstream edit": ({"did": "ana", "time_us": US + 300 * 10**6,
                        "commit": COMMIT | {"operation": "update"}},
                       {"account": "ana", "language": "pt", "sensitive": True} | EDITED),
    "Jetstream v2, clock ahead": (
        {"$type": "message",
         "payload": COMMIT | {"did": "ana", "time": ISO, "record": SKY | {"createdAt": LATER}}},
        {"edited_us": None}),
    "Bluesky video": ({"uri": "at://ana/app.bsky.feed.post/k",
                       "record": SKY | {"embed": {"video": {"ref": {"$link": "v"}}}}},
                      {"media": ["https://video.bsky.app/watch/ana/v/thumbnail.jpg"]}),
    "Telegram": ({"id": 9, "type": "private_group", "messages": [TELEGRAM]}, {"id": "9/4"}),
    "Telethon": ({"_": "Message", "id": 4, "peer_id": {"channel_id": 9}, "date": "2024-05-17 20:30:00.000",
                  "message": TEXT, "post_author": "ana", "forwards": 2},
                 {"reposts": 2, "url": "https://t.me/c/9/4"}),
    "Slack": ({"type": "message", "ts": f"{S}.000000", "text": TEXT, "user": "U1",
               "user_profile": {"name": "ana"}}, {"account": "U1"}),
    "Messenger": ({"title": "x", "messages": [{"sender_name": "ana", "timestamp_ms": S * 1000,
                                               "content": GARBLED}]}, {}),
    "Discord": ({"guild": {}, "messages": [
        {"id": "1", "type": "Default", "timestamp": ISO, "timestampEdited": LATER, "content": TEXT,
         "author": {"name": "ana"}, "attachments": [{"url": PIC, "fileName": "SPOILER_p.jpg"}]}]},
        {"media": [PIC], "sensitive": True} | EDITED),
    "Matrix": (MATRIX | {"content": {"body": "* x", "m.new_content": {"body": TEXT},
                                     "m.relates_to": {"rel_type": "m.replace", "event_id": "$1"}}},
               {"version_of": "$1", "edited_us": US}),
    "Twitch": ({"_id": "1", "created_at": ISO, "commenter": {"name": "ana"}, "message": {"body": TEXT}}, {}),
    "Misskey": (NOTE | {"files": [{"type": "image/png", "url": PIC, "isSensitive": True}]},
                {"media": [PIC], "sensitive": True, "reposts": 2}),
    "Lemmy": ({"comments": [LEMMY | {"comment": {"ap_id": PIC, "content": TEXT, "published": ISO[:-1]}}]},
              {"id": PIC}),
    "YouTube comments": ({"items": [{"snippet": {"topLevelComment": {"id": "1", "snippet": COMMENT}}}]},
                         EDITED),
    "YouTube replay": ({"replayChatItemAction": {"actions": [
        {"addChatItemAction": {"item": {"liveChatTextMessageRenderer": CHAT}}}]}}, {"id": "c"}),
    "YouTube chat API": ({"id": "1", "authorDetails": {"displayName": "ana"},
                          "snippet": {"liveChatId": "l", "publishedAt": ISO, "displayMessage": TEXT}}, {}),
    "TikTok": ({"id": 1, "data": TIKTOK}, {"media": [PIC], "url": "https://www.tiktok.com/@ana/video/1"}),
    "Douyin": ({"aweme_list": [{"aweme_id": "1", "desc": TEXT, "create_time": S,
                                "author": {"nickname": "ana"}, "statistics": {"share_count": 2}}]},
               {"reposts": 2}),
    "Instagram": (GRAM | {"carousel_media": [{"image_versions2": {"candidates": [{"url": PIC}]}}]},
                  {"media": [PIC], "url": "https://www.instagram.com/p/C"}),
    "Instaloader": ({"node": {"id": "1", "shortcode": "C", "taken_at_timestamp": S, "display_url": PIC,
                              "owner": {"username": "ana"},
                              "edge_media_to_caption": {"edges": [{"node": {"text": TEXT}}]}}},
                    {"media": [PIC]}),
    "Instagram download": ({"media": [{"uri": "a.jpg", "creation_timestamp": S, "title": GARBLED}]},
                           {"author": None, "media": ["a.jpg"]}),
    "Facebook download": ({"timestamp": S, "title": "Ana posted.", "data": [{"post": GARBLED}, {}],
                           "attachments": [{"data": [{"media": {"uri": "a.jpg"}}]}]},
                          {"author": None, "media": ["a.jpg"]}),
    "Weibo": ({"data": {"list": [{"idstr": "1", "mblogid": "B", "created_at": TWITTER, "text_raw": TEXT,
                                  "visible": {"type": 0}, "user": {"id": 7, "screen_name": "ana"}}]}},
              {"url": "https://weibo.com/7/B"}),
    "VK": ({"response": {"items": [{"id": 2, "owner_id": -9, "from_id": 7, "date": S, "post_type": "post",
                                    "text": TEXT,
                                    "attachments": [{"photo": {"sizes": [{}, {"url": PIC}]}}]}]}},
           {"author": "7", "media": [PIC], "url": "https://vk.com/wall-9_2"}),
    "Hacker News": ({"hits": [{"objectID": "1", "created_at_i": S, "author": "ana",
                               "comment_text": f"<p>{TEXT}"}]}, {}),
    "4chan": ({"posts": [{"no": 1, "resto": 0, "time": S, "name": "Anonymous", "com": TEXT}]},
              {"author": None}),
}
PRIVATE = [
    TOOT | {"visibility": "direct"},
    TOOT | {"reblog": TOOT | {"visibility": "private"}},
    TWEET | {"user": {"protected": True}},
    WEB | {"core": {"user_results": {"result": {"privacy": {"protected": True}}}}},
    {"data": {"id": "1", "text": TEXT, "author_id": "7", "edit_history_post_ids": []},
     "includes": {"users": [{"id": "7", "protected": True}]}},
    {"type": "Create", "actor": "a", "object": {"id": "n", "published": ISO, "content": TEXT, "to": ["b"]}},
    {"about": "", "chats": {"list": [{"id": 9, "type": "personal_chat", "messages": [TELEGRAM]}]}},
    NOTE | {"visibility": "specified"},
    GRAM | {"user": {"is_private": True}},
    TIKTOK | {"forFriend": True},
    {"time": ISO, "text": TEXT, "visibility": "private"},
]
REMOVALS = [
    ({"remove": {"id": 1}}, "id", "1"),
    ({"remove": {"author": "ana"}}, "author", "ana"),
    ({"delete": {"status": {"id_str": "1"}}}, "id", "1"),
    ({"data": {"user_suspend": {"user": {"id": "7"}}}}, "author", "7"),
    ({"tweet": TWEET | {"deleted_at": TWITTER}}, "id", "1"),
    ({"event": "delete", "payload": "1"}, "id", "1"),
    ({"did": "d", "commit": COMMIT | {"record": None}}, "id", "at://d/app.bsky.feed.post/k"),
    ({"did": "d", "kind": "account", "account": {"active": False, "status": "deleted"}}, "author", "d"),
    ({"$type": "message", "payload": {"$type": "x#account", "seq": 1, "did": "d", "active": False}},
     "author", "d"),
    ({"id": "s", "created_utc": S, "title": TEXT, "selftext": "[deleted]", "author": "ana"}, "id", "s"),
    ({"id": "c", "created_utc": S, "body": "[ Removed by Reddit ]"}, "id", "c"),
    ({"removeChatItemAction": {"targetItemId": "c"}}, "id", "c"),
    (MATRIX | {"type": "m.room.redaction", "redacts": "$1"}, "id", "$1"),
    (LEMMY | {"comment": {"ap_id": "c", "deleted": True}}, "id", "c"),
]
# fmt: on


def test_every_known_shape_compiles():
    for shape in known_shapes():
        assert shape.path or shape.tables["skip"], shape.name


@pytest.mark.parametrize("case", POSTS)
def test_a_record_gives_its_post_alone_and_in_a_file(save, load, case):
    record, own = POSTS[case]
    expected = {"time_us": US, "text": TEXT, "author": "ana"} | own
    batch = posts_of_records([record])
    assert (batch.posts.select(*expected).to_dicts(), batch.rejected) == ([expected], [])
    assert load(save([record]), tz="Asia/Tokyo")[0].equals(batch.posts)


def test_what_is_not_public_is_counted_and_never_makes_a_file_unreadable(save, load):
    batch = posts_of_records(PRIVATE)
    assert [(each.line, each.reason) for each in batch.rejected] == [
        (n, NOT_PUBLIC) for n in range(len(PRIVATE))
    ]
    posts, rejected = load(save([*PRIVATE, *PRIVATE, TOOT]))
    assert (len(posts), len(rejected)) == (1, 2 * len(PRIVATE))
    assert len(load(save([*PRIVATE[:2], TOOT]), text_column="content")[0]) == 1


@pytest.mark.parametrize(("record", "by", "name"), REMOVALS)
def test_deletions_and_takedowns_become_removals(record, by, name):
    batch = posts_of_records([record])
    assert (batch.removals, batch.rejected) == ([Removal(by, name)], [])
    assert not any(batch.posts["text"])


def test_an_account_that_is_only_slowed_keeps_its_posts():
    account = {"did": "d", "kind": "account", "account": {"active": False, "status": "throttled"}}
    assert posts_of_records([account]).removals == []


def test_the_versions_of_a_tweet_share_its_first_id_and_time():
    ids = [str((S + minutes * 60) * 1000 - 1_288_834_974_657 << 22) for minutes in range(3)]
    posts = posts_of_records([{"id": id, "text": id, "edit_history_post_ids": ids} for id in ids]).posts
    assert posts["version_of"].to_list() == [None, ids[0], ids[0]]
    assert posts["time_us"].to_list() == [US] * 3
    assert posts["edited_us"].fill_null(0).arg_sort().to_list() == [0, 1, 2]


@pytest.mark.parametrize("block", [None, 30])
def test_a_chat_log(save, load, block):
    log = (
        "5/17/24, 8:29\u202fPM - Ana made this group\r\n"
        "5/17/24, 8:30\u202fPM - Ana: Doors: open\r\nand warm <This message was edited>\r\n"
        "5/17/24, 8:31\u202fPM - Bo: This message was deleted\r\n"
        "5/17/24, 8:32\u202fPM\xa0-\xa0Bo:\xa0IMG-1.jpg (file attached)\r\nThe queue\r\n"
        "5/17/24, 8:33\u202fPM - Bo: <Media omitted>"
    )
    posts, rejected = load(save(log, "chat.txt"), block=block)
    assert posts.select("author", "text", "media").rows() == [
        ("Ana", "Doors: open\nand warm", []),
        ("Bo", "The queue", ["IMG-1.jpg"]),
        ("Bo", "", []),
    ]
    assert (posts["time_us"][0], rejected) == (US, [])


def test_a_saved_mastodon_stream(save, load):
    stream = f":)\nevent: update\ndata: {json.dumps(TOOT)}\n\n:thump\nevent: update\ndata: {{\n\n"
    posts, rejected = load(save(stream, "stream.txt"))
    assert (posts["text"].to_list(), [line for line, _ in rejected]) == ([TEXT], [6])


def test_rows_keep_their_replies_and_pictures_without_words(save, load):
    reply = {"id": "b", "created_time": ISO, "message": "reply"}
    rows = [
        {"id": "a", "created_time": ISO, "message": "post", "comments": {"data": [reply]}},
        {"id": "c", "created_time": ISO, "full_picture": PIC},
        {"id": "d", "created_time": ISO, "message": None, "replies": [reply | {"id": "e"}]},
    ]
    posts, rejected = load(save([{"message": "ok", "timestamp": S, "data": rows}]))
    assert (dict(posts.select("id", "text").rows()), rejected) == (
        {"a": "post", "b": "reply", "c": "", "d": "", "e": "reply"},
        [],
    )


@pytest.mark.parametrize("indent", [None, 1])
def test_a_document_too_large_to_hold_is_read_in_parts(save, load, monkeypatch, indent):
    messages = [TELEGRAM | {"id": id} for id in range(500)]
    chats = [{"type": "public_channel", "id": id, "messages": messages} for id in (1, 2)]
    path = save(json.dumps({"about": "", "chats": {"list": chats}}, indent=indent), "result.json")
    whole = load(path)[0]
    for module in (jsons, lines):
        monkeypatch.setattr(module, "MAX_LINE_BYTES", 40_000)
    monkeypatch.setattr(lines, "BATCH_ROWS", 200)
    monkeypatch.setattr("offline.posts.readers.inputs._HEAD_SIZE", 1000)
    posts, rejected = load(path, block=1000)
    assert (len(whole), posts.equals(whole), rejected) == (1000, True, [])


def test_a_users_own_shapes(save, load):
    shapes = """
        [Board]
        has = "entry"
        time = "entry.at"
        text = "joined(' ', entry.lines[].said)"
        private = "entry.hidden"
        [Log]
        line = '^(?P<at>\\d+) <(?P<who>\\w+)> (?P<said>.*)'
        time = "at"
        text = "said"
    """
    entry = {"at": S, "lines": [{"said": "Café"}, {"said": "open"}]}
    exports = save([{"entry": entry}, {"entry": entry | {"hidden": 1}}]), save(f"{S} <ana> {TEXT}\n")
    posts, rejected = load(*exports, shape=str(save(shapes, "shapes.toml")))
    assert (posts.select("time_us", "text").rows(), rejected) == ([(US, TEXT)] * 2, [(2, NOT_PUBLIC)])


@pytest.mark.parametrize(
    ("shapes", "cause"),
    [
        ("[A", "line 1|end of document"),
        ("text = 'a'", "before the first"),
        ("[A]\ntxt = 'a'", "the key txt"),
        ("[A]\ntext = 'a'", "needs time"),
        ("[A]\ntime = 'a..b'", "a..b"),
        ("[A]\ntime = 'nope(a)'", "no function nope"),
        ("[A]\nlike = 'B'", "which is no shape"),
    ],
)
def test_a_bad_shape_is_refused_by_its_cause(save, load, shapes, cause):
    with pytest.raises(StreamGridError, match=cause):
        load(save([TOOT]), shape=str(save(shapes, "shapes.toml")))
