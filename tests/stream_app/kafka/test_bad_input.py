"""Bad posts and bad requests are answered with their reason, and stop nothing."""

import json

import pytest

import stream_app
from offline.base.errors import StreamGridError
from stream_app.kafka.address import parse_address
from stream_app.kafka.replay import replay
from tests.stream_app.kafka.helpers import (
    assert_like_embedded,
    plain_producer,
    publish,
    records,
    reply_to,
    status_when,
)


def post(text="jury prize", **fields):
    return json.dumps({"time": "2013-01-27T02:10:05Z", "text": text, **fields}).encode()


BAD_POSTS = {
    "not valid JSON": [b"{not json", b'{"time": "2013-01-27T02:10:05Z", "text": "\xff\xfe"}'],
    "empty record": [None, b" \n"],
    "not a JSON object": [b"null", b"[1]"],
    "text has the wrong type": [post(["a list"])],
    "impossible time": [post(time="9999-01-01T00:00:00Z")],
    "no time": [b'{"text": "when?"}'],
    "larger than": [post("x" * 900_000)],
    "nested deeper": [b"[" * 100_000],
}


def test_bad_and_odd_records_leave_no_gap(url, start_worker):
    worker = start_worker().ready()
    bad = [value for values in BAD_POSTS.values() for value in values]
    publish(url, "posts", [post(), *bad, post() + b"\n{\n" + post()], key=b"k")
    topic = parse_address(url).topic("posts")
    with plain_producer(url, compression_type="gzip") as producer:
        producer.send(topic, post(), timestamp_ms=1_359_252_605_000).get(60)
    with plain_producer(url, transactional_id=topic) as producer:  # its markers take offsets too
        producer.init_transactions()
        for end in (producer.commit_transaction, producer.abort_transaction):
            producer.begin_transaction()
            producer.send(topic, post(), partition=0).get(60)
            end()

    with stream_app.open(url) as source:
        status = status_when(url, lambda status: status.posts == 5 and status.pending == 0)
        assert (status.duplicates, status.rejected) == (0, len(bad) + 1)
        assert source.summarize().posts_in_frame == 5
    reasons = [json.loads(record.value)["reason"] for record in records(url, "rejected")]
    expected = [reason for reason, values in BAD_POSTS.items() for _ in values] + ["not valid JSON"]
    assert [want in reason for want, reason in zip(expected, reasons, strict=True)] == [True] * len(expected)
    assert worker.process.poll() is None


def test_a_replay_accounts_for_a_file_as_a_build_does_and_no_reply_outgrows_a_record(
    url, demo, start_worker, tmp_path
):
    rows = [f"2013-01-27T02:{n:02}:00Z,word{n} " + f"long{n} " * 10_000 for n in range(30)]
    path = tmp_path / "posts.csv"
    path.write_text("\n".join(["time,text", *rows, rows[0], "never,bad time", "2013-01-27T02:00:00Z,last"]))
    start_worker().ready()
    assert replay(path, url).rejected == 1
    assert "(posts.csv, line 33)" in json.loads(records(url, "rejected")[0].value)["reason"]
    with stream_app.open(path, model=demo.model) as embedded:
        assert_like_embedded(url, embedded)
    with stream_app.open(url) as source, pytest.raises(StreamGridError, match="ask for a smaller length"):
        source.posts(length=30)


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"from": "2027-01-02", "to": "2027-01-01"}, "frame"),
        ({"method": "magic"}, "use one of moments"),
        ({"length": 1_000_000_000}, "<= 1000"),
        ({"kind": "nothing"}, "use one of summary"),
        ({"tz": "Mars/Olympus"}, "not a time zone"),
    ],
)
def test_a_bad_request_gets_an_error_reply(served, fields, complaint):
    publish(served.url, "requests", [json.dumps({"request_id": complaint, **fields}).encode()])
    assert complaint in reply_to(served.url, complaint)["error"]


def test_requests_without_an_id_get_a_reply_without_a_key(served):
    unreadable = [None, b"\xff", b"{}", b"[" * 5000, b" " * 500_000]
    publish(served.url, "requests", [*unreadable, b'{"request_id": "after", "length": 1}'], key=b"\xff")
    assert len(reply_to(served.url, "after")["posts"]) == 1
    replies = [json.loads(record.value) for record in records(served.url, "summaries") if record.key is None]
    assert len(replies) >= len(unreadable)
    assert all(reply["request_id"] is None and reply["error"] for reply in replies)
