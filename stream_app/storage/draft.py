"""Changes to a stored event, which nobody sees until they are committed, all at once."""

import uuid

import msgspec

from stream_app.storage.catalog import CATALOG_KEY, VALUE_PREFIX, Catalog, decode_catalog, value_key
from stream_app.storage.store import Store
from stream_app.storage.values import Cache, Values

PENDING_BYTES = 64 << 20
"""New values wait in memory up to this, so that most of those which are soon replaced are never written."""


class Draft:
    """Values are only added. A commit deletes those that the catalog no longer names."""

    def __init__(self, store: Store, cache: Cache) -> None:
        self.store = store
        packed = store.get(CATALOG_KEY)
        self.catalog = decode_catalog(packed) if packed else Catalog(event=uuid.uuid4().hex)
        self.values = Values(lambda key: self._pending.get(key) or store.get(key), cache)
        self._pending: dict[bytes, bytes] = {}
        self._serials: dict[bytes, int] = {}
        """Of the pending values that have one."""
        self._pending_bytes = 0
        self._committed = self._written = self._named()
        if orphans := store.keys(VALUE_PREFIX, value_key(self.catalog.next_serial)):  # of a writer that died
            store.write({}, orphans)

    @property
    def is_full(self) -> bool:
        return self._pending_bytes > PENDING_BYTES

    def serial(self) -> int:
        self.catalog.next_serial += 1
        return self.catalog.next_serial - 1

    def put(self, packed: bytes) -> int:
        key = value_key(serial := self.serial())
        self._serials[key] = serial
        self.put_at(key, packed)
        return serial

    def put_at(self, key: bytes, packed: bytes) -> None:
        self._pending[key] = packed
        self._pending_bytes += len(packed)
        if self._pending_bytes > 2 * PENDING_BYTES:  # in the middle of a change, so any may be wanted
            self._write(self._written | set(self._serials.values()), {})

    def spill(self) -> None:
        """Write the pending values out, without committing. The catalog must name all that are wanted."""
        self._write(self._named() | self._committed, {})

    def commit(self) -> None:
        self._committed = self._named()
        self._write(self._committed, {CATALOG_KEY: msgspec.msgpack.encode(self.catalog)})

    def _named(self) -> set[int]:
        return set(self.catalog.serials())

    def _write(self, kept: set[int], more: dict[bytes, bytes]) -> None:
        """The values go first, one by one: a batch of them all would be copied twice over."""
        for key, value in self._pending.items():
            if key not in self._serials or self._serials[key] in kept:
                self.store.put(key, value)
        self.store.write(more, map(value_key, self._written - kept))
        self._written, self._pending, self._serials, self._pending_bytes = kept, {}, {}, 0
