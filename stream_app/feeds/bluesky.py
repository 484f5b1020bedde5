"""Bluesky, through a Jetstream server. It sends the whole network's posts, so they are filtered here."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import aiohttp
import msgspec
from yarl import URL

from offline.base.progress import notices
from offline.base.times import MINUTE_US, SECOND_US, to_us
from offline.posts.readers.records import posts_of_records
from stream_app.engine.search import Query, matches_text
from stream_app.feeds import service
from stream_app.feeds.feed import Delivery, Held, Outlet
from stream_app.feeds.kept import Kept

USUAL_SERVER = URL("https://jetstream.us-east.bsky.network")
POST, REPOST = "app.bsky.feed.post", "app.bsky.feed.repost"
OVERLAP_US = 5 * SECOND_US
"""A connection starts so long before the cursor, since servers' clocks differ. Repeats are dropped."""
IDLE_S = 5
"""While nothing matches, the cursor is stored this often."""
SKEW_US = 2 * MINUTE_US


class _Subject(msgspec.Struct, gc=False):
    uri: str = ""


class _Record(msgspec.Struct, gc=False):
    text: str = ""
    subject: _Subject | str | None = None
    created: str = msgspec.field(default="", name="createdAt")


class _Commit(msgspec.Struct, gc=False):
    collection: str
    rkey: str
    operation: str = ""
    rev: str = ""
    record: _Record | None = None


class _Event(msgspec.Struct, gc=False):
    did: str
    time_us: int
    kind: str = ""
    commit: _Commit | None = None


class Cursor(msgspec.Struct):
    time_us: int = 0
    """The server's time of the latest event."""
    lately: dict[str, int] = {}
    """The times of the events near it that were passed on."""


class Sieve:
    """Picks the event's records out of Jetstream's messages, each once."""

    def __init__(self, query: Query, kept: Kept, cursor: Cursor) -> None:
        self.cursor = cursor
        self._query, self._kept = query, kept
        self._decode = msgspec.json.Decoder(_Event).decode
        self._records: list[object] = []
        self._old_us = cursor.time_us - OVERLAP_US

    def __len__(self) -> int:
        return len(self._records)

    def take(self, message: str | bytes) -> int | None:
        """Return the event's time, or None if the message is none."""
        try:
            event = self._decode(message)
        except (ValueError, RecursionError):
            return None
        cursor, commit = self.cursor, event.commit
        if event.time_us < self._old_us:
            return event.time_us
        if cursor.time_us < event.time_us < (time.time() + 86_400) * SECOND_US:
            cursor.time_us = event.time_us
        if record := self._record(event, message):
            what = f"{commit.collection} {commit.rkey} {commit.operation} {commit.rev}" if commit else ""
            if (key := f"{event.did} {what or event.time_us}") not in cursor.lately:
                cursor.lately[key] = event.time_us
                self._records.append(record)
        return event.time_us

    def delivery(self) -> Delivery:
        """Hand over what was taken."""
        cursor, records, self._records = self.cursor, self._records, []
        self._old_us = cursor.time_us - OVERLAP_US
        cursor.lately = {key: at for key, at in cursor.lately.items() if at >= self._old_us}
        return Delivery(posts_of_records(records), msgspec.msgpack.encode(cursor))

    def _record(self, event: _Event, message: str | bytes) -> Any:
        """Return what the readers should get of an event, if it concerns the kept posts or adds one."""
        commit, kept = event.commit, self._kept
        if commit is None:
            is_ours = event.kind == "account" and event.did in kept
            whole = msgspec.json.decode(message) if is_ours else None
            return whole if whole and posts_of_records([whole]).removals else None
        uri, record = f"at://{event.did}/{commit.collection}/{commit.rkey}", commit.record
        if record is None:
            if commit.operation != "delete" or uri not in kept:
                return None
            kept.texts.pop(uri, None)
            return {"remove": {"id": uri}}
        if commit.collection == POST:
            if not (matches_text(self._query, record.text) or (commit.operation == "update" and uri in kept)):
                return None
            kept.add(Held(uri, event.did, record.text, None))
            return msgspec.json.decode(message)
        source = record.subject.uri if isinstance(record.subject, _Subject) else ""
        if commit.collection != REPOST or (text := kept.texts.get(source)) is None:
            return None
        kept.add(Held(uri, event.did, text, source))
        posted = {"id": uri, "time": _posted_us(record.created, event.time_us), "text": text}
        return posted | {"author": event.did, "account": event.did, "repost_of": source}


def _posted_us(created: str, witnessed_us: int) -> int:
    """Clients choose their own times. A repost counts when the server saw it, unless the two agree."""
    try:
        created_us = to_us(datetime.fromisoformat(created))
    except (ValueError, TypeError, OverflowError):
        return witnessed_us
    return created_us if abs(created_us - witnessed_us) <= SKEW_US else witnessed_us


@dataclass(slots=True)
class Bluesky:
    server: URL
    query: Query
    name: str = "bluesky"
    is_live: bool = True

    def run(self, outlet: Outlet) -> None:
        cursor = msgspec.msgpack.decode(outlet.position, type=Cursor) if outlet.position else Cursor()
        sieve, is_stale = Sieve(self.query, Kept(outlet.held()), cursor), False

        async def listen(web: aiohttp.ClientSession, connected: Callable[[], None]) -> None:
            nonlocal is_stale
            wanted = [("wantedCollections", POST), ("wantedCollections", REPOST)]
            if resumes := cursor.time_us and not is_stale:
                wanted.append(("cursor", str(cursor.time_us - OVERLAP_US)))
            try:
                socket = await web.ws_connect(
                    (self.server / "subscribe").with_query(wanted),
                    heartbeat=service.HEARTBEAT_S,
                    max_msg_size=service.MAX_MESSAGE_BYTES,
                )
            except aiohttp.WSServerHandshakeError as error:
                if resumes and error.status == 400:
                    is_stale = True
                    raise service.Dropped("the cursor is too old") from None
                raise
            is_stale = False
            connected()
            async with socket:
                await self._sift(socket, sieve, outlet)

        service.stay_connected(self.server.host or "", outlet, listen)

    async def _sift(self, socket: aiohttp.ClientWebSocketResponse, sieve: Sieve, outlet: Outlet) -> None:
        given_us = left_us = sieve.cursor.time_us
        given_at = time.monotonic()
        try:
            while True:
                message = await service.next_message(socket)
                if message and (time_us := sieve.take(message)) and left_us:
                    if time_us > left_us + MINUTE_US:
                        minutes = (time_us - left_us) // MINUTE_US
                        notices.warning(
                            f"The server resumes {minutes:,} minutes later; posts in between are missing."
                        )
                    left_us = 0
                waited_s = time.monotonic() - given_at
                if waited_s > (service.GATHER_S if sieve else IDLE_S):
                    if sieve or sieve.cursor.time_us != given_us:
                        outlet.give(sieve.delivery())
                    given_us, given_at = sieve.cursor.time_us, time.monotonic()
        except (service.Dropped, aiohttp.ClientError, OSError):
            outlet.give(sieve.delivery())
            raise
