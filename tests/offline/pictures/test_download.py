"""Every connection here goes to the test's own server on loopback."""

import gzip
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote_plus

import pytest

from offline.pictures import download, limits
from offline.pictures.cache import forget_pictures
from tests.pictures import drawing, encoded

PICTURE = encoded(drawing(0))


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        with suppress(ConnectionError):
            match self.path.split("?")[0]:
                case "/moved":
                    self.answer(302, Location="/picture")
                case "/circle":
                    self.answer(302, Location="/circle")
                case "/to-file":
                    self.answer(302, Location="file:///picture.jpg")
                case "/together":
                    self.server.barrier.wait(10)
                    self.answer(200, PICTURE)
                case "/picture":
                    self.answer(200, PICTURE)
                case "/busy" if len(self.server.asked) <= 2:
                    self.answer(503 if len(self.server.asked) == 1 else 429, **{"Retry-After": "0"})
                case "/busy":
                    self.answer(200, PICTURE)
                case "/closed":
                    self.answer(429, **{"Retry-After": unquote_plus(self.path.split("?")[1])})
                case "/page":
                    self.answer(200, b"<html>")
                case "/packed":
                    self.answer(200, gzip.compress(PICTURE), **{"Content-Encoding": "gzip"})
                case "/endless":
                    self.answer(200)
                    while True:
                        self.wfile.write(bytes(1 << 20))
                case "/drip":
                    self.answer(200)
                    while not self.server.stopping.wait(0.02):
                        self.wfile.write(b"x")
                case _:
                    self.answer(404, PICTURE)

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *message):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.barrier, server.stopping = [], threading.Barrier(3), threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.stopping.set()
        server.shutdown()


def test_nothing_is_downloaded_unasked(gathered, server, caplog):
    assert gathered([f"{server.url}/picture"], allow_private=True) == ([None], {})
    assert server.asked == []
    assert "--download" in caplog.text


def test_downloads_follow_redirects_and_are_cached(gathered, server):
    digests, pictures = gathered([f"{server.url}/moved"], download=True, allow_private=True)
    assert digests == [list(pictures)] != [[]]
    assert gathered([f"{server.url}/moved"], download=True, allow_private=True) == (digests, pictures)
    assert server.asked == ["/moved", "/picture"]
    assert gathered([f"{server.url}/moved"], download=True) == ([[""]], {})


def test_downloads_run_side_by_side(gathered, server):
    addresses = [f"{server.url}/together?{n}" for n in range(3)]
    digests, pictures = gathered(addresses, download=True, allow_private=True)
    assert digests == [list(pictures) * 3] != [[]]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "example.org@127.0.0.1"])
def test_a_private_address_is_refused_however_it_is_written(gathered, server, caplog, host):
    assert gathered([f"http://{host}:{server.server_port}/picture"], download=True) == ([[""]], {})
    assert server.asked == []
    assert "private address" in caplog.text


def test_the_guard_holds_through_a_redirect(gathered, server, monkeypatch, caplog):
    verdicts = iter([True, False])  # the server passes for public once, as a name that changes its address
    monkeypatch.setattr(download, "is_public", lambda host: next(verdicts))
    assert gathered([f"{server.url}/moved"], download=True) == ([[""]], {})
    assert server.asked == ["/moved"]
    assert "private address" in caplog.text


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("/gone", "not downloadable"),
        ("/circle", "not downloadable"),
        ("/to-file", "not downloadable"),
        ("/page", "not a picture"),
        ("/packed", "not a picture"),
        ("/endless", "too large"),
    ],
)
def test_a_failed_download_is_counted_and_passed_over(gathered, server, caplog, path, reason):
    assert gathered([server.url + path], download=True, allow_private=True) == ([[""]], {})
    assert reason in caplog.text
    assert len(server.asked) <= limits.MAX_REDIRECTS + 1


def test_a_busy_server_is_asked_again(gathered, server, monkeypatch):
    monkeypatch.setattr(limits, "FIRST_WAIT_SECONDS", 0.01)
    digests, pictures = gathered([f"{server.url}/busy"], download=True, allow_private=True)
    assert (digests, len(pictures), len(server.asked)) == ([list(pictures)], 1, 3)


@pytest.mark.parametrize(
    ("wait", "requests"), [("3600", 1), ("Fri, 01 Jan 2100 00:00:00 GMT", 1), ("soon", limits.TRIES)]
)
def test_a_server_that_stays_busy_is_left_alone(gathered, server, monkeypatch, caplog, wait, requests):
    monkeypatch.setattr(limits, "FIRST_WAIT_SECONDS", 0.01)
    media = [f"{server.url}/closed?{wait}"], [f"{server.url}/picture"]
    assert gathered(*media, download=True, allow_private=True) == ([[""], [""]], {})
    assert len(server.asked) == requests
    assert "2 held back by a busy server" in caplog.text


@pytest.mark.parametrize("by", ["digest", "address"])
def test_a_forgotten_picture_leaves_no_file(gathered, server, tmp_path, by):
    addresses = [f"{server.url}/picture?{n}" for n in range(2)]
    _, pictures = gathered(addresses, download=True, allow_private=True)
    assert forget_pictures(["", "../other", "0" * 32]) == 0
    assert forget_pictures(pictures if by == "digest" else addresses[:1]) == 3
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_a_server_that_drips_is_given_up(gathered, server, monkeypatch, caplog):
    monkeypatch.setattr(limits, "DOWNLOAD_SECONDS", 0.2)
    assert gathered([f"{server.url}/drip"], download=True, allow_private=True) == ([[""]], {})
    assert "too slow" in caplog.text


def test_malformed_addresses_are_passed_over(gathered):
    assert gathered(["http://", "http://[", "https://:x/"], download=True) == ([[""] * 3], {})


def test_which_addresses_are_public():
    private = "0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.2 169.254.1.1 172.16.0.1 192.0.0.9 192.168.1.1 224.0.0.1"
    private += " 255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2001::1"
    private += " 2002:a00:1:: fc00::1 fe80::1%lo fec0::1 ff0e::1"
    public = ["8.8.8.8", "172.32.0.1", "2606:4700::1", "::ffff:8.8.8.8", "64:ff9b::8.8.8.8"]
    assert list(filter(download.is_public, private.split() + public)) == public
