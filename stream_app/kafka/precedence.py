"""Questions go before a worker's bulk work.

An answer is hundreds of short calls of numpy, and after each it would wait for the GIL behind the threads
that take in posts. So those pause between their steps, though never for long.
"""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import contextmanager

HEAD_START_S = 0.2
"""A costly question goes first for only so long."""
PAUSE_S = 0.1
"""However many questions come, bulk work takes a step this often."""


class Precedence:
    def __init__(self) -> None:
        self._open: set[object] = set()
        self._free = threading.Event()
        self._free.set()

    @contextmanager
    def question(self) -> Iterator[None]:
        """Use it on the event loop."""

        def end() -> None:
            self._open.discard(end)
            if not self._open:
                self._free.set()

        self._open.add(end)
        self._free.clear()
        timer = asyncio.get_running_loop().call_later(HEAD_START_S, end)
        try:
            yield
        finally:
            timer.cancel()
            end()

    def give_way(self) -> None:
        """Call it on a thread of bulk work."""
        self._free.wait(PAUSE_S)
