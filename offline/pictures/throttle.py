"""Waiting for servers that ask for it. One server's request holds for all downloads from it."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime

from offline.pictures import limits
from offline.pictures.limits import Unusable


class PutOff(Exception):
    """A server answered 429 or 503. The message is its Retry-After, if it gave one."""


class Throttle:
    """Shared by the threads of one run."""

    def __init__(self) -> None:
        self.stopped = threading.Event()
        self._opens_at: dict[str, float] = {}
        self._served: Counter[str] = Counter()

    def fetch(self, host: str, download: Callable[[], bytes]) -> bytes:
        served = self._served[host]
        for attempt in range(limits.TRIES):
            self._wait(host)
            try:
                content = download()
            except PutOff as answer:
                wait = max(_seconds(str(answer)), limits.FIRST_WAIT_SECONDS * 2**attempt)
                self._opens_at[host] = max(self._opens_at.get(host, 0), time.monotonic() + wait)
            else:
                self._served[host] += 1
                return content
        if self._served[host] == served:  # It serves nobody now, so the others need not wait as long.
            self._opens_at[host] = time.monotonic() + 5 * limits.LONGEST_WAIT_SECONDS
        raise Unusable(limits.THROTTLED)

    def _wait(self, host: str) -> None:
        while (wait := self._opens_at.get(host, 0) - time.monotonic()) > 0:
            if wait > limits.LONGEST_WAIT_SECONDS or self.stopped.wait(wait):
                raise Unusable(limits.THROTTLED)


def _seconds(retry_after: str) -> float:
    with suppress(ValueError, OverflowError):
        if retry_after.isdecimal():
            return float(retry_after)
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    return 0
