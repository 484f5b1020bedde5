"""Events of any size, made from real ones."""

from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import numpy as np
import polars as pl

from offline.base.times import MINUTE_US
from offline.posts.readers import read

START_US = 1_700_000_000_000_000
FIRST_ID = 1_700_000_000_000_000_001


def lay_end_to_end(files: list[Path], count: int) -> Iterator[pl.DataFrame]:
    """Yield the files' posts again and again, with later times and new ids, until there are `count`.

    Each post gains two words of its event at random, so nearly all texts are distinct. An event is the start
    of every larger one, so they have their first frames in common.
    """
    events = [pl.concat(batch.posts for batch in read([file])).sort("time_us") for file in files]
    words = [posts["text"].str.extract_all(r"\b[a-z]{4,}\b").explode().drop_nulls() for posts in events]
    random, start_us, made = np.random.default_rng(0), START_US, 0
    for posts, own in cycle(zip(events, words, strict=True)):
        extra = [own.gather(random.integers(len(own), size=len(posts))) for _ in range(2)]
        time_us = pl.col("time_us") - pl.col("time_us").min() + start_us
        posts = posts.select(
            (pl.int_range(pl.len()) * 10 + FIRST_ID + made * 10).cast(pl.String).alias("id"),
            time_us.cast(pl.Datetime("us", "UTC")).alias("time"),
            pl.concat_str("text", *map(pl.lit, extra), separator=" ").alias("text"),
            "author",
            "reposts",
        ).head(count - made)
        yield posts
        start_us, made = posts["time"].dt.epoch("us")[-1] + MINUTE_US, made + len(posts)
        if made == count:
            return


def write_event(files: list[Path], count: int, path: Path) -> None:
    with path.open("wb") as out:
        for number, posts in enumerate(lay_end_to_end(files, count)):
            posts.write_csv(out, include_header=number == 0)
