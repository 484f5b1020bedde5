"""The cells that are stored for each group of blocks, so that a large frame need not read its posts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from offline.base.arrays import pack_arrays, unpack_arrays
from offline.base.kernels import Ints
from offline.model.model import Model
from stream_app.engine.grid.blocks import Kind, Value
from stream_app.engine.grid.columns import Brief, Columns
from stream_app.engine.grid.counts import Counts, Totals
from stream_app.engine.search import WordIndex
from stream_app.engine.summaries.digest import (
    Digest,
    decode_digest,
    encode_digest,
    make_digest,
    merge_digests,
)

DERIVATION = 8
"""Raise it whenever the same posts and model give other columns or cells. Events then derive them again."""


@dataclass(frozen=True)
class CellKind(Kind[Value]):
    of: Callable[[Columns, Model], Value]
    merged: Callable[[Sequence[Value], Model], Value]


COUNTS = CellKind[Counts](
    "counts",
    lambda counts: pack_arrays(vars(counts)),
    lambda packed: Counts(**unpack_arrays(packed)),
    lambda posts, model: Counts.of(posts),
    lambda parts, model: Counts.merged(parts),
)
TOTALS = CellKind[Totals](
    "totals",
    lambda totals: pack_arrays(totals._asdict()),
    lambda packed: Totals(**unpack_arrays(packed)),
    Totals.of,
    Totals.merged,
)
DIGEST = CellKind[Digest]("digest", encode_digest, decode_digest, make_digest, merge_digests)
CELL_KINDS: tuple[CellKind[Any], ...] = (COUNTS, TOTALS, DIGEST)

WORDS = Kind[WordIndex]("words", WordIndex.encode, WordIndex.decode)
BRIEFS = Kind[Brief](
    "brief", lambda brief: pack_arrays(brief._asdict()), lambda packed: Brief(**unpack_arrays(packed))
)
COPY_KEYS = Kind[Ints]("copies", lambda keys: keys.tobytes(), lambda packed: np.frombuffer(packed, "<u8"))
"""Like WORDS and BRIEFS, of single blocks. The keys are ascending."""
