"""One Mastodon server's stream. It has no cursor, so each gap is filled from the timelines."""

import asyncio
import os
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any

import aiohttp
import msgspec
import polars as pl
from cachetools import LRUCache
from yarl import URL

from offline.base.errors import StreamGridError
from offline.base.progress import notices
from offline.posts.post import Removal
from offline.posts.readers.records import posts_of_records
from stream_app.engine.search import Query, matches_text, parse_query
from stream_app.feeds import service
from stream_app.feeds.feed import Delivery, Held, Outlet
from stream_app.feeds.kept import Kept

TOKEN = "STREAMGRID_MASTODON_TOKEN"
PAGE = 40
RECHECKED, RECHECKED_AT_ONCE = 200, 20
"""After a gap, so many of the latest posts are fetched again for their edits and deletions."""
MOST_WAITING = 20_000
"""Streamed events wait for the gap to be filled. More than this end the connection."""

_TAG = re.compile(r"\(*#(\w+)\)*")

Status = dict[str, Any]


def tags_of(match: str) -> list[str]:
    """Return the hashtags of which every match has one. With none, the public timeline must be read.

    >>> tags_of("#Cup OR #final"), tags_of("#cup goal -bet"), tags_of("#cup OR goal"), tags_of("goal")
    (['cup', 'final'], ['cup'], [], [])
    """
    words = match.split()
    tags = [found[1].lower() for word in words if (found := _TAG.fullmatch(word))]
    others = {word for word in words if not _TAG.fullmatch(word)}
    is_loose = "NOT" in others or "-(" in match or ("OR" in others and _is_or_with_word(words))
    return [] if is_loose else list(dict.fromkeys(tags))


def _is_or_with_word(words: list[str]) -> bool:
    sides = (side for at, word in enumerate(words) if word == "OR" for side in words[max(at - 1, 0) : at + 2])
    return any(side != "OR" and not _TAG.fullmatch(side) for side in sides)


@dataclass(slots=True)
class Mastodon:
    server: URL
    match: str
    name: str = ""
    is_live: bool = True

    def __post_init__(self) -> None:
        self.name = f"mastodon {self.server.host}"  # ids are the server's own
        if not re.fullmatch(r"[!-~]*", _token()):
            raise StreamGridError(f"{TOKEN} has spaces or other signs that no token has; copy it again.")

    def run(self, outlet: Outlet) -> None:
        tags = tags_of(self.match)
        is_only_tags = re.fullmatch(r"#\w+( OR #\w+)*", " ".join(self.match.split()))
        sieve = _Sieve(None if is_only_tags else parse_query(self.match), outlet)
        api = _Api(self.server)

        async def listen(web: aiohttp.ClientSession, connected: Callable[[], None]) -> None:
            async with await api.stream(web, tags) as socket:
                connected()
                await _Connection(web, api, tags, sieve).follow(socket)

        service.stay_connected(self.server.host or "", outlet, listen)


def _token() -> str:
    return os.environ.get(TOKEN, "").strip()


def _order(id: str) -> tuple[int, str]:
    return len(id), id


class _Sieve:
    """Passes on each version of a matching status once, and the deletions of those."""

    def __init__(self, query: Query | None, outlet: Outlet) -> None:
        self.last_id = (outlet.position or b"").decode()
        """Every status up to this one has been seen. Empty before the first connection."""
        self._query, self._give, self._kept = query, outlet.give, Kept(outlet.held())
        self._unwanted: LRUCache[str, None] = LRUCache(100_000)
        """Lately deleted, or counted as rejected."""

    def latest_ids(self) -> list[str]:
        return sorted((id for id in self._kept.texts if "/" not in id), key=_order)[-RECHECKED:]

    def give(self, statuses: Sequence[Status], deleted: Sequence[str] = (), last_id: str = "") -> None:
        self._unwanted.update(dict.fromkeys(deleted))
        statuses = [status for status in statuses if status["id"] not in self._unwanted]
        batch = posts_of_records(statuses)
        self._unwanted.update({statuses[each.line]["id"]: None for each in batch.rejected})
        rows = batch.posts.select(*Held._fields, "edited_us").iter_rows()
        new = [self._is_new(Held(*row[:-1]), is_edit=row[-1] is not None) for row in rows]
        removals = [Removal("id", id) for id in deleted if id in self._kept]
        for removal in removals:
            self._kept.texts.pop(removal.name, None)
        before, self.last_id = self.last_id, max(self.last_id, last_id, key=_order)
        if any(new) or removals or batch.rejected or self.last_id != before:
            posts = batch.posts.filter(pl.Series(new, dtype=pl.Boolean))
            self._give(Delivery(replace(batch, posts=posts, removals=removals), self.last_id.encode()))

    def _is_new(self, post: Held, *, is_edit: bool) -> bool:
        if post.id in self._kept:
            if not is_edit or self._kept.texts.get(post.id) == post.text:
                return False
        elif self._query and not matches_text(self._query, post.text):
            return False
        self._kept.add(post)
        return True


class _Api:
    """The server's endpoints, within its rate limit. The token goes into headers only."""

    def __init__(self, server: URL) -> None:
        self._server, self._free_at = server, 0.0
        self._streaming: URL | None = None
        self._headers = {"Authorization": f"Bearer {_token()}"} if _token() else {}

    async def stream(
        self, web: aiohttp.ClientSession, tags: Sequence[str]
    ) -> aiohttp.ClientWebSocketResponse:
        self._streaming = self._streaming or self._streaming_url(await self.get(web, "api/v2/instance"))
        first, *others = [{"stream": "hashtag", "tag": tag} for tag in tags] or [{"stream": "public"}]
        try:
            socket = await web.ws_connect(
                self._streaming.with_path("/api/v1/streaming").with_query(first),
                headers=self._headers,
                heartbeat=service.HEARTBEAT_S,
                max_msg_size=service.MAX_MESSAGE_BYTES,
            )
        except aiohttp.WSServerHandshakeError as error:
            if error.status in (401, 403):
                raise self.refusal() from None
            raise
        for other in others:
            await socket.send_json({"type": "subscribe"} | other)
        return socket

    async def get(self, web: aiohttp.ClientSession, path: str, query: Sequence[tuple[str, str]] = ()) -> Any:
        """Return a reply's JSON, or None if the server does not offer it."""
        while True:
            if (wait_s := self._free_at - time.monotonic()) > 0:
                notices.info(f"{self._server.host}: waiting {wait_s:.0f} s for its rate limit.")
                await asyncio.sleep(wait_s)
            async with web.get((self._server / path).with_query(query), headers=self._headers) as reply:
                if reply.status == 429 or reply.headers.get("X-RateLimit-Remaining") == "0":
                    self._free_at = time.monotonic() + _reset_s(reply)
                if reply.status == 429:
                    continue
                if 400 <= reply.status < 500:
                    return None
                reply.raise_for_status()
                return _decoded(await reply.read())

    def refusal(self) -> StreamGridError:
        why = "refuses the token" if self._headers else "wants a token"
        return StreamGridError(
            f"{self._server.host} {why}; put a user's token with read:statuses in {TOKEN}."
        )

    def _streaming_url(self, instance: Any) -> URL:
        try:
            url = URL(instance["configuration"]["urls"]["streaming"])
        except (KeyError, TypeError, ValueError):
            return self._server
        if url.scheme not in ("wss", "https") and not (
            service.is_local(url) and service.is_local(self._server)
        ):
            raise StreamGridError(
                f"{self._server.host} streams without TLS, which would expose the token; follow another."
            )
        return url.origin()


def _reset_s(reply: aiohttp.ClientResponse) -> float:
    """Return how long until the limit is reset, by the server's own clock."""
    headers, wait_s = reply.headers, 60.0
    with suppress(KeyError, ValueError):
        wait_s = float(headers["Retry-After"])
    with suppress(KeyError, ValueError):
        now = parsedate_to_datetime(headers["Date"]).timestamp() if "Date" in headers else time.time()
        wait_s = datetime.fromisoformat(headers["X-RateLimit-Reset"]).timestamp() - now
    return max(1.0, min(wait_s, service.LONGEST_WAIT_S))


def _decoded(text: object) -> Any:
    with suppress(ValueError, TypeError, RecursionError):
        return msgspec.json.decode(text)  # type: ignore[call-overload]


def _statuses(found: object) -> list[Status]:
    listed = found if isinstance(found, list) else []
    statuses = [each for each in listed if isinstance(each, dict) and isinstance(each.get("id"), str)]
    return sorted(statuses, key=lambda status: _order(status["id"]))


class _Connection:
    """The stream is opened first, and its events wait until the gap before them is filled."""

    def __init__(self, web: aiohttp.ClientSession, api: _Api, tags: Sequence[str], sieve: _Sieve) -> None:
        self._web, self._api, self._sieve = web, api, sieve
        self._timelines = [f"api/v1/timelines/tag/{tag}" for tag in tags] or ["api/v1/timelines/public"]
        self._statuses: list[Status] = []
        self._deleted: list[str] = []

    async def follow(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        receiving = asyncio.create_task(self._receive(socket))
        try:
            shown = self._sieve.latest_ids()
            await self._fill_gap()
            await self._recheck(shown)
            while True:
                await asyncio.wait([receiving], timeout=service.GATHER_S)
                is_over = receiving.done()
                statuses, deleted, self._statuses, self._deleted = self._statuses, self._deleted, [], []
                if statuses or deleted:
                    self._sieve.give(statuses, deleted, max(["", *(s["id"] for s in statuses)], key=_order))
                if is_over:
                    await receiving
        finally:
            receiving.cancel()
            await asyncio.gather(receiving, return_exceptions=True)

    async def _receive(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        while len(self._statuses) + len(self._deleted) < MOST_WAITING:
            frame = _decoded(await service.next_message(socket))
            if not isinstance(frame, dict):
                continue
            if frame.get("event") == "delete":
                self._deleted.append(str(frame.get("payload")))
            elif frame.get("event") in ("update", "status.update"):
                self._statuses += _statuses([_decoded(frame.get("payload"))])
            elif frame.get("error") and frame.get("status") in (401, 403):
                raise self._api.refusal()
        raise service.Dropped("too many posts came while the gap was filled")

    async def _fill_gap(self) -> None:
        """Page forward from the last id, the timeline that is furthest behind first.

        The first connection takes the latest page, which gives it an id to go on from.
        """
        sieve = self._sieve
        if not sieve.last_id:
            pages = [await self._page(path, []) for path in self._timelines]
            found = _statuses([status for page in pages for status in page])
            sieve.give(found, last_id=found[-1]["id"] if found else "0")
            return
        reached, newest = dict.fromkeys(self._timelines, sieve.last_id), sieve.last_id
        while reached:
            path = min(reached, key=lambda path: _order(reached[path]))
            page = await self._page(path, [("min_id", reached[path])])
            if page and _order(page[-1]["id"]) > _order(reached[path]):
                reached[path] = page[-1]["id"]
                newest = max(newest, reached[path], key=_order)
            else:
                del reached[path]
            sieve.give(page, last_id=min(reached.values(), key=_order, default=newest))

    async def _page(self, path: str, query: list[tuple[str, str]]) -> list[Status]:
        found = await self._api.get(self._web, path, [*query, ("limit", str(PAGE))])
        if found is None and query:
            notices.warning(
                "The server does not show its timeline; posts since the last connection are missing."
            )
        return _statuses(found)

    async def _recheck(self, ids: list[str]) -> None:
        for low in range(0, len(ids), RECHECKED_AT_ONCE):
            asked = ids[low : low + RECHECKED_AT_ONCE]
            found = await self._api.get(self._web, "api/v1/statuses", [("id[]", id) for id in asked])
            if not isinstance(found, list):  # before Mastodon 4.3
                return
            there = _statuses(found)
            self._sieve.give(there, sorted({*asked} - {status["id"] for status in there}))
