"""Filling an event folder from exports."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

from offline.base.errors import StreamGridError
from offline.base.folders import check_target, sole_writer, staged
from offline.base.progress import Progress, notices
from offline.model.model import Model
from offline.pictures.gather import gather
from offline.pictures.options import PictureOptions
from offline.pictures.picture import Picture
from offline.posts.options import ReadOptions
from offline.posts.post import Batch
from offline.posts.readers import Input, read
from offline.training.options import TrainOptions
from stream_app.storage.folder.manifest import MANIFEST
from stream_app.storage.folder.writing import folder_writer
from stream_app.storage.record.runs import Run
from stream_app.storage.training import train_on
from stream_app.storage.writer import THREADS, Writer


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
    check_target(folder, MANIFEST)
    with sole_writer(folder):
        place = nullcontext(folder) if (folder / MANIFEST).exists() else staged(folder, MANIFEST)
        with place as target, folder_writer(target, progress) as writer:
            if own := writer.catalog.generation:
                if model and model.fingerprint not in own.fingerprints:
                    raise StreamGridError(
                        f"{folder} was filled with model {own.fingerprints[-1]}, not {model.fingerprint}; "
                        "leave out --model, or build in a new folder."
                    )
                if training != TrainOptions():
                    notices.info(
                        "%s keeps its model; `streamgrid retrain` trains with other options.", folder
                    )
            elif model:
                writer.begin(model)
                writer.settle()
            fill(writer, gather(read(inputs, reading, progress), picturing, progress))
            if writer.model is None:
                writer.settle()
                writer.begin(
                    train_on(writer.catalog, writer.draft.values, training, progress), learnt_here=True
                )
            writer.settle(progress=progress)
            writer.commit()


def fill(writer: Writer, items: Iterable[Batch | Picture]) -> None:
    for item, run in _made_ahead(writer.model, items):
        if isinstance(item, Picture):
            writer.keep(item)
        elif run is not None:
            writer.remove(item.removals)
            writer.absorb(run)
            writer.reject(len(item.rejected))


def _made_ahead(
    model: Model | None, items: Iterable[Batch | Picture]
) -> Iterator[tuple[Batch | Picture, Run | None]]:
    """Yield each item, and a batch's run, in order, while threads work on the next few."""

    def work(item: Batch | Picture) -> tuple[Batch | Picture, Run | None]:
        return item, None if isinstance(item, Picture) else Run.of(item.posts, model)

    with ThreadPoolExecutor(THREADS) as threads:
        ahead: deque[Future[tuple[Batch | Picture, Run | None]]] = deque()
        for item in items:
            ahead.append(threads.submit(work, item))
            if len(ahead) > THREADS:
                yield ahead.popleft().result()
        yield from (future.result() for future in ahead)
