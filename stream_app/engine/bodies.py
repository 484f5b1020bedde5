"""What was read of each post, beside its times and its count of reposts."""

from collections.abc import Sequence
from dataclasses import dataclass
from types import EllipsisType
from typing import Self

import msgspec
import numpy as np

from offline.base.arrays import offsets_of, pack_arrays, unpack_arrays
from offline.base.kernels import Ints
from offline.base.lazy import lazy
from offline.pictures.picture import plain_address
from stream_app.engine.keys import picture_key


class Body(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """Stored as a MessagePack array, so new fields go at the end."""

    id: str
    text: str
    author: str | None
    url: str | None
    repost_of: str | None
    media: list[str] | None
    digests: list[str | None] | None
    version_of: str | None = None
    account: str | None = None
    language: str | None = None
    sensitive: bool | None = None

    def pictures(self) -> dict[int, tuple[str, str | None]]:
        """Return the address and digest of each usable picture, by its key."""
        media = self.media or []
        pairs = zip(media, self.digests or [None] * len(media), strict=False)
        return {
            picture_key(digest or plain_address(address), opened=bool(digest)): (address, digest)
            for address, digest in pairs
            if digest != ""
        }


_DECODER = msgspec.msgpack.Decoder(Body)


@dataclass(frozen=True)
class Bodies:
    """Encoded bodies, one after another. Each is decoded only when it is asked for."""

    sizes: Ints
    data: memoryview

    @classmethod
    def of(cls, encoded: Sequence[bytes]) -> Self:
        return cls(np.fromiter(map(len, encoded), np.uint32, len(encoded)), memoryview(b"".join(encoded)))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        sizes = np.concatenate([np.empty(0, np.uint32), *(part.sizes for part in parts)])
        return cls(sizes, memoryview(b"".join(part.data for part in parts)))

    @classmethod
    def decode(cls, packed: bytes) -> Self:
        arrays = unpack_arrays(packed)
        return cls(arrays["sizes"], arrays["data"].data)

    def encode(self) -> bytes:
        return pack_arrays({"sizes": self.sizes, "data": np.frombuffer(self.data, np.uint8)})

    def __len__(self) -> int:
        return len(self.sizes)

    @lazy
    def offsets(self) -> Ints:
        return offsets_of(self.sizes)

    def one(self, post: int) -> Body:
        return _DECODER.decode(self.data[self.offsets.item(post) : self.offsets.item(post + 1)])

    def read(self, posts: Ints | EllipsisType = ...) -> list[Body]:
        offsets = self.offsets
        spans = zip(offsets[:-1][posts].tolist(), offsets[1:][posts].tolist(), strict=True)
        return [_DECODER.decode(self.data[start:end]) for start, end in spans]

    def slice(self, low: int, high: int) -> Self:
        start = int(self.sizes[:low].sum())
        return type(self)(self.sizes[low:high], self.data[start : start + int(self.sizes[low:high].sum())])

    def take(self, posts: Ints) -> Self:
        offsets = self.offsets
        opens = np.diff(posts, prepend=-2) != 1  # neighbours are copied as one stretch
        spans = zip(
            offsets[posts[opens]].tolist(), offsets[posts[np.roll(opens, -1)] + 1].tolist(), strict=True
        )
        return type(self)(self.sizes[posts], memoryview(b"".join([self.data[a:b] for a, b in spans])))
