import json

import polars as pl
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from offline.pictures.picture import Picture
from offline.posts.post import SCHEMA, Rejection
from stream_app.kafka import wire
from stream_app.kafka.wire import LINE_BITS, read_records

POST = {"id": "17", "time": "2013-01-27T02:10:05Z", "text": "jury"}


def read(*values):
    return read_records(2, range(5, 5 + len(values)), values)


def places(positions):
    return [divmod(int(position), 1 << LINE_BITS) for position in positions]


def test_posts_come_back_as_they_were_packed(monkeypatch):
    monkeypatch.setattr(wire, "RECORD_BYTES", 300)
    plain = [{"id": str(n), "time_us": n, "text": f'a\n"{n}"\u2028😀', "media": []} for n in range(20)]
    full = {
        "id": "x",
        "time_us": 1_359_252_605_123_000,
        "text": "long " * 99 + "text",
        "author": "ana",
        "reposts": 3,
    }
    full |= {
        "repost_of": "0",
        "url": "https://example.org/x",
        "media": ["a b.jpg", "c", "d"],
        "digests": ["ab", "", None],
    }
    posts = pl.DataFrame([*plain, full], SCHEMA)
    records = list(wire.post_records(posts))
    assert len(records) > 5
    assert_frame_equal(read(*records).posts, posts)


def test_a_post_without_an_id_takes_its_place():
    line = json.dumps(POST | {"id": None}).encode()
    lines = read(line, line + b"\r\n\r\n" + line + b"\r\n")
    assert lines.posts["id"].to_list() == ["kafka-2-5-0", "kafka-2-6-0", "kafka-2-6-2"]
    assert places(lines.positions) == [(5, 0), (6, 0), (6, 2)]


def test_a_post_may_be_pretty_printed_or_start_with_a_byte_order_mark():
    lines = read(json.dumps(POST, indent=2).encode(), json.dumps(POST).encode("utf-8-sig"))
    assert (lines.posts["text"].to_list(), lines.rejected) == (["jury", "jury"], [])


def test_pictures_and_the_readers_rejections_travel_as_lines():
    picture = Picture("ab12", b"\x00look", b"\xff\xd8")
    lines = read(
        wire.picture_record(picture), *wire.rejection_records([Rejection("/home/me/a.csv", 7, "no time")])
    )
    assert lines.pictures == [picture]
    assert [line.reason for line in lines.rejected] == ["no time (a.csv, line 7)"]
    assert b"/home" not in lines.rejected[0].content


def test_what_would_not_fit_its_place_is_rejected():
    lines = read(
        b"1\n" * (1 << LINE_BITS) + b"1",
        wire.picture_record(Picture("ab", b"", b"x" * 700_000)),
        json.dumps(POST | {"media": ["a.jpg"], "digests": ["ab", "cd"]}).encode(),
    )
    assert [line.reason.split()[0] for line in lines.rejected] == ["record", "picture", "digests"]


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["url", "digest"]), inner),
    max_leaves=4,
)
FIELD = st.sampled_from([*SCHEMA, "time", "picture", "rejected"])
ODD = st.tuples(st.sampled_from([POST, {}]), st.dictionaries(FIELD, JSON, max_size=3))
VALUE = st.none() | st.binary(max_size=9) | ODD.map(lambda parts: json.dumps(parts[0] | parts[1]).encode())


@given(st.lists(VALUE, max_size=6))
def test_every_record_is_accounted_for_whatever_its_neighbours_are(values):
    def outcome(lines):
        return list(zip(places(lines.positions), lines.posts.rows(), strict=True)), lines.rejected

    together = outcome(read(*values))
    apart = [outcome(read_records(2, [offset], [value])) for offset, value in enumerate(values, 5)]
    assert all(posts or rejected for posts, rejected in apart)
    assert together == tuple([item for part in apart for item in part[kind]] for kind in (0, 1))
