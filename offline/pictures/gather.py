"""Opens the pictures that posts name: files beside the export and, if asked, addresses."""

from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from offline.base.progress import Progress, notices, silent
from offline.pictures.cache import Cache
from offline.pictures.limits import SIDE_BY_SIDE, Unusable
from offline.pictures.opening import open_address, open_file
from offline.pictures.options import PictureOptions
from offline.pictures.picture import Picture
from offline.pictures.throttle import Throttle
from offline.posts.post import Batch

Place = tuple[Path | None, str]
"""A path with the folder where it starts, or an address with None."""


def gather(
    batches: Iterable[Batch], options: PictureOptions, progress: Progress = silent
) -> Iterator[Batch | Picture]:
    """Fill each batch's `digests`, and yield each distinct picture once, before its first batch.

    What cannot be used is counted in a notice at the end.
    """
    gathering = _Gathering(options, progress)
    for batch in batches:
        yield from gathering.take(batch)
    gathering.report()


class _Gathering:
    def __init__(self, options: PictureOptions, progress: Progress) -> None:
        self._options = options
        self._progress = progress
        self._throttle = Throttle()
        self._digests: dict[Place, str] = {}
        self._yielded: set[str] = set()
        self._faults: Counter[str] = Counter()
        self._examples: dict[str, str] = {}
        self._advice: set[str] = set()

    def take(self, batch: Batch) -> Iterator[Batch | Picture]:
        places = self._places(batch)
        if places:
            yield from self._open([place for place in places if place not in self._digests])
            digests = {place[1]: self._digests[place] for place in places}
            found = pl.element().replace_strict(digests, default=None, return_dtype=pl.String)
            batch = replace(batch, posts=batch.posts.with_columns(digests=pl.col("media").list.eval(found)))
        yield batch

    def report(self) -> None:
        if self._faults:
            reasons = (f"{n:,} {why} ({self._examples[why][:80]!r})" for why, n in self._faults.most_common())
            total = self._faults.total()
            notices.warning(
                f"Passed over {total:,} of {len(self._digests):,} pictures: {'; '.join(reasons)}."
            )
        for advice in sorted(self._advice):
            notices.info(advice)

    def _places(self, batch: Batch) -> list[Place]:
        """Return where the batch's pictures are, if the options let them be opened."""
        names = batch.posts["media"].explode().drop_nulls()
        is_address = names.str.contains("(?i)^https?://")
        places: list[Place] = []
        if self._options.download:
            places += [(None, name) for name in names.filter(is_address).unique(maintain_order=True)]
        elif is_address.any():
            self._advice.add("Pictures given by address stay unopened; --download fetches and compares them.")
        if folder := self._options.media_folder or batch.folder:
            places += [(Path(folder), name) for name in names.filter(~is_address).unique(maintain_order=True)]
        elif not is_address.all():
            self._advice.add("Pictures given by path stay unopened; --media-folder says where they are.")
        return places

    def _open(self, places: list[Place]) -> Iterator[Picture]:
        total = len(self._digests) + len(places)
        pool = ThreadPoolExecutor(SIDE_BY_SIDE)
        try:
            for place, found in zip(places, pool.map(partial(self._try, Cache()), places), strict=True):
                self._digests[place] = "" if isinstance(found, str) else found.digest
                self._progress("Opening pictures", len(self._digests), total)
                if isinstance(found, str):
                    self._faults[found] += 1
                    self._examples.setdefault(found, place[1])
                elif found.digest not in self._yielded:
                    self._yielded.add(found.digest)
                    yield found
        except BaseException:
            self._throttle.stopped.set()
            raise
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _try(self, cache: Cache, place: Place) -> Picture | str:
        """Return the picture, or why there is none."""
        folder, name = place
        try:
            if folder is None:
                return open_address(name, cache, self._throttle, allow_private=self._options.allow_private)
            return open_file(folder, name, cache)
        except Unusable as fault:
            return str(fault)
