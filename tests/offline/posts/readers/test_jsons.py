import json

import pytest

from offline.base.errors import StreamGridError
from offline.posts.post import MAX_POST_BYTES
from offline.posts.readers.checks import documented_lines, documented_posts

T = "2013-01-27T02:10:05Z"
FULL = {
    "id": "17",
    "time": T,
    "text": "Café 🎬",
    "author": "ana",
    "reposts": 3,
    "repost_of": "9",
    "media": ["my pictures/a, b.jpg", "https://example.org/b"],
    "url": "https://example.org/17",
}
POSTS = [FULL, {"id": 1169246717864136705, "time": 1359252606, "text": ""}]
LINES = "".join(json.dumps(post) + "\n" for post in POSTS)
SAVED = {
    "array": json.dumps(POSTS),
    "indented array": json.dumps(POSTS, indent=2, ensure_ascii=False),
    "indented objects": "\n".join(json.dumps(post, indent=1) for post in POSTS),
    "objects without line ends": LINES.replace("\n", ""),
    "an array a line": "\n".join(json.dumps([post]) for post in POSTS),
    "page": json.dumps({"title": "Export", "date": "today", "posts": POSTS}, indent=2),
    "page with its own key": json.dumps({"festival": POSTS}),
    "assignment": "window.data = " + json.dumps(POSTS) + ";",
    "Windows": "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    "trailing commas": LINES.replace("}\n", ",},\n"),
    "NaN": LINES.replace('""}', '"", "author": NaN}'),
    "nested": LINES.replace('"author": "ana"', '"user": {"username": "ana", "age": 4}'),
    "pandas": json.dumps({key: {str(at): post.get(key) for at, post in enumerate(POSTS)} for key in FULL}),
}


def test_the_documented_post_keeps_every_field(save, load):
    posts, _ = load(save(POSTS))
    expected = FULL | {"time_us": 1_359_252_605_000_000, "digests": None}
    del expected["time"]
    assert {name: posts[name].to_list()[0] for name in expected} == expected
    assert posts.row(1)[:9] == (
        "1169246717864136705",
        1_359_252_606_000_000,
        "",
        None,
        None,
        None,
        [],
        None,
        None,
    )


@pytest.mark.parametrize("block", [None, 40])
@pytest.mark.parametrize("way", SAVED)
def test_every_layout_gives_the_same_posts(save, load, way, block):
    posts, rejected = load(save(SAVED[way], "export"), block=block)
    assert posts.equals(load(save(POSTS))[0])
    assert not rejected


def test_a_file_and_its_lines_on_their_own_give_the_same_posts(save, load):
    for posts in (documented_posts(POSTS), documented_lines(LINES.encode())):
        assert posts.drop("fault").equals(load(save(POSTS))[0])


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ('{"time": "2013', "not valid JSON"),
        ("17", "not a JSON object"),
        (json.dumps({"time": T}), "no text"),
        (json.dumps({"text": "x"}), "no time"),
        (json.dumps({"time": T, "text": 5}), "text has the wrong type"),
        (json.dumps({"time": True, "text": "x"}), "time has the wrong type"),
        (json.dumps({"time": T, "text": "x", "media": [3]}), "media has the wrong type"),
        pytest.param(
            json.dumps({"time": T, "text": "x" * MAX_POST_BYTES}),
            "post is larger than 100,000 bytes",
            id="large",
        ),
        pytest.param('{"a":' * 100_000, "JSON is nested deeper than 200 levels", id="deep"),
    ],
)
def test_a_bad_line_spoils_only_itself(save, load, line, reason):
    for content, number in ((f"{LINES}{line}\n{LINES}", 3), (f"{line}\n{LINES}{LINES}", 1)):
        posts, rejected = load(save(content, "posts.jsonl"))
        assert (posts.height, rejected) == (4, [(number, reason)])


@pytest.mark.parametrize("padding", [0, 2_000_000], ids=["short", "long"])
def test_bad_lines_after_the_first_do_not_make_lines_a_document(save, load, padding):
    page = json.dumps({"cursor": "x" * padding, "posts": POSTS})
    posts, rejected = load(save(f"{page}\nrate limit\n{{\n{{\n{page}\n", "posts.json"))
    assert (posts.height, [line for line, _ in rejected]) == (4, [2, 3, 4])


def test_a_capture_stopped_inside_a_character_loses_one_line(save, load):
    posts, rejected = load(save((LINES + '{"text": "é').encode()[:-1], "posts.jsonl"))
    assert (posts.height, rejected) == (2, [(3, "not valid JSON")])


def test_a_cut_array_keeps_its_whole_posts(save, load):
    posts, rejected = load(save(json.dumps(POSTS, indent=1)[:-12], "posts.json"))
    assert (posts["id"].to_list(), rejected) == (["17"], [(15, "the JSON is cut short")])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps(POSTS, indent=1).replace('"ana"', "ana"), "not valid JSON at line 6"),
        ("[" * 5000, "nested deeper"),
    ],
    ids=["misspelt", "deep"],
)
def test_a_broken_document_is_an_error(save, load, content, message):
    with pytest.raises(StreamGridError, match=message):
        load(save(content, "posts.json"))


def test_text_is_plain_and_stays_so_when_read_again(save, load):
    texts = ["R&amp;amp;B &lt;3 &#128512;", "AT&T ?a=1&copy=2 <b>", "half \ud83d"]
    once = load(save([{"time": T, "text": text} for text in texts]))[0]["text"].to_list()
    assert once == ["R&B <3 😀", texts[1], "half \ufffd"]
    assert documented_posts([{"time": T, "text": text} for text in once])["text"].to_list() == once


def test_lines_may_have_fields_that_the_first_lacks():
    first = {"time": "2020-01-01T00:00:00Z", "text": "harbour"}
    records = [first, first | {"author": "ana", "reposts": 3}, {"text": "no time"}]
    posts = documented_lines("\n".join(map(json.dumps, records)).encode())
    assert posts.equals(documented_posts(records))
    assert posts["author"].to_list() == [None, "ana", None]
