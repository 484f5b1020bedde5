"""`event.json`: the folder's format and identity, and a sign to open readers that there is a new commit."""

import os
from pathlib import Path

import msgspec

from offline.base.errors import StreamGridError
from offline.base.folders import write_atomically

FORMAT = 2
MANIFEST = "event.json"
MODEL = "model"
STORE = "store"
ROWS = "rows"
"""Format 1's RocksDB."""


class _Version(msgspec.Struct, frozen=True):
    streamgrid_event: int


class Manifest(_Version, frozen=True, kw_only=True, omit_defaults=True):
    model: str
    """The fingerprint of the model under MODEL."""
    event: str = ""
    commit: str = ""
    rows: int = 0
    rejected: int = 0
    """Like `rows`, only in format 1."""


_VERSIONS, _MANIFESTS = msgspec.json.Decoder(_Version), msgspec.json.Decoder(Manifest)
_MOST_BYTES = 1 << 16


def read_manifest(folder: Path) -> Manifest:
    """Every answer calls it, and Python's file objects would slow the quick ones."""
    try:
        file = os.open(f"{folder}/{MANIFEST}", os.O_RDONLY)
        try:
            data = os.read(file, _MOST_BYTES)
        finally:
            os.close(file)
        version = _VERSIONS.decode(data).streamgrid_event
        if not 1 <= version <= FORMAT:
            raise StreamGridError(f"{folder} has event format {version}; upgrade StreamGrid to open it.")
        return _MANIFESTS.decode(data)
    except FileNotFoundError:
        raise StreamGridError(f"{folder} is no event folder; make one with `streamgrid build`.") from None
    except ValueError:
        raise StreamGridError(
            f"{folder / MANIFEST} is damaged or not StreamGrid's; build the event in a new folder."
        ) from None


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_atomically(folder / MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
