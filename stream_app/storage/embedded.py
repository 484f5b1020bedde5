"""The embedded driver: the engine on an event folder, with no broker."""

import threading
from collections.abc import Callable
from pathlib import Path

from offline.base.errors import StreamGridError
from offline.model.folder import load_model
from stream_app.engine.engine import Engine
from stream_app.protocol import Reply, Request
from stream_app.storage import store


class EmbeddedDriver:
    """Each answer takes in the builds that have finished since the last one."""

    def __init__(self, folder: Path, *, on_close: Callable[[], None] = lambda: None) -> None:
        manifest = store.read_manifest(folder)
        self._folder = folder
        self._on_close = on_close
        self._engine = Engine(load_model(folder / store.MODEL), lambda key: self._rows.bodies(key))
        self.model = self._engine.model
        self._absorbed = store.Manifest(model=self.model.fingerprint)
        self._rows = store.RowReader(folder)
        self._turn = threading.Lock()
        self._absorb(manifest)

    def answer(self, request: Request) -> Reply:
        with self._turn:
            manifest = store.read_manifest(self._folder)
            if manifest != self._absorbed:
                stale, self._rows = self._rows, store.RowReader(self._folder)
                stale.close()
                self._absorb(manifest)
            return self._engine.answer(request)

    def close(self) -> None:
        self._rows.close()
        self._on_close()

    def _absorb(self, manifest: store.Manifest) -> None:
        if manifest.model != self._absorbed.model or manifest.rows < self._absorbed.rows:
            raise StreamGridError(
                f"{self._folder} was filled with model {manifest.model}, not {self._absorbed.model}; "
                "open it again, or build it anew."
            )
        for key, columns in list(self._rows.columns(self._absorbed.rows, manifest.rows)):
            self._engine.absorb(key, columns)
        self._engine.reject(manifest.rejected - self._absorbed.rejected)
        self._absorbed = manifest
