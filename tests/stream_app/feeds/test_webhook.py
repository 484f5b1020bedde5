import asyncio
import json

import pytest
from aiohttp import web

import stream_app
from scripts.local_worker import wait_for
from stream_app.feeds import webhook
from tests.crowd import stream
from tests.stream_app.feeds.servers import server
from tests.stream_app.feeds.test_into_folder import lines, piped, written


@pytest.mark.parametrize(
    ("statuses", "tries", "lost"),
    [([500, 429, 200, 200], 4, 0), ([503] * 8, 8, 2), ([404, 200], 2, 1), ([302, 200], 2, 1)],
)
def test_alerts_are_posted_inert_with_bounded_retries(tmp_path, monkeypatch, caplog, statuses, tries, lost):
    monkeypatch.setattr(webhook, "FIRST_PAUSE_S", 0.01)
    bodies = []

    async def hook(request):
        bodies.append(await request.text())
        return web.Response(status=statuses[len(bodies) - 1], headers={"Location": "/secret-path"})

    posts = [
        post | {"text": post["text"] + " <!channel> @here *x* <http://a.example|b>"} for post in stream()
    ]
    (tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, posts)))
    with server({"/secret-path": hook}) as port:
        address = f"http://127.0.0.1:{port}/secret-path"
        alerts = list(stream_app.follow(tmp_path / "posts.jsonl", tmp_path / "event", webhook=address))
    assert len(alerts) == 2 and len(bodies) == tries
    assert caplog.text.count("did not take") == lost and "secret-path" not in caplog.text
    message = json.loads(bodies[-1])
    assert (
        message["alert"]["at"] == alerts[1].at and "ferry" in message["text"] and message["mrkdwn"] is False
    )
    assert {block["text"]["type"] for block in message["blocks"]} == {"plain_text"}
    assert not any(sign in bodies[-1] for sign in ("<", ">", "@here"))


def test_a_kill_loses_no_alert_and_a_later_try_has_no_removed_post(tmp_path):
    taken, held, folder = [], [], tmp_path / "event"

    async def hook(request):
        alert = (await request.json())["alert"]
        if taken and not held:
            held.append(alert)
            while request.transport:
                await asyncio.sleep(0.05)
            return web.Response()
        taken.append(alert)
        return web.Response()

    with server({"/hook": hook}) as port:
        address = f"http://127.0.0.1:{port}/hook"
        with piped(folder, "--webhook", address) as (_, send):
            send(lines(stream()), 4000)
            wait_for(lambda: held, "the second alert")
            with stream_app.open(folder) as event:
                event.remove(ids=held[0]["post"]["id"])
        for _ in range(2):
            assert list(stream_app.follow(written(tmp_path, stream()), folder, webhook=address)) == []
    assert [alert["terms"][0] for alert in taken] == ["bridge", "ferry"]
    assert taken[1]["at"] == held[0]["at"] and taken[1]["post"]["id"] != held[0]["post"]["id"]
