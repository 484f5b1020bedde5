"""A `streamgrid worker` as a child process, for the tests, the soak and the benchmark."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Self

STREAMGRID = (sys.executable, "-m", "stream_app")
PATIENCE_S = 180


def wait_for(condition: Callable[[], object], what: str, timeout_s: float = PATIENCE_S) -> None:
    deadline = time.monotonic() + timeout_s
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {timeout_s} s for {what}.")
        time.sleep(0.05)


class LocalWorker:
    """Starts at once. Its log lies beside its folder, and each start of that folder begins it anew."""

    def __init__(
        self, url: str, model: Path | None, folder: Path, *options: str, env: Mapping[str, str] = {}
    ) -> None:
        self.folder = folder
        self._log = folder.with_name(f"{folder.name}.log")
        folder.parent.mkdir(parents=True, exist_ok=True)
        command = [*STREAMGRID, "worker", url, "--data-dir", str(folder), *options]
        command += ["--model", str(model)] if model else []
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env={**os.environ, **env})

    @property
    def log(self) -> str:
        return self._log.read_text()

    @property
    def owns(self) -> bool:
        return self.log.rfind("Owning the event") > self.log.rfind("Another worker owns")

    def ready(self) -> Self:
        wait_for(lambda: "Ready." in self.log or self.process.poll() is not None, "a worker to start")
        if self.process.poll() is not None:
            raise RuntimeError(f"The worker stopped:\n{self.log}")
        return self

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        self.process.send_signal(how)
        return self.process.wait(PATIENCE_S)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop(signal.SIGKILL)
