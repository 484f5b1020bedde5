"""Posting alerts to a webhook, as messages that Slack accepts. Its address is secret, and never shown."""

import asyncio
import html
import queue
import re
import threading
from collections.abc import Callable
from contextlib import suppress

import aiohttp
import msgspec
from yarl import URL

from offline.base.errors import StreamGridError
from offline.base.progress import notices
from stream_app.feeds.service import asked_wait_s
from stream_app.protocol import Alert

TRIES = 4
FIRST_PAUSE_S, LONGEST_PAUSE_S = 1.0, 30.0
TIMEOUT_S = 10
CLOSING_S = 2.0
"""How long a request that is under way may take once the command is stopped."""
MOST_CHARACTERS = 2800
"""Slack takes 3,000 in a block."""

_MENTION = re.compile(r"@(?=\w)")
_Letter = tuple[Callable[[], Alert | None], Callable[[], None]]


def message_of(alert: Alert) -> dict[str, object]:
    """Return the message, in which nothing that a post says can mention, link or format."""
    post = alert.post
    source = " ".join(filter(None, (post.author, post.url)))
    heading, text = _inert(f"{alert.at} {' '.join(alert.terms)}", 300), _inert(post.text, MOST_CHARACTERS)
    lines = [line for line in (heading, text, _inert(source, 600)) if line.strip()]
    return {
        "text": "\n".join(lines),
        "mrkdwn": False,
        "parse": "none",
        "link_names": False,
        "unfurl_links": False,
        "unfurl_media": False,
        "blocks": [
            {"type": "section", "text": {"type": "plain_text", "text": line, "emoji": False}}
            for line in lines
        ],
        "alert": {
            "at": alert.at,
            "from": alert.start,
            "terms": [_inert(term, 100) for term in alert.terms],
            "posts": alert.posts,
            "post": {"id": html.escape(post.id, quote=False), "time": post.time, "text": text},
        },
    }


def _inert(text: str, most: int) -> str:
    """Escape Slack's three control characters, and put a zero-width space after the @ of a mention.

    >>> _inert("<!here> @all", 100)
    '&lt;!here&gt; @\\u200ball'
    """
    escaped = html.escape(_MENTION.sub("@\u200b", text), quote=False)
    return escaped if len(escaped) <= most else re.sub(r"&\w*$", "", escaped[: most - 1]) + "…"


class Webhook:
    """Posts in order, from a thread, so that a slow receiver holds nothing up."""

    def __init__(self, address: str) -> None:
        try:
            self._url = URL(address.strip())
        except ValueError:
            self._url = URL()
        if self._url.scheme not in ("http", "https") or not self._url.host:
            raise StreamGridError("The webhook is no web address; give one that starts with https://.")
        self.address = str(self._url)
        self._waiting: queue.SimpleQueue[_Letter | None] = queue.SimpleQueue()
        self._unsent, self._is_closed, self._changed = 0, False, threading.Condition()
        self._thread = threading.Thread(target=self._run, name="webhook", daemon=True)

    def send(self, read: Callable[[], Alert | None], done: Callable[[], None]) -> None:
        """Until `close`, `read` words the alert before each try, and `done` follows the last."""
        with self._changed:
            self._unsent += 1
        self._waiting.put((read, done))
        if self._thread.ident is None:
            self._thread.start()

    def wait(self, timeout_s: float) -> bool:
        """Return whether all is sent."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._unsent, timeout_s)

    def close(self) -> None:
        self.wait(CLOSING_S)
        with self._changed:
            self._is_closed = True
        self._waiting.put(None)
        if self._unsent:
            notices.warning(
                f"The webhook has yet to take {self._unsent:,} of the alerts; run this again for them."
            )

    def _run(self) -> None:
        while (letter := self._waiting.get()) and not self._is_closed:
            read, done = letter
            asyncio.run(self._post(read))
            with self._changed:
                if not self._is_closed:
                    done()
                    self._unsent -= 1
                    self._changed.notify_all()

    async def _post(self, read: Callable[[], Alert | None]) -> None:
        headers = {"Content-Type": "application/json"}
        async with aiohttp.ClientSession(headers=headers, timeout=aiohttp.ClientTimeout(TIMEOUT_S)) as web:
            for tried in range(1, TRIES + 1):
                with self._changed:
                    if self._is_closed or not (alert := read()):
                        return
                body = msgspec.json.encode(message_of(alert))
                cause, pause_s = "no answer", FIRST_PAUSE_S * 2 ** (tried - 1)
                with suppress(aiohttp.ClientError, OSError, ValueError):
                    async with web.post(self._url, data=body, allow_redirects=False) as reply:
                        if reply.status < 300:
                            return
                        cause = f"HTTP status {reply.status}"
                        pause_s = max(pause_s, asked_wait_s(reply.headers))
                        if reply.status < 500 and reply.status not in (408, 429):
                            break
                await asyncio.sleep(min(pause_s, LONGEST_PAUSE_S) if tried < TRIES else 0)
        notices.warning(f"The webhook did not take the alert of {alert and alert.at} ({cause}).")
