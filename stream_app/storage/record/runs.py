"""Posts on their way into storage."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Self

import msgspec
import numpy as np
import polars as pl

from offline.base.kernels import Ints
from offline.model.model import Model
from stream_app.engine.assign import assign
from stream_app.engine.bodies import Bodies, Body
from stream_app.engine.grid.columns import RECORDED, Columns, time_order
from stream_app.storage.record.records import RECORD, Records, records_of


@dataclass(frozen=True, slots=True)
class Run:
    """Records, and beside each its body and, if a model has seen them, its columns."""

    records: Records
    bodies: Bodies
    columns: Columns | None = None

    @classmethod
    def of(cls, posts: pl.DataFrame, model: Model | None, pause: Callable[[], None] = lambda: None) -> Self:
        if posts["media"].list.len().sum():
            listed = pl.when(pl.col("media").list.len() > 0).then(pl.col("media", "digests"))
            fields = posts.with_columns(listed).to_dict()
        else:
            fields = posts.to_dict() | dict.fromkeys(("media", "digests"), pl.Series())
        columns = (
            field.to_list() if field.count() else repeat(None, len(posts))
            for field in map(fields.__getitem__, Body.__struct_fields__)
        )
        bodies = list(map(Body, *columns))
        encoded = list(map(msgspec.msgpack.Encoder().encode, bodies))
        pause()
        records = records_of(posts, bodies, encoded)
        pause()
        return cls(records, Bodies.of(encoded), columns_of(model, records, bodies, pause) if model else None)

    @classmethod
    def joined(cls, runs: Sequence[Self]) -> Self:
        if len(runs) == 1:
            return runs[0]
        columns = [run.columns for run in runs if run.columns is not None]
        return cls(
            joined_records([run.records for run in runs]),
            Bodies.joined([run.bodies for run in runs]),
            Columns.joined(columns) if len(columns) == len(runs) else None,
        )

    def __len__(self) -> int:
        return len(self.records)

    def take(self, rows: Ints) -> Self:
        if len(rows) and (rows == np.arange(rows[0], rows[0] + len(rows))).all():
            return self.slice(rows[0], rows[0] + len(rows))
        columns = None if self.columns is None else self.columns.take(rows)
        return type(self)(self.records.take(rows), self.bodies.take(rows), columns)

    def slice(self, low: int, high: int) -> Self:
        columns = None if self.columns is None else self.columns.slice(low, high)
        return type(self)(self.records[low:high], self.bodies.slice(low, high), columns)

    def order(self) -> Ints:
        """Return the rows in the order in which `Columns.order` puts their posts."""
        return time_order(
            *(np.ascontiguousarray(self.records[name]) for name in ("time_us", "id_key", "version"))
        )


def columns_of(
    model: Model, records: Records, bodies: Sequence[Body], pause: Callable[[], None] = lambda: None
) -> Columns:
    return assign(model, {name: records[name] for name in RECORDED}, bodies, pause)


def joined_records(parts: Sequence[Records]) -> Records:
    # As bytes, since numpy would copy them field by field.
    return np.concatenate([np.empty(0, np.uint8), *(part.view(np.uint8) for part in parts)]).view(RECORD)
