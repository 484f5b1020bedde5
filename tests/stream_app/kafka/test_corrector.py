"""What was published before its post was removed or edited."""

import json
from contextlib import closing
from itertools import islice

from aiohttp import web

import stream_app
from scripts.local_worker import wait_for
from stream_app.kafka.published import CORRECTS
from stream_app.kafka.replay import replay
from stream_app.protocol import Alert, BurstNotice, Request, Summary
from tests.crowd import stream
from tests.stream_app.feeds.servers import server
from tests.stream_app.kafka.helpers import absorbed, publish, records
from tests.stream_app.kafka.test_watch import finished_bursts


def latest(url, role):
    """What a plain consumer holds that keeps the last value of each key."""
    return {record.key: record.value for record in records(url, role)}


def send(url, posts):
    publish(url, "posts", ["\n".join(map(json.dumps, posts)).encode()], partition=0)


def with_two_alerts(url, start_worker):
    worker = start_worker(model=None).ready()
    send(url, stream())
    wait_for(lambda: len(records(url, "alerts")) == 2, "both alerts")
    return worker, [json.loads(record.value) for record in records(url, "alerts")]


def test_an_alert_is_retold_or_withdrawn_also_by_a_new_owner(url, start_worker):
    worker, (first, second) = with_two_alerts(url, start_worker)
    with closing(stream_app.watch(url, from_start=True)) as slow, stream_app.open(url) as source:
        assert next(slow).post.id == first["post"]["id"]
        source.remove(ids=second["post"]["id"])
        retold = next(slow)
        assert (retold.at, retold.terms) == (second["at"], second["terms"])
        assert "ferry" in retold.post.text and retold.post.id != second["post"]["id"]
        assert source.answer(Request(request_id="", kind="alerts")).alerts[1] == retold
    worker.stop()
    send(url, [{"remove": {"id": post["id"]}} for post in stream() if "bridge" in post["text"]])
    start_worker("new", model=None).ready()
    wait_for(lambda: latest(url, "alerts")[first["at"].encode()] is None, "the tombstone")
    with closing(stream_app.watch(url, from_start=True)) as watched:
        assert next(watched) == retold
    corrected = [dict(record.headers).get(CORRECTS) for record in records(url, "alerts")]
    assert corrected[:4] == [None, None, b"1", b"0"] and None not in corrected[4:]


def test_bursts_and_summaries_lose_removed_and_edited_posts(url, demo, start_worker):
    start_worker().ready()
    replay(demo.posts, url)
    keys = {notice.key.encode() for notice in finished_bursts(demo)}
    wait_for(lambda: keys <= latest(url, "bursts").keys(), "all bursts")
    burst = json.loads(records(url, "bursts")[0].value)
    with stream_app.open(url) as source:
        summary = source.summarize()
        edited = next(post for post in summary.posts if post.id != burst["post"]["id"])
        source.remove(ids=burst["post"]["id"])
    edit = {"id": edited.id, "time": edited.time, "author": edited.author, "edited": "2025-10-01T00:00Z"}
    send(url, [edit | {"text": "never mind"}])
    absorbed(url)
    gone = {burst["post"]["id"], edited.id}

    watched = []
    with closing(stream_app.watch(url, bursts=True, summaries=True, from_start=True)) as messages:
        while not (watched and isinstance(watched[-1], Summary)):
            watched.append(next(messages))
    assert [post.id for post in watched[-1].posts] == [p.id for p in summary.posts if p.id not in gone]
    assert not gone & {each.post.id for each in watched[:-1] if each.post and each.post.text != "never mind"}
    shown = [each.key for each in watched if isinstance(each, BurstNotice)]
    assert shown[0] == burst["key"] and len(set(shown)) == len(shown)
    assert json.loads(latest(url, "bursts")[burst["key"].encode()])["post"] is None
    (held,) = latest(url, "summaries").values()
    assert not gone & {post["id"] for post in json.loads(held)["posts"]}


def test_a_watch_goes_on_where_its_webhook_had_got_to(url, start_worker):
    start_worker(model=None).ready()
    taken = []

    async def hook(request):
        taken.append((await request.json())["alert"]["terms"][0])
        return web.Response()

    def watch(count, **options):
        with closing(stream_app.watch(url, webhook=f"http://127.0.0.1:{port}/hook", **options)) as alerts:
            found = list(islice(alerts, count))
            wait_for(lambda: found[-1].terms[0] in taken, "the webhook")
        assert all(isinstance(each, Alert) for each in found)
        return [alert.terms[0] for alert in found]

    with server({"/hook": hook}) as port:
        send(url, stream()[:2000])
        assert watch(1, from_start=True) == ["bridge"]
        send(url, stream()[2000:])
        wait_for(lambda: len(records(url, "alerts")) == 2, "an alert that nobody watches")
        assert watch(1) == ["ferry"]
        assert watch(2, from_start=True) == ["bridge", "ferry"]
    assert taken == ["bridge", "ferry"]
