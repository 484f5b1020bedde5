"""The event folder: `event.json`, the model under `model/`, and the rows in RocksDB under `rows/`.

`event.json` says how many rows belong to the event. It is replaced only once they are on disk, so a
writer that dies leaves the event as it was, and readers never see half a build.
"""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from rocksdict import AccessType, BlockBasedOptions, DBCompressionType, Options, Rdict, WriteOptions

from offline.base.errors import StreamGridError
from offline.base.folders import write_atomically
from stream_app.engine.rows import Row

FORMAT = 1
MANIFEST = "event.json"
MODEL = "model"
_ROWS = "rows"
_COLUMNS, _BODIES = b"c", b"b"
_OPEN_TRIES = 5


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    streamgrid_event: int = FORMAT
    model: str
    """The model's fingerprint."""
    rows: int = 0
    rejected: int = 0


class _Version(msgspec.Struct):
    streamgrid_event: int


def read_manifest(folder: Path) -> Manifest:
    try:
        data = (folder / MANIFEST).read_bytes()
        version = msgspec.json.decode(data, type=_Version).streamgrid_event
        if version != FORMAT:
            raise StreamGridError(f"{folder} has event format {version}; upgrade StreamGrid to open it.")
        return msgspec.json.decode(data, type=Manifest)
    except ValueError:
        raise StreamGridError(
            f"{folder / MANIFEST} is damaged or not StreamGrid's; build the event in a new folder."
        ) from None


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_atomically(folder / MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")


def append_rows(folder: Path, first: int, rows: Iterable[Row]) -> int:
    """Store rows from number `first` on, over any that a dead writer left; return the next number."""
    with _rocksdb(folder):
        database = Rdict(os.fspath(folder / _ROWS), _options(create=first == 0))
    try:
        unlogged = WriteOptions()
        # The flush below makes them durable. The stub takes this property for a method.
        unlogged.disable_wal = True  # type: ignore[method-assign, assignment]
        for row in rows:
            with _rocksdb(folder):
                database.put(_BODIES + _key(first), row.bodies, unlogged)
                database.put(_COLUMNS + _key(first), row.columns, unlogged)
            first += 1
        with _rocksdb(folder):
            database.flush()
    finally:
        with suppress(Exception):  # all is flushed, or an error is on its way
            database.close()
    return first


class RowReader:
    """Reads without a lock, beside other readers and a writer."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        for tries_left in reversed(range(_OPEN_TRIES)):
            try:
                with _rocksdb(folder):
                    self._database = Rdict(
                        os.fspath(folder / _ROWS), _options(), None, AccessType.read_only()
                    )
                return
            except StreamGridError:  # a writer that opens the store replaces RocksDB's own manifest
                if not tries_left:
                    raise
                time.sleep(0.05)

    def columns(self, low: int, high: int) -> Iterator[tuple[bytes, bytes]]:
        return ((key, self._get(_COLUMNS + key)) for key in map(_key, range(low, high)))

    def bodies(self, key: bytes) -> bytes:
        return self._get(_BODIES + key)

    def close(self) -> None:
        with suppress(Exception):  # rocksdict flushes on closing, which a read-only store refuses
            self._database.close()

    def _get(self, key: bytes) -> bytes:
        with _rocksdb(self._folder):
            value: bytes | None = self._database.get(key)
        if value is None:
            raise StreamGridError(
                f"{self._folder} has lost some of its posts; build it again in a new folder."
            )
        return value


def _key(row: int) -> bytes:
    return row.to_bytes(8, "big")


def _options(*, create: bool = False) -> Options:
    options = Options(raw_mode=True)  # bytes only: rocksdict would otherwise pickle
    options.create_if_missing(create)
    options.set_compression_type(DBCompressionType.none())
    options.set_disable_auto_compactions(True)  # rows never change, and readers keep their files
    options.set_keep_log_file_num(1)
    blocks = BlockBasedOptions()
    blocks.set_format_version(5)
    options.set_block_based_table_factory(blocks)
    return options


@contextmanager
def _rocksdb(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # rocksdict raises no narrower type
        raise StreamGridError(
            f"The posts in {folder} cannot be read or written ({error}); check the disk, or build anew."
        ) from None
