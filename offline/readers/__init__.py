"""Exports in, batches of posts out."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from offline.errors import StreamGridError
from offline.posts import SCHEMA, Batch
from offline.progress import Progress, silent
from offline.read_options import ReadOptions

Input = Any

__all__ = ["Input", "ReadOptions", "read"]


def read(
    inputs: Sequence[Input], options: ReadOptions = ReadOptions(), progress: Progress = silent
) -> Iterator[Batch]:
    """Yield the posts of CSV and JSON Lines files that use the documented field names."""
    for path in map(Path, inputs):
        if not path.is_file():
            raise StreamGridError(f"{path} does not exist; check the name.")
        table = pl.read_ndjson(path) if ".json" in path.name else pl.read_csv(path, infer_schema=False)
        if table.schema.get("media") == pl.String:
            table = table.with_columns(pl.col("media").str.split(" "))
        table = table.with_columns(time_us=pl.col("time").str.to_datetime(time_zone="UTC").dt.epoch("us"))
        posts = table.select(
            (pl.col(name) if name in table else pl.lit(None)).cast(kind).alias(name)
            for name, kind in SCHEMA.items()
        ).with_columns(pl.col("media").fill_null([]), pl.col("text").fill_null(""))
        for part in posts.iter_slices(30_000):
            yield Batch(part, folder=path.parent)
