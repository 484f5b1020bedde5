"""The user's cache of pictures' features. It only saves time: what cannot be read or kept is made again."""

import hashlib
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec
from platformdirs import user_cache_path

from offline.base.errors import StreamGridError
from offline.base.folders import write_atomically
from offline.pictures.look import VERSION
from offline.pictures.picture import Picture


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def address_key(address: str, allow_private: bool) -> str:
    """What was fetched with private addresses allowed is not served to a run that refuses them."""
    return "at" + digest_of(f"{allow_private} {address}".encode())


def forget_pictures(names: Iterable[str]) -> int:
    """Delete from the cache every trace of the pictures with these digests or addresses; count the files."""
    return Cache().forget(set(filter(None, names)))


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

    def forget(self, names: set[str]) -> int:
        keys = {address_key(name, private) for name in names for private in (False, True)}
        digests = {name for name in names if re.fullmatch("[0-9a-f]{32}", name)}
        digests |= {picture.digest for picture in map(self.get, keys) if picture}
        for path in self._folder.glob("*/at*") if digests else ():  # It may have come from other addresses.
            if (picture := self.get(path.name)) and picture.digest in digests:
                keys.add(path.name)
        paths = [path for path in map(self._path, keys | digests) if path.exists()]
        try:
            for path in paths:
                path.unlink(missing_ok=True)
        except OSError as error:
            raise StreamGridError(
                f"{error.filename} cannot be deleted ({error.strerror}); delete {self._folder} by hand."
            ) from None
        return len(paths)

    def _path(self, key: str) -> Path:
        return self._folder / key[-2:] / key
