"""The catalog: the one stored value that changes. It names all the others, each by its serial number."""

from collections.abc import Iterator

import msgspec
from msgspec import Struct, field

from stream_app.engine.grid.blocks import Accounts, Block

CATALOG_KEY = b"catalog"
VALUE_PREFIX = b"v"
PICTURE_PREFIX = b"p"
ALL_TIME_US = 1 << 53
"""The range that blocks divide."""


class Piece(Struct, frozen=True, array_like=True, gc=False):
    """Some of a block's records: those of `count` standing posts, in order, and then those that only tell."""

    records: int
    bodies: int
    size: int
    count: int
    first_us: int
    last_us: int


class StoredBlock(Block, frozen=True, array_like=True, gc=False):
    """It reaches to the next block's start. New posts come as new pieces, which merge as they grow."""

    pieces: tuple[Piece, ...] = ()


class Page(Struct, frozen=True, array_like=True, gc=False):
    """A part of an index, with its lowest and highest key."""

    serial: int
    size: int
    first: int
    last: int


class Generation(Struct, kw_only=True):
    """A model, and what has been derived with it."""

    serial: int
    model: int
    fingerprints: list[str]
    """The model's, and before it those that it had before a purge took words out of it."""
    derivation: int
    trained_at: int | None = None
    """In a live event, the number of posts when it was trained."""
    withdrawn: int | None = None
    """Bits for the terms that posts had which no longer stand. None if any term may be such a one."""
    derived: dict[str, int] = {}


class Catalog(Struct, kw_only=True):
    event: str
    """Random, so an event that is made again in the same place is another."""
    next_serial: int = 1
    accounts: Accounts = field(default_factory=Accounts)
    blocks: list[StoredBlock] = field(default_factory=lambda: [StoredBlock(0, 0, 0, 0, 0)])
    ids: list[list[Page]] = []
    marks: list[list[Page]] = []
    generation: Generation | None = None
    coming: Generation | None = None
    """It replaces `generation` once all is derived with it."""
    positions: dict[str, bytes] = {}
    """How far each stream has been read. It is committed together with the posts."""

    def serials(self) -> Iterator[int]:
        for block in self.blocks:
            for piece in block.pieces:
                yield from (piece.records, piece.bodies)
        yield from (page.serial for run in (*self.ids, *self.marks) for page in run)
        for generation in filter(None, (self.generation, self.coming)):
            yield from filter(None, (generation.model, generation.withdrawn, *generation.derived.values()))


def value_key(serial: int) -> bytes:
    return VALUE_PREFIX + serial.to_bytes(8, "big")


def stored_picture_key(key: int) -> bytes:
    return PICTURE_PREFIX + key.to_bytes(8, "big")


def decode_catalog(packed: bytes) -> Catalog:
    return msgspec.msgpack.decode(packed, type=Catalog)
