"""The model folder: a manifest and the arrays that it names."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from zipfile import BadZipFile

import msgspec
import numpy as np

from offline.base.errors import StreamGridError
from offline.base.folders import check_target, sole_writer, staged, write_atomically
from offline.model.model import Model, Provenance, Settings, arrays_of, model_of
from offline.text.lexicon import TEXT_RULES

FORMAT = 1

_KIND = "streamgrid model"
_MANIFEST = "model.json"


class _Header(msgspec.Struct):
    kind: str
    format: int


class _Manifest(_Header):
    fingerprint: str
    settings: Settings
    terms: list[str]
    provenance: Provenance | None = None


def _header(manifest: bytes) -> _Header | None:
    """None unless these bytes are a StreamGrid model's."""
    try:
        header = msgspec.json.decode(manifest, type=_Header)
    except (ValueError, RecursionError, msgspec.DecodeError):
        return None
    return header if header.kind == _KIND else None


def write_model(model: Model, folder: Path) -> None:
    """The manifest comes last and names the arrays, so the old model stands until the new one is whole."""
    arrays = folder / f"arrays-{model.fingerprint}.npz"
    packed = io.BytesIO()
    np.savez(packed, allow_pickle=False, **arrays_of(model))
    write_atomically(arrays, packed.getvalue())
    manifest = _Manifest(_KIND, FORMAT, model.fingerprint, model.settings, model.terms, model.provenance)
    write_atomically(folder / _MANIFEST, msgspec.json.format(msgspec.json.encode(manifest), indent=1))
    name = f"arrays-{'[0-9a-f]' * 16}.npz"
    for stale in {*folder.glob(name), *folder.glob(f".{name}.partial")} - {arrays}:
        stale.unlink()


@contextmanager
def model_writer(folder: str | PathLike[str]) -> Iterator[Callable[[Model], None]]:
    """Claim a folder that is new, empty or a model's, and yield the function that saves a model there."""
    target = Path(folder)

    def check() -> None:
        check_target(target, _MANIFEST)
        if target.resolve().name == "model" and target.resolve().with_name("event.json").exists():
            raise StreamGridError(f"{target} belongs to an event, which needs it; name another folder.")
        if (target / _MANIFEST).exists() and not _header((target / _MANIFEST).read_bytes()):
            raise StreamGridError(
                f"{target} holds a {_MANIFEST} that is not ours; name a new or empty folder."
            )

    def save(model: Model) -> None:
        check()
        if (target / _MANIFEST).exists():
            write_model(model, target)
        else:
            with staged(target, _MANIFEST) as stage:
                write_model(model, stage)

    check()
    with sole_writer(target):
        yield save


def save_model(model: Model, folder: str | PathLike[str]) -> None:
    with model_writer(folder) as save:
        save(model)


def load_model(folder: str | PathLike[str]) -> Model:
    folder = Path(folder)
    if not (folder / _MANIFEST).is_file():
        raise StreamGridError(f"{folder} is no StreamGrid model; make one with `streamgrid train`.")
    while True:
        manifest = (folder / _MANIFEST).read_bytes()
        if model := _read(folder, manifest):
            return model
        if manifest == (folder / _MANIFEST).read_bytes():  # else it was retrained while we read
            raise StreamGridError(
                f"{folder} is damaged or no StreamGrid model; restore it, or train into a new folder."
            )


def _read(folder: Path, data: bytes) -> Model | None:
    """None if the folder does not hold, whole, the model that this manifest describes."""
    header = _header(data)
    if header is None:
        return None
    if header.format != FORMAT:
        raise StreamGridError(
            f"The model {folder} has format {header.format} and this release reads format {FORMAT}; "
            "upgrade StreamGrid or train again."
        )
    try:
        manifest = msgspec.json.decode(data, type=_Manifest)
        with np.load(io.BytesIO((folder / f"arrays-{manifest.fingerprint}.npz").read_bytes())) as arrays:
            model = model_of(manifest.settings, manifest.terms, arrays, manifest.provenance)
    except (FileNotFoundError, EOFError, KeyError, ValueError, BadZipFile, msgspec.DecodeError):
        return None
    if model.settings.text_rules != TEXT_RULES:
        raise StreamGridError(f"The model {folder} splits text by newer rules; upgrade StreamGrid.")
    return model if model.fingerprint == manifest.fingerprint else None
