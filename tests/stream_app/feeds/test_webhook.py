import json

import pytest
from aiohttp import web

import stream_app
from stream_app.feeds import webhook
from tests.crowd import stream
from tests.stream_app.feeds.servers import server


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
