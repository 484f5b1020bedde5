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
PASSES = 9


@dataclass(frozen=True, slots=True)
class Search:
    """Means over the queries, in the median pass."""

    matches: float
    fts5_matches: float
    """The same, unless the event has stray times or a script without spaces."""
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
    """Both have a ready index, and run every query once beforehand. Then they take turns."""
    posts, queries = posts.sort("time_us"), random_queries(posts["text"], QUERIES)
    with stream_app.open(event) as source, closing(sqlite3.connect(":memory:")) as database:
        scale = "1m" if source.volume().scale.endswith(("s", "m")) else "1h"
        _fill(database, posts, MINUTE_US if scale == "1m" else 60 * MINUTE_US)

        def ours(query: str) -> int:
            source.posts(match=query, sort="earliest", unfold=True, length=PAGE)
            return sum(source.volume(match=query, scale=scale).volume)

        def theirs(query: str) -> int:
            database.execute(f"SELECT * FROM posts(?) ORDER BY rowid LIMIT {PAGE}", [query]).fetchall()
            counts = database.execute("SELECT rowid >> 32, count(*) FROM posts(?) GROUP BY 1", [query])
            return sum(count for _, count in counts)

        matches = [statistics.mean(map(search, queries)) for search in (ours, theirs)]
        passes = [(_mean_ms(ours, queries), _mean_ms(theirs, queries)) for _ in range(PASSES)]
    return Search(*matches, *map(statistics.median, zip(*passes, strict=True)))


def _fill(database: sqlite3.Connection, posts: pl.DataFrame, step_us: int) -> None:
    """A row's id holds its interval, so neither question needs a join, and the page no sort."""
    database.execute(
        "CREATE VIRTUAL TABLE posts USING fts5(text, id UNINDEXED, author UNINDEXED, time UNINDEXED, "
        """prefix=4, tokenize="unicode61 tokenchars '_'")"""
    )
    rows = enumerate(posts.select("text", "id", "author", "time_us").iter_rows())
    database.executemany(
        "INSERT INTO posts (rowid, text, id, author, time) VALUES (?, ?, ?, ?, ?)",
        ((row[-1] // step_us << 32 | number, *row) for number, row in rows),
    )
    database.execute("INSERT INTO posts (posts) VALUES ('optimize')")


def _mean_ms(search: Callable[[str], int], queries: list[str]) -> float:
    started = time.perf_counter()
    for query in queries:
        search(query)
    return 1000 * (time.perf_counter() - started) / len(queries)
