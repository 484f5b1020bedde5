"""Folders that appear whole or not at all, and never replace something that is not ours."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from offline.base.errors import StreamGridError

_LOCK = ".streamgrid-lock"
_STAGE = ".streamgrid-partial"
_MOVING = ".streamgrid-moving"


def check_target(folder: Path, marker: str) -> None:
    """Refuse a path unless it is free, an empty folder, or a folder that holds the file `marker`."""
    if not folder.exists() or (folder / marker).is_file() or (folder / _MOVING).is_dir():
        return
    if not folder.is_dir() or {path.name for path in folder.iterdir()} - {_LOCK, _STAGE, "lost+found"}:
        kind = Path(marker).stem
        raise StreamGridError(f"{folder} exists and is no StreamGrid {kind}; name a new or empty folder.")


@contextmanager
def sole_writer(folder: Path, *, wait: bool = False) -> Iterator[None]:
    """Hold the right to write `folder`. The system releases it if the process dies.

    The lock lies in the folder, whose parent may be read-only, or beside one that does not exist yet.
    """
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    existed = folder.is_dir()
    lock = FileLock(folder / _LOCK if existed else _beside(folder, _LOCK), timeout=-1 if wait else 0)
    try:
        lock.acquire()
    except Timeout:
        raise StreamGridError(f"Another process is writing {folder}; wait until it ends.") from None
    try:
        with nullcontext() if folder.is_dir() == existed else sole_writer(folder, wait=wait):
            yield
    finally:
        with suppress(OSError):  # filelock notices when the file that it opened is gone
            Path(lock.lock_file).unlink()
        lock.release()


@contextmanager
def staged(folder: Path, marker: str) -> Iterator[Path]:
    """Yield a hidden folder whose content becomes that of `folder`, if the block succeeds.

    `folder` is free or empty, and the caller is its sole writer, so whatever is found here was left by a
    writer that was killed. An empty folder is kept, since it may be a mount point; its `marker` comes last.
    """
    folder = folder.resolve()
    existed, moving = folder.is_dir(), folder / _MOVING
    stage = folder / _STAGE if existed else _beside(folder, _STAGE)
    shutil.rmtree(stage, ignore_errors=True)
    stage.mkdir()
    try:
        yield stage
        if existed:
            moving.mkdir(exist_ok=True)
            for path in sorted(stage.iterdir(), key=lambda path: path.name == marker):
                shutil.rmtree(folder / path.name, ignore_errors=True)
                path.replace(folder / path.name)
            moving.rmdir()
        else:
            stage.replace(folder)
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def _beside(folder: Path, ending: str) -> Path:
    return folder.with_name(f".{folder.name}{ending}")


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
