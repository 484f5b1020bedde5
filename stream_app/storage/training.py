"""Training on an event's own posts: for its first model, for `retrain`, and as a live event grows."""

import msgspec
import numpy as np
import polars as pl

from offline.base.errors import StreamGridError
from offline.base.progress import Progress, quiet, silent
from offline.model.model import Model
from offline.training.options import TrainOptions
from stream_app.engine.bodies import Bodies
from stream_app.storage.catalog import Catalog
from stream_app.storage.reader import StoredEvent
from stream_app.storage.record.records import RECORD
from stream_app.storage.values import Values

MAX_POSTS = 1_000_000
"""A larger event is trained on every so-manieth post."""
FIRST_POSTS = 200
"""A live event is first trained at this many posts, and then whenever they have doubled."""

_SCHEMA = {"time_us": pl.Int64, "id": pl.String, "text": pl.String, "author": pl.String}


def train_on(catalog: Catalog, values: Values, options: TrainOptions, progress: Progress = silent) -> Model:
    """The model depends only on the standing posts and the options."""
    from offline.training.train import train

    return train(_sample(catalog, values), options, progress)


def train_onward(event: StoredEvent, progress: Progress = silent) -> Model:
    """Train a live event's next model like its last. Topics that carry over keep their numbers."""
    from offline.training.numbering import keep_numbers

    given = event.model.provenance.options if event.model.provenance else {}
    with quiet():
        model = train_on(event.catalog, event.values, msgspec.convert(given, TrainOptions), progress)
    return keep_numbers(model, event.model)


def is_outgrown(catalog: Catalog) -> bool:
    """Tell whether a live event is due for a new model."""
    trained_at = catalog.generation.trained_at if catalog.generation and not catalog.coming else None
    return trained_at is not None and _count(catalog) >= max(FIRST_POSTS, 2 * trained_at)


def _count(catalog: Catalog) -> int:
    return sum(block.count for block in catalog.blocks)


def _sample(catalog: Catalog, values: Values) -> pl.DataFrame:
    if not (count := _count(catalog)):
        raise StreamGridError("The event has no posts to train on; add some first.")
    step, passed, frames = -(-count // MAX_POSTS), 0, []
    for block in filter(lambda block: block.count, catalog.blocks):
        pieces = [piece for piece in block.pieces if piece.count]
        records = np.concatenate([np.frombuffer(values.packed(p.records), RECORD, p.count) for p in pieces])
        rows = np.lexsort((records["version"], records["id_key"], records["time_us"]))[-passed % step :: step]
        bodies = Bodies.joined([Bodies.decode(values.packed(piece.bodies)) for piece in pieces]).read(rows)
        columns = {name: [getattr(body, name) for body in bodies] for name in ("id", "text", "author")}
        frames.append(pl.DataFrame({"time_us": records["time_us"][rows]} | columns, _SCHEMA))
        passed += block.count
    return pl.concat(frames)
