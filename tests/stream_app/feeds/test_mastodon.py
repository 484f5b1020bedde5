import json
import logging
import time
from datetime import UTC, datetime

import pytest
from aiohttp import web

import stream_app
from stream_app.feeds import service
from stream_app.feeds.mastodon import TOKEN
from tests.stream_app.feeds.servers import follow_until, server, stream_to

SECRET = "made-up-Token_123"


@pytest.fixture(autouse=True)
def setting(monkeypatch, caplog):
    monkeypatch.setattr(service, "FIRST_PAUSE_S", 0.01)
    monkeypatch.setenv(TOKEN, SECRET)
    caplog.set_level(logging.DEBUG)
    yield
    assert SECRET not in "".join(record.getMessage() for record in caplog.get_records("call"))


def status(number, text="news", **more):
    return {
        "id": str(10**17 + 7 + number),
        "uri": f"https://social.example/statuses/{number}",
        "created_at": datetime.fromtimestamp(1_750_000_000 + number, UTC).isoformat(),
        "content": f'<p>{text} {number} <a href="https://social.example/tags/fest">#<span>fest</span></a></p>',
        "account": {"acct": f"a{number}"},
        "visibility": "public",
    } | more


def frame(event, payload):
    return {"event": event, "payload": payload if isinstance(payload, str) else json.dumps(payload)}


class Instance:
    """Each connection runs the next of `turns`, which changes `statuses` and returns frames."""

    def __init__(self, *turns):
        self.turns, self.statuses, self.requests, self.free_at = list(turns), [], [], 0
        self.limited_at = None

    def serve(self):
        paths = ("v2/instance", "v1/streaming", "v1/timelines/{rest:.*}", "v1/statuses")
        handlers = (self.instance, self.streaming, self.timeline, self.several)
        return server({f"/api/{path}": handler for path, handler in zip(paths, handlers, strict=True)})

    async def instance(self, request):
        return web.json_response({"configuration": {"urls": {"streaming": f"ws://{request.host}"}}})

    async def streaming(self, request):
        self.requests.append(request.path_qs)
        if request.headers.get("Authorization") != f"Bearer {SECRET}":
            raise web.HTTPUnauthorized
        return await stream_to(request, self.turns.pop(0)(self.statuses), drop=bool(self.turns))

    async def timeline(self, request):
        self.requests.append(request.path_qs + (" too soon" if time.time() < self.free_at else ""))
        after, headers = request.query.get("min_id"), {}
        page = [each for each in self.statuses if each["id"] > after][:40] if after else self.statuses[-40:]
        if len(self.requests) == self.limited_at:
            self.free_at = time.time() + 1.5
            reset = datetime.fromtimestamp(self.free_at, UTC).isoformat()
            headers = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": reset}
        return web.json_response(page[::-1], headers=headers)

    async def several(self, request):
        return web.json_response(
            [each for each in self.statuses if each["id"] in request.query.getall("id[]")]
        )


def follow(instance, folder, condition, match="#fest"):
    with instance.serve() as port:
        return follow_until(f"mastodon://127.0.0.1:{port}", match, folder, condition)


def test_a_gap_is_filled_within_the_rate_limit_with_its_edits_and_deletions(tmp_path):
    def first(statuses):
        statuses += map(status, range(3))
        return [frame("update", each) for each in statuses]

    def second(statuses):
        statuses[:2] = [status(1, "edited", edited_at="2025-06-16T00:00:00Z")]
        statuses += map(status, range(3, 100))
        return [frame("update", statuses[-1]), frame("update", status(100))]

    instance = Instance(first, second)
    instance.limited_at = 4
    texts, found = follow(instance, tmp_path, lambda texts: status(100)["id"] in texts)
    assert set(texts) == {status(number)["id"] for number in range(1, 101)}
    assert texts[status(1)["id"]] == "edited 1 #fest"
    assert (found.removed, found.duplicates) == (1, 1)  # the edit replaced one
    assert instance.free_at and not any("too soon" in request for request in instance.requests)
    assert instance.requests[0] == "/api/v1/streaming?stream=hashtag&tag=fest"


def test_streamed_edits_and_deletions_apply_across_runs_and_private_posts_are_dropped(tmp_path):
    def first(statuses):
        statuses += map(status, range(2))
        return []

    def second(statuses):
        return [
            "not json",
            frame("notification", {"id": "5"}),
            frame("update", status(2, "secret", visibility="direct")),
            frame("status.update", status(0, "edited", edited_at="2025-06-16T00:00:00Z")),
            frame("delete", status(1)["id"]),
            frame("delete", "424242424242"),
            frame("update", status(3)),
        ]

    instance = Instance(first)
    follow(instance, tmp_path, lambda texts: len(texts) == 2)
    instance.turns = [second]
    texts, found = follow(instance, tmp_path, lambda texts: status(3)["id"] in texts)
    assert sorted(texts.values()) == ["edited 0 #fest", "news 3 #fest"]
    assert (found.removals, found.rejected) == (1, 1)
    assert f"min_id={status(1)['id']}" in instance.requests[-1]
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert SECRET.encode() not in stored


def test_plain_words_filter_the_public_timeline(tmp_path):
    instance = Instance(
        lambda statuses: [frame("update", status(1, "cats")), frame("update", status(2, "storm"))]
    )
    texts, _ = follow(instance, tmp_path, bool, match="storm")
    assert list(texts.values()) == ["storm 2 #fest"]
    assert instance.requests[0].endswith("stream=public")


@pytest.mark.parametrize(("token", "cause"), [("wrong-Token", "refuses the token"), ("", "wants a token")])
def test_a_refusal_names_the_variable_and_not_the_token(tmp_path, monkeypatch, token, cause):
    monkeypatch.setenv(TOKEN, token)
    with pytest.raises(stream_app.StreamGridError, match=f"{cause}.*{TOKEN}") as error:
        follow(Instance(), tmp_path / "event", bool)
    assert "wrong-Token" not in str(error.value)
