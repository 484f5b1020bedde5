"""Stored values by serial number, behind a cache of their decoded forms."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from stream_app.storage.catalog import value_key
from stream_app.storage.store import Get, StoreError

CACHE_BYTES = 300 << 20

Value = TypeVar("Value")


class Cache:
    """Holds the most recently used values of one event, which never change. Safe from several threads."""

    def __init__(self, most_bytes: int = CACHE_BYTES) -> None:
        self._held: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._room = self._most_bytes = most_bytes
        self._turn = threading.Lock()

    def peek(self, key: Hashable) -> Any:
        """Return the value if it is held, else None. A search asks twice a block, so it has to be cheap."""
        try:
            self._held.move_to_end(key)
            return self._held[key][0]
        except KeyError:  # each of the two steps is atomic, so neither needs the lock
            return None

    def get(self, key: Hashable, load: Callable[[], tuple[Value, int]]) -> Value:
        """`load` returns the value and its size in bytes."""
        value: Value | None = self.peek(key)
        if value is None:
            value, size = load()
            with self._turn:
                if size <= self._most_bytes and key not in self._held:
                    self._held[key] = value, size
                    self._room -= size
                    while self._room < 0:
                        self._room += self._held.popitem(last=False)[1][1]
        return value


class Values:
    def __init__(self, get: Get, cache: Cache) -> None:
        self.get = get
        self.cache = cache

    def packed(self, serial: int) -> bytes:
        packed = self.get(value_key(serial))
        if packed is None:
            raise StoreError("The event has lost some of its posts; build it again in a new folder.")
        return packed

    def load(self, serial: int, decode: Callable[[bytes], Value]) -> Value:
        return self.cache.get(serial, lambda: (decode(packed := self.packed(serial)), len(packed)))
