"""Stored values by serial number, behind a cache of their decoded forms."""

import threading
from collections.abc import Callable, Hashable
from operator import itemgetter
from typing import Any, TypeVar

from cachetools import LRUCache

from stream_app.storage.catalog import value_key
from stream_app.storage.store import Get, StoreError

CACHE_BYTES = 300 << 20

Value = TypeVar("Value")


class Cache:
    """Holds the most recently used values of one event, which never change. Safe from several threads."""

    def __init__(self, most_bytes: int = CACHE_BYTES) -> None:
        self._held: LRUCache[Hashable, tuple[Any, int]] = LRUCache(most_bytes, itemgetter(1))
        self._turn = threading.Lock()

    def get(self, key: Hashable, load: Callable[[], tuple[Value, int]]) -> Value:
        """`load` returns the value and its size in bytes."""
        with self._turn:
            found = self._held.get(key)
        if found is None:
            found = load()
            if found[1] <= self._held.maxsize:
                with self._turn:
                    self._held[key] = found
        value: Value = found[0]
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
