"""RocksDB, set up for large values that are written once, and for readers that take no lock."""

import os
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import takewhile
from pathlib import Path

import rocksdict

from offline.base.errors import StreamGridError

Get = Callable[[bytes], bytes | None]

_OPEN_TRIES = 20
_OWN_CONFIG = "rocksdict-config.json"


class StoreError(StreamGridError):
    """The files cannot be read or written."""


class Store:
    """Writes reach the disk in their order, each whole or not at all, and at the latest on `flush`."""

    def __init__(self, path: Path, *, create: bool = False, read_only: bool = False) -> None:
        self.path = path
        self._cleanup = ExitStack()
        self._read_only = read_only
        self._unlogged = rocksdict.WriteOptions()
        self._unlogged.disable_wal = True  # type: ignore[method-assign, assignment]  # the stub is wrong
        for tries_left in reversed(range(_OPEN_TRIES if read_only else 1)):
            try:
                with self._explained():
                    self._database = self._open(create)
                return
            except StoreError:  # a writer replaces files while a reader lists them
                self._cleanup.close()
                if not tries_left:
                    raise
                time.sleep(0.05)

    def get(self, key: bytes) -> bytes | None:
        with self._explained():
            value: bytes | None = self._database.get(key)
        return value

    def frozen(self) -> Get:
        """Return a `get` that later writes do not reach, for as long as it is referred to."""
        snapshot = self._database.snapshot()

        def get(key: bytes) -> bytes | None:
            with self._explained():
                try:
                    value: bytes = snapshot[key]
                except Exception as error:
                    if "not found" not in str(error):
                        raise
                    return None
            return value

        return get

    def keys(self, prefix: bytes = b"", start: bytes = b"") -> list[bytes]:
        with self._explained():
            found: Iterable[bytes] = self._database.keys(from_key=start or prefix)  # type: ignore[assignment]
            return list(takewhile(lambda key: key.startswith(prefix), found))

    def put(self, key: bytes, value: bytes) -> None:
        with self._explained():
            self._database.put(key, value, self._unlogged)

    def write(self, values: Mapping[bytes, bytes], deleted: Iterable[bytes] = ()) -> None:
        batch = rocksdict.WriteBatch(raw_mode=True)
        for key in deleted:
            batch.delete(key)
        for key, value in values.items():
            batch.put(key, value)
        with self._explained():
            self._database.write(batch, self._unlogged)

    def flush(self) -> None:
        with self._explained():
            self._database.flush()

    def compact(self) -> None:
        """Rewrite every file, so that what was deleted is in none."""
        options = rocksdict.CompactOptions()
        options.set_bottommost_level_compaction(rocksdict.BottommostLevelCompaction.force())
        self.flush()
        with self._explained():
            self._database.compact_range(None, None, options)

    def close(self) -> None:
        """Let a compaction end first. Short-lived writers would otherwise never finish one."""
        with suppress(Exception):  # all is flushed, or an error is on its way
            number = self._database.property_int_value
            while not self._read_only and not number("rocksdb.background-errors") and self._is_compacting():
                time.sleep(0.002)
        with suppress(Exception):  # rocksdict flushes on closing, which a read-only store refuses
            self._database.close()
        self._cleanup.close()

    def _is_compacting(self) -> bool:
        number = self._database.property_int_value
        if number("rocksdb.compaction-pending") and not number("rocksdb.num-running-compactions"):
            time.sleep(0.01)  # a universal compaction may stay pending, with nothing worth merging
        return bool(number("rocksdb.num-running-compactions"))

    def _open(self, create: bool) -> rocksdict.Rdict:
        path, access = self.path, rocksdict.AccessType
        if self._read_only and not all(os.access(at, os.W_OK) for at in (path, path / _OWN_CONFIG)):
            # rocksdict writes its settings into whatever it opens, so give it a folder of links.
            path = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="streamgrid-")))
            for file in self.path.resolve().iterdir():
                if file.name != _OWN_CONFIG and not file.name.startswith("LOG"):
                    (path / file.name).symlink_to(file)
        mode = access.read_only() if self._read_only else access.read_write()
        return rocksdict.Rdict(os.fspath(path), _options(create), None, mode)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # rocksdict raises no narrower type
            raise StoreError(
                f"The posts in {self.path.parent} cannot be read or written ({error}); "
                "check the disk, or build anew."
            ) from None


def _options(create: bool) -> rocksdict.Options:
    options = rocksdict.Options(raw_mode=True)  # bytes only: rocksdict would otherwise pickle
    options.create_if_missing(create)
    options.set_compression_type(rocksdict.DBCompressionType.none())
    # Few files, all held open, so a reader keeps its view when a writer replaces them.
    options.set_compaction_style(rocksdict.DBCompactionStyle.universal())
    options.set_level_zero_file_num_compaction_trigger(8)
    options.set_target_file_size_base(1 << 30)
    options.set_max_open_files(-1)
    options.set_keep_log_file_num(1)
    blocks = rocksdict.BlockBasedOptions()
    blocks.set_format_version(5)
    blocks.disable_cache()  # values are cached once they are decoded
    options.set_block_based_table_factory(blocks)
    return options
