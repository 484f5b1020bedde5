"""Reading the rows of format 1, which event folders and Kafka state share, to take them in anew."""

from collections.abc import Iterable
from itertools import pairwise

import msgspec
import numpy as np
import polars as pl

from offline.pictures.picture import Picture
from offline.posts.post import SCHEMA
from stream_app.engine.bodies import Body


class _Head(msgspec.Struct, frozen=True):
    arrays: dict[str, bytes] = {}
    digest: str | None = None


def read_row(columns: bytes, bodies: bytes) -> pl.DataFrame | Picture:
    head = msgspec.msgpack.decode(columns, type=_Head)
    if head.digest is not None:
        return msgspec.msgpack.decode(bodies, type=Picture)
    times_us, reposts = (
        np.frombuffer(head.arrays["time_us"], "<i8"),
        np.frombuffer(head.arrays["reposts"], "<i4"),
    )
    spans: Iterable[tuple[int, int]] = pairwise(np.frombuffer(bodies, "<u4", len(times_us) + 1).tolist())
    read = [msgspec.msgpack.decode(bodies[start:end], type=Body) for start, end in spans]
    fields = {name: [getattr(body, name) for body in read] for name in Body.__struct_fields__}
    known = {name: values for name, values in fields.items() if values.count(None) < len(values)}
    posts = pl.DataFrame(known | {"time_us": times_us, "reposts": reposts}, schema_overrides=SCHEMA)
    missing = {name: pl.lit(None, kind) for name, kind in SCHEMA.items() if name not in posts.columns}
    return posts.with_columns(**missing).with_columns(pl.col("media").fill_null([])).select(list(SCHEMA))
