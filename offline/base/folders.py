"""Folders that appear whole or not at all, and never replace something that is not ours."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from offline.base.errors import StreamGridError


def check_target(folder: Path, marker: str) -> None:
    """Refuse a path unless it is free, an empty folder, or a folder that holds the file `marker`."""
    if folder.exists() and not (folder / marker).is_file() and (not folder.is_dir() or any(folder.iterdir())):
        kind = Path(marker).stem
        raise StreamGridError(f"{folder} exists and is no StreamGrid {kind}; name a new or empty folder.")


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Hold the right to write `folder`. The system releases it if the process dies."""
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder.with_name(f".{folder.name}.lock"), timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise StreamGridError(f"Another process is writing {folder}; wait until it ends.") from None
    try:
        yield
    finally:
        with suppress(OSError):  # filelock notices when the file that it opened is gone
            Path(lock.lock_file).unlink()
        lock.release()


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yield a hidden sibling that becomes `folder`, which is free or empty, if the block succeeds.

    The caller is the sole writer, so a sibling found here was left by a writer that was killed.
    """
    folder = folder.resolve()
    stage = folder.with_name(f".{folder.name}.streamgrid-partial")
    shutil.rmtree(stage, ignore_errors=True)
    stage.mkdir()
    try:
        yield stage
        stage.replace(folder)
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def write_atomically(path: Path, data: bytes) -> None:
    """Replace a file, so that a crash or a full disk leaves either the old content or the new."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
