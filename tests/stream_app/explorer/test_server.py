import json
import socket
import subprocess
import sys
import threading
from http.client import HTTPConnection
from urllib.parse import urlsplit

import msgspec
import pytest

from stream_app.api.source import Source
from stream_app.render import render
from tests.stream_app.explorer.serving import serving

STREAMGRID = [sys.executable, "-m", "stream_app"]


def call(address, path, body=None, **headers):
    connection = HTTPConnection("127.0.0.1", urlsplit(address).port, timeout=60)
    headers = {"Content-Type": "application/json"} | {
        name.replace("_", "-"): v for name, v in headers.items()
    }
    connection.request("GET" if body is None else "POST", path, body, headers)
    response = connection.getresponse()
    text = response.read().decode()
    connection.close()
    return response.status, text, response.headers


def test_a_request_gets_the_reply_of_the_protocol(address, source):
    status, text, _ = call(address, "/answer", '{"request_id": "r1", "length": 3}')
    expected = msgspec.to_builtins(source.summarize(length=3)) | {"request_id": "r1"}
    assert (status, json.loads(text)) == (200, expected)


@pytest.mark.parametrize("format", ["md", "csv", "json"])
def test_a_download_is_what_the_command_prints(address, source, format):
    _, text, _ = call(address, f"/answer?format={format}", '{"request_id": ""}')
    assert text == render(source.summarize(), format)


@pytest.mark.parametrize(
    ("path", "body", "words"),
    [
        ("/answer", "{", "not JSON"),
        ("/answer", '{"request_id": "r", "from": "noon"}', "not a time"),
        ("/answer", '{"request_id": "r", "kind": "picture", "digest": "../model"}', "no such picture"),
        ("/answer", json.dumps({"request_id": "r", "tz": "x" * 15_000}), "at most 10,000"),
        ("/answer?format=md", '{"request_id": "r", "kind": "grid"}', "no format"),
        ("/answer?format=pdf", '{"request_id": "r"}', "no format"),
    ],
    ids=range(6),
)
def test_a_bad_request_gets_a_sentence(address, path, body, words):
    status, text, _ = call(address, path, body)
    assert status == 400
    assert words in json.loads(text)["error"]


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:9", 200),
        ("[::1]:9", 200),
        ("example.org", 403),
        ("localhost.example.org:80", 403),
        ("", 403),
    ],
)
def test_only_loopback_names_are_served(address, host, status):
    assert call(address, "/about", Host=host)[0] == status
    assert call(address, "/answer", '{"request_id": ""}', Host=host)[0] == status


def test_another_name_can_be_allowed(source):
    with serving(source, allowed_hosts=["Desk.example"]) as address:
        assert call(address, "/", Host="desk.example:8642")[0] == 200


def test_other_sites_cannot_ask(address):
    body = '{"request_id": ""}'
    assert call(address, "/answer", body, Origin=address.rstrip("/"))[0] == 200
    for origin in ("http://example.org", "http://127.0.0.1:9", "null"):
        assert call(address, "/answer", body, Origin=origin)[0] == 403
    assert call(address, "/answer", body, Content_Type="text/plain")[0] == 415


@pytest.mark.parametrize("asked", ['"kind": "remove"', '"kind": "purge"', '"retrain": {}', '"cancel": true'])
def test_nothing_that_changes_the_event_can_be_asked(address, asked):
    assert call(address, "/answer", f'{{"request_id": "r", {asked}}}')[0] == 400


def test_work_ends_when_its_client_has_gone():
    began, ended = threading.Event(), threading.Event()

    class Endless:
        def answer(self, request, check):
            began.set()
            try:
                while not ended.wait(0.01):
                    check()
            finally:
                ended.set()

    with serving(Source(Endless())) as address:
        connection = HTTPConnection("127.0.0.1", urlsplit(address).port)
        connection.request("POST", "/answer", '{"request_id": ""}', {"Content-Type": "application/json"})
        assert began.wait(60)
        connection.close()
        stopped = ended.wait(60)
        ended.set()
    assert stopped


def test_only_the_pages_own_files_are_served_and_under_a_policy(address):
    assert call(address, "/static/..%2Fserver.py")[0] == 404
    policy = call(address, "/")[2]["Content-Security-Policy"].split("; ")
    assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} <= set(policy)


def test_the_command_prints_its_address_serves_and_stops(festival):
    command = [*STREAMGRID, "explore", festival, "--port", "0", "--tz", "Asia/Tokyo", "--title", "Larkhaven"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as explorer:
        try:
            address = explorer.stdout.readline().strip()
            about = json.loads(call(address, "/about")[1])
        finally:
            explorer.terminate()
    assert address.startswith("http://127.0.0.1:")
    assert (about["title"], about["tz"], explorer.returncode) == ("Larkhaven", "Asia/Tokyo", 0)


def test_a_taken_port_is_refused_before_the_source_is_read():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = [*STREAMGRID, "explore", "absent.csv", "--port", str(taken.getsockname()[1])]
        done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert "is in use" in done.stderr


def test_the_command_waits_for_an_event_that_is_only_starting(festival, tmp_path):
    command = [*STREAMGRID, "explore", tmp_path / "event", "--port", "0"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as explorer:
        try:
            assert "waiting up to" in explorer.stderr.readline()
            (tmp_path / "event").symlink_to(festival)
            assert call(explorer.stdout.readline().strip(), "/answer", '{"request_id": ""}')[0] == 200
        finally:
            explorer.terminate()
