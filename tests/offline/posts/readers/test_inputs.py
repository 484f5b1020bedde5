import json
import logging
import os
import threading

import pytest

from offline.base.errors import StreamGridError
from offline.posts.readers import ReadOptions, read
from stream_app.api.inspection import inspect
from tests.places import SHARED

T = "2024-05-17T20:00:00Z"
EXPORTS = SHARED / "exports"
needs_exports = pytest.mark.skipif(not EXPORTS.exists(), reason="the shared exports are absent")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        ("\n \n", {}, "is empty"),
        ("time,text\n", {}, "has no posts"),
        ("[]", {}, "has no posts"),
        (f"time,words\n{T},x", {}, "--text-column, one of: time, words"),
        ("when,text\nx,y", {}, "--time-column, one of: when, text"),
        ("id,text\n1,y", {}, "--time-column"),
        (f"time,text\n{T},x", {"author_column": "who"}, "no column 'who'"),
        ([{"time": T, "text": "x"}], {"text_column": "words"}, "no column 'words'"),
        (
            f"time,text\n{T},x" + "\nsoon,y" * 11,
            {},
            r"largely unreadable.*11 of 12.*line 3: unreadable time: soon",
        ),
        (b"\xd0\xcf\x11\xe0" + bytes(50), {}, "save it as xlsx"),
        (f"time,text\n{T},x", {"encoding": "hex"}, "not an encoding"),
        (f"time,text\n{T},x", {"tz": "Mars"}, "not a time zone"),
    ],
)
def test_one_sentence_names_the_cause(save, load, content, options, message):
    with pytest.raises(StreamGridError, match=message):
        load(save(content), **options)


def test_a_missing_file_is_found_before_any_is_read(save):
    with pytest.raises(StreamGridError, match="does not exist"):
        next(read([save(f"time,text\n{T},x"), "nowhere.csv"]))


def test_named_columns_win(save, load):
    path = save("Tag;Stunde;Worte;text;Wer\n17.05.2024;20:00;hello;other;ana")
    posts, _ = load(path, time_column="tag+stunde", text_column="worte", author_column="Wer")
    assert posts.select("time_us", "text", "author").row(0) == (1_715_976_000_000_000, "hello", "ana")


@pytest.mark.parametrize(
    "cell",
    [
        "a b.jpg|https://e.org/c.png",
        "a b.jpg, https://e.org/c.png",
        "a b.jpg https://e.org/c.png https://e.org/v.mp4",
        '["a b.jpg", "https://e.org/c.png"]',
        "['a b.jpg', 'https://e.org/c.png']",
        "[Photo(previewUrl='s.jpg', fullUrl='a b.jpg'), Video(thumbnailUrl='https://e.org/c.png')]",
    ],
)
def test_pictures_in_a_cell(save, load, cell):
    quoted = cell.replace('"', '""')
    posts, _ = load(save(f'time,text,media\n{T},x,"{quoted}"\n{T},y,\n{T},z,[]\n'))
    assert posts["media"].to_list() == [["a b.jpg", "https://e.org/c.png"], [], []]


def test_a_folder_gives_its_exports_and_names_what_it_leaves_out(tmp_path, caplog):
    tweet = {"id_str": "2", "created_at": T, "full_text": "public"}
    files = {
        "day1.csv": f"time,text\n{T},first",
        "data/tweets.js": "window.YTD.tweets.part0 = " + json.dumps([{"tweet": tweet}]),
        "data/twitter-circle-tweet.js": "window.YTD.twitter_circle_tweet.part0 = "
        + json.dumps([{"tweet": tweet}]),
        "settings.json": '{"colour": "red"}',
        ".hidden.csv": f"time,text\n{T},hidden",
    }
    (tmp_path / "data").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    with caplog.at_level(logging.INFO, "streamgrid"):
        batches = list(read([tmp_path]))
    assert [(batch.folder, *batch.posts["text"]) for batch in batches] == [
        (tmp_path / "data", "public"),
        (tmp_path, "first"),
    ]
    assert "settings.json" in caplog.text


def test_reading_gives_notice_of_what_it_skips(save, load, caplog):
    with caplog.at_level(logging.INFO, "streamgrid"):
        load(save(f"Title\nid,time,text,reposts\n6.2E+17,{T},x,many\n2,soon,y,1"))
    for notice in ("rejected 1 of 2", "line 4", "above the header", "ids were rounded", "repost counts"):
        assert notice in caplog.text


@needs_exports
def test_real_exports():
    for name, expected in json.loads((EXPORTS / "expected.json").read_text()).items():
        found = inspect([EXPORTS / name])
        assert expected["posts"][0] <= found.posts <= expected["posts"][1], name
        assert (found.first, found.last) == (expected["first"], expected["last"]), name
    assert inspect([EXPORTS / "live-chat-ja-offsets.csv"], ReadOptions(start=T)).posts == 17_933
    ragged = inspect([EXPORTS / "conference-ragged.csv"])
    assert 0.2 < ragged.rejected / (ragged.posts + ragged.duplicates + ragged.rejected) < 0.3


@pytest.mark.parametrize(
    ("head", "row"), [("time,text\n", f"{T},x\n"), ("", json.dumps({"time": T, "text": "x"}) + "\n")]
)
def test_a_slow_pipe_hands_on_what_has_come(monkeypatch, head, row):
    out, into = os.pipe()
    with os.fdopen(out) as stdin, os.fdopen(into, "wb", buffering=0) as pipe:
        monkeypatch.setattr("sys.stdin", stdin)
        rescue = threading.Timer(60, pipe.close)
        rescue.start()
        try:
            batches = read(["-"])
            for sent in (head + row + row[:5], row[5:]):
                pipe.write(sent.encode())
                assert (len(next(batches).posts), pipe.closed) == (1, False)
        finally:
            rescue.cancel()
        pipe.close()
        assert not list(batches)


def test_a_file_of_removals_alone_is_read(save):
    [batch] = read([save([{"remove": {"id": "1"}}, {"remove": {"author": "ana"}}])])
    assert [removal.name for removal in batch.removals] == ["1", "ana"]


def test_a_table_leaves_out_what_is_private_or_deleted(save, load):
    table = f"time,text,user_protected,visibility\n{T},a,FALSE,public\n{T},b,TRUE,\n{T},c,FALSE,direct\n"
    posts, rejected = load(save(table))
    assert (posts["text"].to_list(), rejected) == (["a"], [(3, "not public"), (4, "not public")])
    reddit = f"created_utc,title,body\n{T},One,more\n{T},Two,[deleted]\n{T},Three,\n{T},Comment,said\n"
    assert load(save(reddit))[0]["text"].to_list() == ["One\n\nmore", "", "Three", "said"]


@pytest.mark.parametrize(
    "name",
    ["user_handle", "ownerUsername", "post_owner.username", "from.name", "authorMeta/name", "用户昵称"],
)
def test_the_author_is_found_among_other_peoples_names(save, load, caplog, name):
    others = "time,text,in_reply_to_screen_name,music.authorName"
    assert load(save(f"{others},user_id,{name}\n{T},x,bo,cy,7,ana"))[0]["author"][0] == "ana"
    assert "no author" not in caplog.text
    load(save(f"{others}\n{T},x,bo,cy"))
    assert "no author" in caplog.text


def test_the_sample_shows_nothing_that_is_removed_or_replaced(save):
    posts = [{"id": f"key{at}", "time": T, "text": f"old {at}", "author": f"a{at}"} for at in range(300)]
    later = [
        posts[2] | {"text": "new", "edited": T},
        {"remove": {"id": "key0"}},
        {"remove": {"author": "a1"}},
    ]
    found = inspect([save(posts + later)])
    assert ([post["text"] for post in found.sample], found.removals) == (["new", "old 3", "old 4"], 2)


def test_a_folder_gives_a_chat_log_but_not_a_whole_downloads_inbox(tmp_path, load):
    inbox = tmp_path / "messages/inbox/ana_1"
    inbox.mkdir(parents=True)
    (inbox / "message_1.json").write_text(
        '{"messages": [{"sender_name": "a", "timestamp_ms": 1715977800000}]}'
    )
    (tmp_path / "_chat.txt").write_text("[17.05.24, 20:30:00] Bo: hello")
    assert [load(folder)[0]["author"].to_list() for folder in (tmp_path, inbox)] == [["Bo"], ["a"]]


def test_a_link_is_made_where_the_id_tells_the_platform(save, load):
    tweet = load(save(f"tweet_id,time,text,visibility\n629697200650592257,{T},x,1"))[0]
    skeet = load(save(f"uri,time,text\nat://d/app.bsky.feed.post/k,{T},x"))[0]
    assert tweet["url"][0] == "https://x.com/i/status/629697200650592257"
    assert skeet["url"][0] == "https://bsky.app/profile/d/post/k"
