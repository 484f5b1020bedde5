import json
from datetime import UTC, datetime

import pytest
from aiohttp import web

import stream_app
from stream_app.engine.search import parse_query
from stream_app.feeds import service
from stream_app.feeds.bluesky import OVERLAP_US, POST, REPOST, Cursor, Sieve
from stream_app.feeds.kept import Kept
from tests.stream_app.feeds.servers import follow_until, server, stream_to

START_US = 1_750_000_000_000_000


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(service, "FIRST_PAUSE_S", 0.01)


def uri(did, key, collection=POST):
    return f"at://did:plc:{did}/{collection}/{key}"


def event(second, did, key, text=None, *, operation="create", subject=None, collection=POST):
    time_us = START_US + second * 10**6
    commit = {"rev": f"r{second}", "operation": operation, "collection": collection, "rkey": key}
    if operation != "delete":
        created = datetime.fromtimestamp(time_us / 1e6, UTC).isoformat()
        said = {"subject": {"uri": subject}} if subject else {"text": text}
        commit["record"] = {"$type": collection, "createdAt": created, **said}
    return {"did": f"did:plc:{did}", "time_us": time_us, "kind": "commit", "commit": commit}


def account(second, did, status):
    state = {"active": False, "did": f"did:plc:{did}", "status": status}
    return {"did": state["did"], "time_us": START_US + second * 10**6, "kind": "account", "account": state}


def jetstream(events, asked, *, each=10**9):
    """It drops a connection after `each` new events, and replays from the cursor."""
    sent = 0

    async def subscribe(request):
        nonlocal sent
        asked.append(request.query)
        sent, cursor = sent + each, int(request.query.get("cursor", 0))
        due = [e for e in events[:sent] if isinstance(e, str) or e["time_us"] >= cursor]
        return await stream_to(request, due, drop=sent < len(events))

    return server({"/subscribe": subscribe})


def test_dropped_connections_and_repeats_lose_and_double_nothing(tmp_path):
    events = [event(n // 2, f"a{n}", "k", f"{'harbour' if n % 3 else 'cats'} news {n}") for n in range(90)]
    events[40:40] = ["not json", '{"kind": 5}', events[38]]
    asked = []
    with jetstream(events, asked, each=25) as port:
        texts, status = follow_until(
            f"bluesky://127.0.0.1:{port}", "Harbour", tmp_path, lambda t: len(t) >= 60
        )
    assert set(texts) == {uri(f"a{n}", "k") for n in range(90) if n % 3}
    assert (status.read, status.duplicates, status.rejected) == (60, 0, 0)
    assert len(asked) == 4 and "cursor" not in asked[0]
    assert asked[0].getall("wantedCollections") == [POST, REPOST]
    assert int(asked[1]["cursor"]) == events[24]["time_us"] - OVERLAP_US


def test_a_second_run_resumes_and_applies_edits_deletions_reposts_and_takedowns(tmp_path):
    events = [event(n, did, "k", f"harbour by {did}") for n, did in enumerate(["ana", "bo", "cy", "di"])]
    asked = []
    with jetstream(events, asked) as port:
        address = f"bluesky://127.0.0.1:{port}"
        follow_until(address, "harbour", tmp_path, lambda texts: len(texts) == 4)
        events += [
            event(10, "ana", "k", "corrected", operation="update"),
            event(11, "bo", "k", operation="delete"),
            event(11, "stranger", "k", operation="delete"),
            account(12, "cy", "takendown"),
            account(12, "di", "throttled"),
            account(12, "stranger", "deleted"),
            event(13, "ed", "r", subject=uri("di", "k"), collection=REPOST),
            event(13, "fay", "r", subject=uri("di", "k"), collection=REPOST),
            event(13, "gus", "r", subject=uri("stranger", "k"), collection=REPOST),
            event(14, "fay", "r", operation="delete", collection=REPOST),
            event(15, "hal", "k", "harbour at last"),
        ]
        texts, status = follow_until(address, "harbour", tmp_path, lambda texts: uri("hal", "k") in texts)
    assert texts == {
        uri("ana", "k"): "corrected",
        uri("di", "k"): "harbour by di",
        uri("ed", "r", REPOST): "harbour by di",
        uri("hal", "k"): "harbour at last",
    }
    assert (status.removed, status.removals, status.duplicates) == (3, 3, 1)  # the edit replaced one
    assert int(asked[1]["cursor"]) == events[3]["time_us"] - OVERLAP_US


def test_a_stale_cursor_is_given_up_and_the_gap_is_told(tmp_path, caplog):
    asked = []

    async def subscribe(request):
        asked.append("cursor" in request.query)
        if asked[-1]:
            raise web.HTTPBadRequest(text='{"error": "CursorTooOld"}')
        post = event(7200 * (len(asked) > 1), f"a{len(asked)}", "k", "harbour")
        return await stream_to(request, [post], drop=len(asked) == 1)

    with server({"/subscribe": subscribe}) as port:
        follow_until(f"bluesky://127.0.0.1:{port}", "harbour", tmp_path, lambda texts: len(texts) == 2)
    assert asked == [False, True, False]
    assert "120 minutes later" in caplog.text


def test_a_server_that_is_no_jetstream_is_an_error_and_leaves_no_folder(tmp_path):
    with server({}) as port, pytest.raises(stream_app.StreamGridError, match="HTTP status 404"):
        list(stream_app.follow(f"bluesky://127.0.0.1:{port}", tmp_path / "event", match="harbour"))
    assert not (tmp_path / "event").exists()


def test_nothing_is_remembered_of_what_does_not_match():
    sieve = Sieve(parse_query("harbour"), kept := Kept([]), Cursor())
    for n in range(2000):
        sieve.take(json.dumps(event(n, f"a{n}", "k", "cats", operation="delete" if n % 5 else "create")))
    delivery = sieve.delivery()
    assert not (len(delivery.batch.posts) or delivery.batch.removals or kept.texts)
    assert len(delivery.position) < 40 and sieve.cursor.time_us == START_US + 1999 * 10**6
