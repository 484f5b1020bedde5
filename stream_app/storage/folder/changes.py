"""Removing, purging and retraining in an event folder. Each is committed whole, or not at all."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from offline.base.folders import sole_writer
from offline.base.progress import Progress
from offline.pictures.cache import forget_pictures
from offline.posts.post import Removal
from offline.training.options import TrainOptions
from stream_app.storage import purging
from stream_app.storage.folder import inbox
from stream_app.storage.folder.manifest import read_manifest
from stream_app.storage.folder.writing import FolderWriter, folder_writer
from stream_app.storage.training import train_on


def remove(folder: Path, removals: Sequence[Removal], progress: Progress) -> None:
    if not inbox.hand_over(folder, removals):
        with _changed(folder, progress) as writer:
            writer.remove(removals)


def retrain(folder: Path, options: TrainOptions, progress: Progress) -> None:
    with _changed(folder, progress) as writer:
        is_live = writer.event().generation.trained_at is not None
        model = train_on(writer.catalog, writer.draft.values, options, progress)
        writer.begin(model, trained_at=writer.count if is_live else None, learnt_here=True)


def purge(folder: Path, progress: Progress) -> None:
    with _changed(folder, progress) as writer:
        forget_pictures(purging.purge(writer))


@contextmanager
def _changed(folder: Path, progress: Progress) -> Iterator[FolderWriter]:
    read_manifest(folder)
    with sole_writer(folder), folder_writer(folder, progress) as writer, inbox.applied(folder, writer):
        yield writer
        writer.settle(progress=progress)
        writer.commit()
