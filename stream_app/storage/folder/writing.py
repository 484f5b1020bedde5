"""Opening an event folder to change it. One of format 1 is migrated first."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import polars as pl

from offline.base.errors import StreamGridError
from offline.base.progress import Progress, notices, silent
from offline.model.folder import load_model, write_model
from offline.pictures.picture import Picture
from stream_app.storage.folder.manifest import (
    FORMAT,
    MANIFEST,
    MODEL,
    ROWS,
    STORE,
    Manifest,
    read_manifest,
    write_manifest,
)
from stream_app.storage.format_1 import read_row
from stream_app.storage.record.runs import Run
from stream_app.storage.store import Store, StoreError
from stream_app.storage.writer import Writer

_ROWS_A_RUN = 64


class FolderWriter(Writer):
    """A commit is on the disk when it returns. The event must have a model by then."""

    def __init__(self, folder: Path, store: Store, copied: str | None) -> None:
        super().__init__(store)
        self.folder = folder
        self._copied = copied
        """The fingerprint of the model's copy for other programs."""

    def commit(self) -> None:
        super().commit()
        self.draft.store.flush()
        model = self.event().model
        if model.fingerprint != self._copied:
            (self.folder / MODEL).mkdir(exist_ok=True)
            write_model(model, self.folder / MODEL)
            self._copied = model.fingerprint
        write_manifest(
            self.folder,
            Manifest(FORMAT, model=model.fingerprint, event=self.catalog.event, commit=uuid.uuid4().hex),
        )


@contextmanager
def folder_writer(folder: Path, progress: Progress = silent) -> Iterator[FolderWriter]:
    """Yield the writer of an event, or of a new one in an empty folder. The caller holds `sole_writer`."""
    manifest = read_manifest(folder) if (folder / MANIFEST).exists() else None
    if manifest and manifest.streamgrid_event == 1:
        notices.info(f"Bringing {folder} to format {FORMAT}.")
        migrate(folder, folder, progress)
    shutil.rmtree(folder / ROWS, ignore_errors=True)
    with closing(Store(folder / STORE, create=manifest is None)) as store:
        yield FolderWriter(folder, store, manifest.model if manifest else None)


def migrate(folder: Path, target: Path, progress: Progress = silent) -> None:
    """Take a format 1 folder's rows into a new store. It stays of format 1 until the manifest is replaced."""
    manifest, model = read_manifest(folder), load_model(folder / MODEL)
    if model.fingerprint != manifest.model:
        raise StreamGridError(
            f"{folder} was filled with model {manifest.model}, not {model.fingerprint}; put that model back."
        )
    shutil.rmtree(target / STORE, ignore_errors=True)
    with (
        closing(Store(folder / ROWS, read_only=True)) as rows,
        closing(Store(target / STORE, create=True)) as new,
    ):
        writer = FolderWriter(target, new, model.fingerprint)
        writer.begin(model, learnt_here=True)
        writer.settle()
        for low in range(0, manifest.rows, _ROWS_A_RUN):
            found = [_row(rows, row) for row in range(low, min(low + _ROWS_A_RUN, manifest.rows))]
            for picture in (item for item in found if isinstance(item, Picture)):
                writer.keep(picture)
            if posts := [item for item in found if not isinstance(item, Picture)]:
                writer.absorb(Run.of(pl.concat(posts), model))
            progress("Migrating", low + len(found), manifest.rows)
        writer.reject(manifest.rejected)
        writer.settle(progress=progress)
        writer.commit()


def _row(rows: Store, row: int) -> pl.DataFrame | Picture:
    columns, bodies = (rows.get(part + row.to_bytes(8, "big")) for part in (b"c", b"b"))
    if columns is None or bodies is None:
        raise StoreError(f"{rows.path.parent} has lost some of its posts; build it again in a new folder.")
    return read_row(columns, bodies)
