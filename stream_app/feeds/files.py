"""Exports and pipes as a feed, in their own order.

An input is known by its first record. When it comes again, as after a kill, as many records as were read
before are marked `again`. They are still offered, so an input that has changed loses nothing.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np
import polars as pl
from xxhash import xxh3_64_hexdigest

from offline.base.progress import Progress, notices, silent
from offline.base.span import core_span
from offline.base.times import MINUTE_US, SECOND_US
from offline.pictures.gather import gather
from offline.pictures.options import PictureOptions
from offline.pictures.picture import Picture
from offline.posts.options import ReadOptions
from offline.posts.post import Batch
from offline.posts.readers import Input, read
from stream_app.engine.alerts.watcher import CLOCK_POSTS
from stream_app.engine.search import Query, matches_text
from stream_app.feeds.feed import TICK_S, Delivery, Outlet

MOST_INPUTS = 1000
"""So many inputs' places are remembered."""

_Places = dict[str, tuple[int, int]]
"""The posts and the rejected records that were read of each input."""


@dataclass(slots=True)
class Files:
    inputs: Sequence[Input]
    reading: ReadOptions
    picturing: PictureOptions
    query: Query | None = None
    speed: float | None = None
    """Event seconds a second."""
    progress: Progress = silent
    name: str = "files"
    is_live: bool = False

    def __post_init__(self) -> None:
        paths = [given for given in self.inputs if isinstance(given, str | Path)]
        self.is_live = bool(self.speed) or any(path == "-" or Path(path).is_fifo() for path in paths)

    def run(self, outlet: Outlet) -> None:
        places = msgspec.msgpack.decode(outlet.position, type=_Places) if outlet.position else {}
        pace, pictures = _Pace(self.speed, outlet), []
        name, posts, rejected = "", 0, 0
        for item in gather(self._batches(), self.picturing, self.progress):
            if isinstance(item, Picture):
                pictures.append(item)
                continue
            name = name or _name_of(item)
            had_posts, had_rejected = places.pop(name, (0, 0))
            rest = replace(item, rejected=item.rejected[max(0, had_rejected - rejected) :])
            rejected += len(item.rejected)
            old = min(max(0, had_posts - posts), len(item.posts))
            for low, high in pace.stretches(item.posts["time_us"], old):
                places[name] = max(had_posts, posts + high), max(had_rejected, rejected)
                position = msgspec.msgpack.encode(dict(list(places.items())[-MOST_INPUTS:]))
                batch = replace(rest, posts=item.posts[low:high])
                outlet.give(Delivery(batch, position, pictures, again=low < old))
                rest, pictures = Batch(item.posts), []
            posts += len(item.posts)

    def _batches(self) -> Iterator[Batch]:
        told = False
        for batch in read(self.inputs, self.reading, self.progress):
            if not told and _is_disordered(batch.posts["time_us"].diff()):
                notices.warning("The posts are not in time order; sort them, oldest first, to get alerts.")
                told = True
            if self.query:
                wanted = pl.Series(
                    [matches_text(self.query, text) for text in batch.posts["text"]], dtype=pl.Boolean
                )
                batch = replace(batch, posts=batch.posts.filter(wanted))
            if len(batch.posts) or batch.rejected or batch.removals:
                yield batch


def _is_disordered(steps_us: pl.Series) -> bool:
    """Tell by the steps from post to post whether they are shuffled, or the newest first."""
    shuffled = (steps_us < -MINUTE_US).sum() > len(steps_us) / 4 + 10
    return shuffled or (steps_us < 0).sum() > 2 * (steps_us > 0).sum() + 10


def _name_of(batch: Batch) -> str:
    """Name an input by its first post, or else by its first removal or fault."""
    first = batch.posts[:1].select("id", "time_us", "text").rows() or batch.removals[:1] or batch.rejected[:1]
    return xxh3_64_hexdigest(repr(first).encode())


class _Pace:
    """Holds posts back until their time has come. A wrong clock neither waits nor makes others wait."""

    def __init__(self, speed: float | None, outlet: Outlet) -> None:
        self._speed, self._stopped = speed, outlet.stopped
        self._origin: tuple[float, int] | None = None

    def stretches(self, times_us: pl.Series, old: int) -> Iterator[tuple[int, int]]:
        """Yield at least one range of rows, each when it is due. The first `old` rows are due at once."""
        if old or not len(times_us):
            yield 0, old
        if old == len(times_us):
            return
        if not self._speed:
            yield old, len(times_us)
            return
        clock = times_us[old:].rolling_median(CLOCK_POSTS, min_samples=1, center=True).cum_max()
        start_us, end_us = core_span(np.sort(times_us[old:].to_numpy()))
        clock_us = clock.to_numpy().astype(np.int64).clip(start_us, end_us)
        started, first_us = self._origin = self._origin or (time.monotonic(), int(clock_us[0]))
        sent = 0
        while sent < len(clock_us) and not self._stopped.is_set():
            now_us = first_us + (time.monotonic() - started) * self._speed * SECOND_US
            if (due := int(clock_us.searchsorted(now_us, "right"))) > sent:
                yield old + sent, old + due
                sent = due
            if sent < len(clock_us):
                self._stopped.wait(TICK_S)
