"""From one entry of a post's `media` to its picture, through the cache."""

import os
import threading
from pathlib import Path

from offline.pictures.cache import Cache, address_key, digest_of
from offline.pictures.files import read_file
from offline.pictures.picture import Picture
from offline.pictures.throttle import Throttle

_DECODING = threading.Semaphore(min(os.cpu_count() or 1, 4))
"""Many downloads wait side by side, but few pictures are in memory at full size."""


def open_file(folder: Path, name: str, cache: Cache) -> Picture:
    with _DECODING:
        return _picture(read_file(folder, name), cache)


def open_address(address: str, cache: Cache, throttle: Throttle, *, allow_private: bool) -> Picture:
    key = address_key(address, allow_private)
    if not (picture := cache.get(key)):
        from offline.pictures.download import download

        content = download(address, throttle, allow_private=allow_private)
        with _DECODING:
            picture = _picture(content, cache)
        cache.put(key, picture)
    return picture


def _picture(content: bytes, cache: Cache) -> Picture:
    digest = digest_of(content)
    if not (picture := cache.get(digest)):
        from offline.pictures.features import describe

        picture = Picture(digest, *describe(content))
        cache.put(digest, picture)
    return picture
