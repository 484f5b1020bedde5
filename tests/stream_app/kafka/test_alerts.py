import json
from contextlib import closing
from itertools import islice

import msgspec

import stream_app
from scripts.local_worker import wait_for
from stream_app.feeds.bluesky import OVERLAP_US
from stream_app.feeds.choice import feed_of
from stream_app.feeds.into_kafka import follow_into_kafka
from stream_app.kafka.address import USUAL_LAYOUT
from stream_app.protocol import Alert
from tests.crowd import stream
from tests.stream_app.feeds.test_bluesky import event, jetstream
from tests.stream_app.kafka.helpers import publish, records, status_when


def test_a_live_event_gives_a_folders_alerts_and_a_new_owner_repeats_none(url, start_worker, tmp_path):
    posts, file = stream(), tmp_path / "posts.jsonl"
    file.write_text("\n".join(map(json.dumps, posts)))
    expected = list(stream_app.follow(file, tmp_path / "event"))

    worker = start_worker(model=None).ready()
    (tmp_path / "half.jsonl").write_text("\n".join(map(json.dumps, posts[:1750])))
    list(stream_app.follow(tmp_path / "half.jsonl", url))
    wait_for(lambda: records(url, "alerts"), "the first alert")
    worker.stop()
    start_worker("new", model=None).ready()
    list(stream_app.follow(file, url))
    wait_for(lambda: len(records(url, "alerts")) > 1, "the second alert")
    assert status_when(url, lambda status: status.posts == 4000).duplicates == 0
    assert [msgspec.json.decode(record.value, type=Alert) for record in records(url, "alerts")] == expected

    with closing(stream_app.watch(url, from_start=True, every="2m")) as watched:
        found = list(islice(watched, 5))
    assert [each for each in found if isinstance(each, Alert)] == expected


def test_posts_dated_1970_hold_no_alert_back_while_posts_flow(url, start_worker):
    start_worker(model=None).ready()
    posts = stream(20_000, [(300, ("bridge", "collapsed", "harbour"))], gap_s=0.5)
    for post in posts[::10]:
        post["time"] = "1970-01-02T00:00:00Z"
    chunks = (posts[low : low + 100] for low in range(0, len(posts), 100))
    while not records(url, "alerts"):
        publish(url, "posts", [json.dumps(post).encode() for post in next(chunks)])
    assert "bridge" in json.loads(records(url, "alerts")[0].value)["terms"]


def test_a_service_resumes_from_the_position_on_the_topic(url):
    events, asked = [event(n, f"a{n}", "k", "harbour") for n in range(3)], []

    def follow(count):
        options = stream_app.ReadOptions(), stream_app.PictureOptions(), lambda *_: None
        feed = feed_of(f"bluesky://127.0.0.1:{port}", "harbour", None, *options)
        with closing(follow_into_kafka(feed, url, USUAL_LAYOUT)) as turns:
            lines = []
            while len(lines) < count:
                next(turns)
                lines = b"".join(record.value for record in records(url, "posts")).splitlines()
        return [json.loads(line) for line in lines]

    with jetstream(events, asked) as port:
        follow(3)
        events.append(event(9, "a1", "k", operation="delete"))
        sent = follow(4)
    assert len(sent) == 4 and sent[-1] == {"remove": {"id": sent[1]["id"]}}
    assert int(asked[1]["cursor"]) == events[2]["time_us"] - OVERLAP_US
