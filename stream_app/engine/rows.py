"""The row: a run of assigned posts as it is stored, in an event folder and on Kafka alike.

`columns` is what stays in memory: MessagePack of `_Head`. `bodies` stays on disk: for n posts, n + 1
little-endian 32-bit offsets and then each post's `Body` in MessagePack; for a picture, its `Picture`.
"""

import struct
from collections.abc import Sequence

import msgspec
import numpy as np
import xxhash

from offline.base.errors import StreamGridError
from offline.pictures.picture import Picture, plain_address
from stream_app.engine.grid.columns import FIELDS, Columns

FORMAT = 1
MAX_ROW_POSTS = 1024
MAX_ROW_BYTES = 900_000

_STORED = {name: dtype for name, dtype in FIELDS.items() if name not in ("row", "line")}


class Row(msgspec.Struct, frozen=True):
    count: int
    columns: bytes
    bodies: bytes


class Body(msgspec.Struct, frozen=True, array_like=True, gc=False):
    id: str
    text: str
    author: str | None
    url: str | None
    repost_of: str | None
    media: list[str] | None
    digests: list[str | None] | None

    def pictures(self) -> dict[int, tuple[str, str | None]]:
        """Return the address and digest of each usable picture, by its key."""
        media = self.media or []
        pairs = zip(media, self.digests or [None] * len(media), strict=False)
        return {
            picture_key(digest or plain_address(address)): (address, digest)
            for address, digest in pairs
            if digest != ""
        }


class _Head(msgspec.Struct, frozen=True):
    format: int
    arrays: dict[str, bytes] = {}
    digest: str | None = None
    """Set in a picture's row, which has no arrays."""


def picture_key(digest_or_address: str) -> int:
    return xxhash.xxh3_64_intdigest(digest_or_address.encode())


def post_row(posts: Columns, bodies: Sequence[bytes]) -> Row:
    head = _Head(FORMAT, {name: getattr(posts, name).tobytes() for name in _STORED})
    offsets = np.cumsum([4 * (len(bodies) + 1), *map(len, bodies)], dtype="<u4")
    return Row(len(posts), msgspec.msgpack.encode(head), b"".join([offsets.tobytes(), *bodies]))


def picture_row(picture: Picture) -> Row:
    return Row(
        0, msgspec.msgpack.encode(_Head(FORMAT, digest=picture.digest)), msgspec.msgpack.encode(picture)
    )


def read_columns(columns: bytes, row: int) -> Columns | str:
    """Return a row's posts, marked as stored in row number `row`; or the digest of its picture."""
    head = msgspec.msgpack.decode(columns, type=_Head)
    if head.format != FORMAT:
        raise StreamGridError(f"The stored posts have format {head.format}; upgrade StreamGrid to read them.")
    if head.digest is not None:
        return head.digest
    arrays = {name: np.frombuffer(head.arrays[name], dtype) for name, dtype in _STORED.items()}
    count = len(arrays["time_us"])
    return Columns.of(arrays | {"row": np.full(count, row), "line": np.arange(count)})


def read_body(bodies: bytes, line: int) -> Body:
    start, end = struct.unpack_from("<II", bodies, 4 * line)
    return msgspec.msgpack.decode(bodies[start:end], type=Body)


def read_picture(bodies: bytes) -> Picture:
    return msgspec.msgpack.decode(bodies, type=Picture)
