"""Removals for a folder that `follow` is writing. They are left as files, which it applies and deletes."""

import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from offline.base.folders import write_atomically
from offline.posts.post import Removal
from stream_app.storage.writer import Writer

INBOX = "inbox"
_LOCK = ".following"


@contextmanager
def attended(folder: Path) -> Iterator[None]:
    """Say that this process, the folder's sole writer, looks into the inbox."""
    (folder / INBOX).mkdir(exist_ok=True)
    with FileLock(folder / INBOX / _LOCK):
        yield


def hand_over(folder: Path, removals: Sequence[Removal]) -> bool:
    """Have the follower apply removals, and return whether one did."""
    if not is_attended(folder):
        return False
    note = folder / INBOX / f"{uuid.uuid4().hex}.json"
    write_atomically(note, msgspec.json.encode(removals))
    while note.exists() and is_attended(folder):
        time.sleep(0.05)
    return not note.exists()


def notes(folder: Path) -> list[Path]:
    return sorted((folder / INBOX).glob("*.json"))


@contextmanager
def applied(folder: Path, writer: Writer) -> Iterator[None]:
    """Give the writer the waiting removals. The block must commit; they are deleted after it."""
    waiting = notes(folder)
    for note in waiting:
        writer.remove(msgspec.json.decode(note.read_bytes(), type=list[Removal]))
    yield
    for note in waiting:
        note.unlink()


def is_attended(folder: Path) -> bool:
    if not (folder / INBOX).is_dir():
        return False
    try:
        with FileLock(folder / INBOX / _LOCK, timeout=0):
            return False
    except Timeout:
        return True
