"""Filling an event folder from exports."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import polars as pl

from offline.base.errors import StreamGridError
from offline.base.folders import check_target, sole_writer, staged
from offline.base.progress import Progress, notices
from offline.model.folder import load_model, save_model
from offline.model.model import Model
from offline.pictures.gather import gather
from offline.pictures.options import PictureOptions
from offline.pictures.picture import Picture
from offline.posts.options import ReadOptions
from offline.posts.post import Batch
from offline.posts.readers import Input, read
from offline.training.options import TrainOptions
from stream_app.engine.assign import assign, picture_row
from stream_app.engine.rows import Row
from stream_app.storage import store

THREADS = 2


def build_event(
    inputs: Sequence[Input],
    folder: Path,
    *,
    model: Model | None,
    reading: ReadOptions,
    training: TrainOptions,
    picturing: PictureOptions,
    progress: Progress,
) -> None:
    """Add the inputs' posts to the event in `folder`, or make it; all of them, or none if this fails."""
    check_target(folder, store.MANIFEST)
    with sole_writer(folder):
        batches: Iterable[Batch] = read(inputs, reading, progress)
        if (folder / store.MANIFEST).exists():
            manifest = store.read_manifest(folder)
            own = load_model(folder / store.MODEL)
            if (model or own).fingerprint != manifest.model:
                raise StreamGridError(
                    f"{folder} was filled with model {manifest.model}, not {(model or own).fingerprint}; "
                    "leave out --model, or build in a new folder."
                )
            if training != TrainOptions():
                notices.info(
                    "%s keeps its model; to train with other options, build in a new folder.", folder
                )
            _fill(folder, manifest, own, gather(batches, picturing, progress), None, progress)
            return
        total = None
        if model is None:
            from offline.training.train import train

            batches = list(batches)
            posts = pl.concat(batch.posts for batch in batches)
            model, total = train(posts, training, progress), len(posts)
        with staged(folder) as stage:
            save_model(model, stage / store.MODEL)
            manifest = store.Manifest(model=model.fingerprint)
            _fill(stage, manifest, model, gather(batches, picturing, progress), total, progress)


def _fill(
    folder: Path,
    before: store.Manifest,
    model: Model,
    items: Iterable[Batch | Picture],
    total: int | None,
    progress: Progress,
) -> None:
    rejected = before.rejected

    def rows() -> Iterator[Row]:
        nonlocal rejected
        done = 0
        for made, rejections in _made_ahead(model, items):
            rejected += rejections
            for row in made:
                yield row
                done += row.count
                progress("Filling the grid", done, total)

    count = store.append_rows(folder, before.rows, rows())
    store.write_manifest(folder, store.Manifest(model=before.model, rows=count, rejected=rejected))


def _made_ahead(model: Model, items: Iterable[Batch | Picture]) -> Iterator[tuple[list[Row], int]]:
    """Yield each item's rows and its number of rejections in order, while threads work on the next few."""

    def work(item: Batch | Picture) -> tuple[list[Row], int]:
        if isinstance(item, Picture):
            return [picture_row(item)], 0
        return list(assign(model, item.posts)), len(item.rejected)

    with ThreadPoolExecutor(THREADS) as threads:
        ahead: deque[Future[tuple[list[Row], int]]] = deque()
        for item in items:
            ahead.append(threads.submit(work, item))
            if len(ahead) > THREADS:
                yield ahead.popleft().result()
        yield from (future.result() for future in ahead)
