"""An event as one catalog describes it. Derived data that is not stored is made on the spot."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, partial

import msgspec
import numpy as np

from offline.base.kernels import Ints
from offline.model.model import Model
from offline.model.packing import unpack_model
from offline.pictures.picture import Picture
from stream_app.engine.bodies import Bodies
from stream_app.engine.grid.blocks import Block, Kind, Value, name_of
from stream_app.engine.grid.columns import Columns
from stream_app.storage.catalog import Catalog, Generation, Piece, StoredBlock, stored_picture_key
from stream_app.storage.index import KeyIndex
from stream_app.storage.values import Values

COLUMNS = Kind[Columns]("columns", Columns.encode, Columns.decode)
_POST_BYTES = 250


class StoredEvent:
    """The engine's `Stored`. Safe from several threads."""

    def __init__(self, catalog: Catalog, generation: Generation, values: Values) -> None:
        self.catalog = catalog
        self.generation = generation
        self.values = values
        self.accounts = catalog.accounts
        self.blocks = [block for block in catalog.blocks if block.count]

    @cached_property
    def model(self) -> Model:
        return self.values.load(self.generation.model, unpack_model)

    def posts(self, block: Block) -> Columns:
        if len(pieces := _standing(block)) == 1:
            return self.columns(pieces[0])
        return self._joined(block, "posts", lambda posts: posts.take(posts.order()))

    def bodies(self, block: Block) -> Bodies:
        def joined(posts: Columns) -> Bodies:
            return Bodies.joined([self._bodies(piece) for piece in pieces]).take(posts.order())

        pieces = _standing(block)
        return self._bodies(pieces[0]) if len(pieces) == 1 else self._joined(block, "bodies", joined)

    def columns(self, piece: Piece) -> Columns:
        key = self.generation.serial, COLUMNS.name, piece.records
        held: Columns | None = self.values.cache.peek(key)
        if held is None:
            return self._derived(COLUMNS, key, columns_name(piece), partial(self._made_columns, piece))
        return held

    def derived(self, kind: Kind[Value], blocks: Sequence[Block], make: Callable[[], Value]) -> Value:
        key = self.generation.serial, kind.name, blocks[0].serial if len(blocks) == 1 else name_of(blocks)
        held: Value | None = self.values.cache.peek(key)
        return self._derived(kind, key, derived_name(kind, blocks), make) if held is None else held

    def times_of(self, id_key: int) -> Ints:
        return np.unique(KeyIndex(self.catalog.ids, self.values).find(np.array([id_key], np.uint64))[1] >> 1)

    def picture(self, key: int) -> Picture | None:
        packed = self.values.get(stored_picture_key(key))
        return None if packed is None else msgspec.msgpack.decode(packed, type=Picture)

    def _bodies(self, piece: Piece) -> Bodies:
        return self.values.load(piece.bodies, Bodies.decode)

    def _made_columns(self, piece: Piece) -> Columns:
        from stream_app.storage.record.records import RECORD
        from stream_app.storage.record.runs import columns_of

        records = np.frombuffer(self.values.packed(piece.records), RECORD, piece.count)
        return columns_of(self.model, records, self._bodies(piece).read())

    def _derived(self, kind: Kind[Value], key: Hashable, name: str, make: Callable[[], Value]) -> Value:
        def load() -> tuple[Value, int]:
            serial = self.generation.derived.get(name)
            packed = kind.encode(make()) if serial is None else self.values.packed(serial)
            return kind.decode(packed), len(packed)

        return self.values.cache.get(key, load)

    def _joined(self, block: Block, name: str, make: Callable[[Columns], Value]) -> Value:
        def load() -> tuple[Value, int]:
            posts = Columns.joined([self.columns(piece) for piece in _standing(block)])
            return make(posts), block.count * _POST_BYTES

        return self.values.cache.get((self.generation.serial, name, block.serial), load)


def derived_name(kind: Kind[Value], blocks: Sequence[Block]) -> str:
    return f"{kind.name}/{name_of(blocks)}"


def columns_name(piece: Piece) -> str:
    return f"{COLUMNS.name}/{piece.records}"


def _standing(block: Block) -> Sequence[Piece]:
    assert isinstance(block, StoredBlock)
    return block.pieces if len(block.pieces) == 1 else [piece for piece in block.pieces if piece.count]
