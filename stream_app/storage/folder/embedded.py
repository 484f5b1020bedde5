"""The embedded driver: the engine on an event folder, with no broker."""

import os
import tempfile
import threading
import weakref
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from offline.base.errors import StreamGridError
from offline.base.folders import sole_writer
from offline.base.progress import Progress, silent
from offline.model.model import Model
from offline.training.options import TrainOptions
from stream_app.engine.engine import answer
from stream_app.engine.event import Event
from stream_app.engine.grid.stored_cells import DERIVATION
from stream_app.protocol import Reply, Request
from stream_app.storage.catalog import CATALOG_KEY, decode_catalog
from stream_app.storage.folder.manifest import FORMAT, STORE, Manifest, read_manifest
from stream_app.storage.reader import StoredEvent
from stream_app.storage.store import Store, StoreError
from stream_app.storage.values import Cache, Values

if TYPE_CHECKING:
    from offline.posts.post import Removal
    from stream_app.storage.folder.alerts import FolderAlerts


class EmbeddedDriver:
    """Each answer is from the latest commit, also if the folder was built anew. Answers run side by side."""

    def __init__(
        self, folder: Path, *, on_close: Callable[[], None] = lambda: None, progress: Progress = silent
    ) -> None:
        self._folder = folder
        self._cleanup = ExitStack()
        self._cleanup.callback(on_close)
        self._turn = threading.Lock()
        self._manifest: Manifest | None = None
        self._event: Event | None = None
        self._cache = Cache()
        self._close_store: Callable[[], object] = lambda: None
        self.event(progress)

    def answer(self, request: Request, check: Callable[[], None] = lambda: None) -> Reply:
        event = self.event()
        if request.kind == "alerts":
            assert isinstance(event.stored, StoredEvent)
            return self._alerts.answer(event, event.stored.catalog, request, check)
        return answer(event, request, check)

    @cached_property
    def _alerts(self) -> "FolderAlerts":
        from stream_app.storage.folder.alerts import FolderAlerts

        return FolderAlerts(self._folder)

    @property
    def model(self) -> Model:
        return self.event().model

    def remove(self, removals: "Sequence[Removal]", progress: Progress) -> None:
        from stream_app.storage.folder.changes import remove

        remove(self._folder, removals, progress)

    def retrain(self, options: TrainOptions, progress: Progress) -> None:
        from stream_app.storage.folder.changes import retrain

        retrain(self._folder, options, progress)

    def purge(self, worker_folders: Sequence[Path], progress: Progress) -> None:
        from stream_app.storage.folder.changes import purge

        if worker_folders:
            raise StreamGridError("Only an event on Kafka has workers' folders; leave them out.")
        purge(self._folder, progress)

    def event(self, progress: Progress = silent) -> Event:
        with self._turn:
            manifest = read_manifest(self._folder)
            if self._event is None or manifest != self._manifest:
                self._event, self._manifest = self._open(manifest, progress), manifest
            return self._event

    def close(self) -> None:
        self._close_store()
        self._cleanup.close()

    def _open(self, manifest: Manifest, progress: Progress) -> Event:
        folder = self._folder if manifest.streamgrid_event == FORMAT else self._upgraded(progress)
        store = Store(folder / STORE, read_only=True)
        catalog = decode_catalog(packed) if (packed := store.get(CATALOG_KEY)) else None
        if catalog is None or catalog.generation is None:
            store.close()
            raise StoreError(f"{folder} has lost its posts; build it again in a new folder.")
        if catalog.generation.derivation != DERIVATION:
            catalog.generation.derived = {}  # made on the spot, until a writer stores it again
        earlier = self._event and self._event.stored
        if not (isinstance(earlier, StoredEvent) and _continues(earlier, catalog.event, catalog.next_serial)):
            self._cache = Cache()
        stored = StoredEvent(catalog, catalog.generation, Values(store.get, self._cache))
        self._close_store = weakref.finalize(stored, store.close)  # once the last answer from it has ended
        return Event(stored, self._event)

    def _upgraded(self, progress: Progress) -> Path:
        """Migrate the folder in place or, if it is read-only, into a temporary one."""
        from stream_app.storage.folder.writing import folder_writer, migrate

        if os.access(self._folder, os.W_OK):
            with sole_writer(self._folder, wait=True), folder_writer(self._folder, progress):
                return self._folder
        scratch = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="streamgrid-")))
        migrate(self._folder, scratch, progress)
        return scratch


def _continues(earlier: StoredEvent, event: str, next_serial: int) -> bool:
    """Tell whether serial numbers still mean what they did."""
    return earlier.catalog.event == event and earlier.catalog.next_serial <= next_serial
