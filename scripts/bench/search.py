"""`--match` beside SQLite's FTS5: a query's counts by minute, and its first page of posts."""

import sqlite3
import statistics
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

import stream_app
from offline.base.times import MINUTE_US

QUERIES = 60
PAGE = 20


@dataclass(frozen=True, slots=True)
class Search:
    """Means over the queries."""

    matches: float
    ours_ms: float
    fts5_ms: float

    @property
    def ratios(self) -> dict[str, float]:
        return {"search_vs_fts5": self.fts5_ms / self.ours_ms}


def random_queries(texts: pl.Series, count: int, seed: int = 0) -> list[str]:
    """Draw from random posts, in turn: a word, two words, either of two, a phrase and a prefix."""
    pairs = texts.str.to_lowercase().str.extract_all(r"\b[a-z]{4,} [a-z]{4,}\b").explode().drop_nulls()
    drawn = pairs.gather(np.random.default_rng(seed).integers(len(pairs), size=count))
    forms = ("{0}", "{0} {1}", "{0} OR {1}", '"{0} {1}"', "{0:.4}*")
    return [forms[at % len(forms)].format(*pair.split()) for at, pair in enumerate(drawn)]


def measure_search(posts: pl.DataFrame, event: Path) -> Search:
    """Both have a ready index, and run every query once beforehand. SQLite's is in memory."""
    posts, queries = posts.sort("time_us"), random_queries(posts["text"], QUERIES)
    with stream_app.open(event) as source:
        scale = "1m" if source.volume().scale.endswith(("s", "m")) else "1h"
        step_us = MINUTE_US if scale == "1m" else 60 * MINUTE_US

        def ours(query: str) -> int:
            source.posts(match=query, sort="earliest", unfold=True, length=PAGE)
            return sum(source.volume(match=query, scale=scale).volume)

        matches, ours_ms = _timed(ours, queries)
    with closing(sqlite3.connect(":memory:")) as database:
        # A row's id holds its time, so neither question needs a join or a sort.
        database.execute(
            "CREATE VIRTUAL TABLE posts USING fts5(text, id UNINDEXED, author UNINDEXED, prefix=4)"
        )
        rows = enumerate(posts.select(pl.col("time_us") // step_us, "text", "id", "author").iter_rows())
        database.executemany(
            "INSERT INTO posts (rowid, text, id, author) VALUES (?, ?, ?, ?)",
            ((interval << 32 | number, *fields) for number, (interval, *fields) in rows),
        )
        database.execute("INSERT INTO posts (posts) VALUES ('optimize')")

        def theirs(query: str) -> int:
            database.execute(f"SELECT rowid, * FROM posts(?) ORDER BY rowid LIMIT {PAGE}", [query]).fetchall()
            counts = database.execute("SELECT rowid >> 32, count(*) FROM posts(?) GROUP BY 1", [query])
            return sum(count for _, count in counts)

        return Search(matches, ours_ms, _timed(theirs, queries)[1])


def _timed(search: Callable[[str], int], queries: list[str]) -> tuple[float, float]:
    matches, started = statistics.mean(map(search, queries)), time.perf_counter()
    for query in queries:
        search(query)
    return matches, 1000 * (time.perf_counter() - started) / len(queries)
