"""The user's cache of pictures' features. It only saves time: what cannot be read or kept is made again."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import msgspec
from platformdirs import user_cache_path

from offline.base.folders import write_atomically
from offline.pictures.look import VERSION
from offline.pictures.picture import Picture


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


class Cache:
    """A file a picture, under the digest of its content or of its address. Safe in threads and processes."""

    def __init__(self) -> None:
        root = os.environ.get("STREAMGRID_CACHE") or user_cache_path("streamgrid")
        self._folder = Path(root) / f"pictures-{VERSION}"

    def get(self, key: str) -> Picture | None:
        with suppress(OSError):
            stored = self._path(key).read_bytes()
            if stored[:32] == digest_of(stored[32:]).encode():
                return msgspec.msgpack.decode(stored[32:], type=Picture)
        return None

    def put(self, key: str, picture: Picture) -> None:
        record, path = msgspec.msgpack.encode(picture), self._path(key)
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.parent.mkdir(exist_ok=True)
            write_atomically(path, digest_of(record).encode() + record)

    def _path(self, key: str) -> Path:
        return self._folder / key[-2:] / key
