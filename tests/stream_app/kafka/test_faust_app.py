"""Each private part of Faust, aiokafka and mode that the worker relies on is still there, and still used."""

import asyncio
import json
import subprocess
import sys
from collections import Counter
from types import SimpleNamespace

import pytest
from mode.utils.queues import FlowControlEvent, FlowControlQueue

from stream_app.kafka import faust_app
from stream_app.kafka.address import Layout
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.topics import create_topics
from tests.places import ROOT

HOOKS = [
    (faust_app._App, "_new_transport"),
    (faust_app._Consumer, "_new_consumer_thread"),
    (faust_app._ConsumerThread, "_create_worker_consumer"),
    (faust_app._ConsumerThread, "_fetch_records"),
    (faust_app._FlowControl, "resume"),
    (faust_app.EventTable, "persisted_offset"),
    (faust_app.EventTable, "on_changelog_event"),
    (faust_app.EventTable, "apply_changelog_batch"),
]


async def observe(url, folder, buffer_size):
    """Run the app on a changelog of which it has one record, with one more before its start and one after."""
    calls, given = Counter(), []
    for owner, name in HOOKS:
        assert hasattr(owner.__mro__[1], name), name

        hook = vars(owner)[name]

        def counted(*arguments, hook=hook, name=name, **options):
            calls[name] += 1
            return hook(*arguments, **options)

        setattr(owner, name, counted)
    cluster = Cluster(url)
    create_topics(cluster, Layout())
    cluster.send("assigned", [b"held", b"before"], b"key")
    app, table = faust_app.make_app(cluster.address, cluster.security, folder)
    table.follower = SimpleNamespace(next_offset=1, is_full=False, give=given.append)
    table.recovery_buffer_size = buffer_size or table.recovery_buffer_size

    @app.agent(app.topic(cluster.address.topic("requests")))
    async def idle(requests):
        async for _ in requests:
            pass

    await app.start()
    while app.rebalancing or not given:
        await asyncio.sleep(0.05)
    await asyncio.sleep(1)
    await asyncio.to_thread(cluster.send, "assigned", [b"after"], b"key")
    for _ in range(1200 if buffer_size is None else 60):
        await asyncio.sleep(0.05 if len(given) < 2 else 0)
    wait_ms = app.consumer._thread._consumer._fetcher._fetch_max_wait_ms
    return {"calls": calls, "given": [record.value.decode() for record in given], "wait_ms": wait_ms}


def observed(url, folder, buffer_size=None):
    """Faust's tasks never all end, so it gets a process of its own."""
    script = (
        "import asyncio, json, os, pathlib; from tests.stream_app.kafka.test_faust_app import observe; "
        f"work = observe({url!r}, pathlib.Path({str(folder)!r}), {buffer_size}); "
        "print(json.dumps(asyncio.new_event_loop().run_until_complete(work)), flush=True); os._exit(0)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, timeout=180
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_every_hook_is_called_and_the_table_follows_its_changelog_from_its_own_offset(url, tmp_path):
    found = observed(url, tmp_path)
    assert set(found["calls"]) == {name for _, name in HOOKS}
    assert found["given"] == ["before", "after"]
    assert found["wait_ms"] == faust_app.FETCH_WAIT_MS


def test_with_a_larger_recovery_buffer_the_table_would_stop_following(url, tmp_path):
    assert observed(url, tmp_path, buffer_size=1000)["given"] == ["before"]


@pytest.mark.parametrize(("flow", "kept"), [(FlowControlEvent, 0), (faust_app._FlowControl, 1)])
def test_only_our_flow_control_keeps_what_is_queued(flow, kept):
    async def resumed():
        control = flow(initially_suspended=False)
        queue = FlowControlQueue(flow_control=control, clear_on_resume=True)
        await queue.put("record")
        control.suspend()
        control.resume()
        await asyncio.wait_for(control.acquire(), 5)
        return queue.qsize()

    assert asyncio.run(resumed()) == kept
