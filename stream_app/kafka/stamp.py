"""What ties an event's topics, its model and a worker's folder together.

The stamp is the first record of NAME.assigned, and each worker keeps a copy in its folder.
"""

import shutil
import uuid
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import msgspec

from offline.base.errors import StreamGridError
from offline.base.folders import write_atomically
from offline.model.model import Model
from offline.model.packing import pack_model
from offline.training.blank import blank_model
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.models import Edition, Models, edition_records, read_models

FORMAT = 2
STAMP_KEY = b"stamp"
STAMP_FILE = "worker.json"
STORE = "store"
_FORMAT_1_STORE = "v1"


class _Versioned(msgspec.Struct, frozen=True):
    format: int


class Stamp(_Versioned, frozen=True):
    event: str
    """Random, so an event that was deleted and made again under its old name is another event."""
    model: str
    """The fingerprint of its first model."""
    purges: int = 0


class Origin(NamedTuple):
    stamp: Stamp
    offset: int


def read_origin(cluster: Cluster) -> Origin | None:
    """Return None if NAME.assigned has never had a record."""
    if not any(cluster.end_offsets("assigned").values()):
        return None
    with closing(cluster.records("assigned")) as records:
        first = next(records, None)
    if first is None or first.key != STAMP_KEY:
        raise StreamGridError(
            f"{cluster.address.topic('assigned')} does not start with an event's stamp, so Kafka has deleted "
            "some of it; replay the posts under a new name."
        )
    return Origin(
        _decode(first.value, str(cluster.address), "replay the posts under a new name"), first.offset
    )


def claim_event(cluster: Cluster, model: Model | None) -> tuple[Origin, Models]:
    """Give a new event this model, or else a blank one to grow from. Refuse an event of another model."""
    first = model or blank_model()
    if not (origin := read_origin(cluster)):
        # Workers that start together may each write one. All of them then obey the first.
        stamp = Stamp(FORMAT, uuid.uuid4().hex, first.fingerprint)
        cluster.send("assigned", [msgspec.json.encode(stamp)], STAMP_KEY)
        origin = read_origin(cluster)
    assert origin
    models = read_models(cluster)
    if models.latest is None and origin.stamp.model == first.fingerprint:
        edition = Edition(number=0, packed=pack_model(first), trained_at=None if model else 0)
        cluster.send("models", edition_records(edition))
        models = read_models(cluster)
    known = [*models.latest.earlier, models.latest.model.fingerprint] if models.latest else []
    if not known or (model and model.fingerprint not in known):
        raise StreamGridError(
            f"{cluster.address} was filled with model {origin.stamp.model}, "
            + (f"not {model.fingerprint}" if model else "which Kafka does not hold yet")
            + f"; start the worker with that --model{' or with none' if known else ''}, "
            "or replay the posts under a new name."
        )
    return origin, models


def claim_folder(folder: Path, stamp: Stamp) -> None:
    """Stamp a new folder, and refuse another event's. One from before a purge or of format 1 is emptied."""
    own = msgspec.structs.replace(stamp, format=FORMAT)
    if (found := folder_stamp(folder)) and found.event != stamp.event:
        raise StreamGridError(f"{folder} holds another event, or a deleted one of this name; {_REBUILD}.")
    if found != own:
        empty_folder(folder)
        write_atomically(folder / STAMP_FILE, msgspec.json.encode(own))


def folder_stamp(folder: Path) -> Stamp | None:
    path = folder / STAMP_FILE
    return _decode(path.read_bytes(), str(folder), _REBUILD) if path.exists() else None


def empty_folder(folder: Path) -> None:
    """Delete a worker's copy of the event."""
    for path in (folder / STORE, folder / _FORMAT_1_STORE):
        if path.exists():
            shutil.rmtree(path)


_REBUILD = "delete that folder or name another, and the worker rebuilds it from Kafka"


def _decode(data: bytes, place: str, advice: str) -> Stamp:
    try:
        found = msgspec.json.decode(data, type=_Versioned).format
        if not 1 <= found <= FORMAT:
            raise StreamGridError(
                f"{place} holds state of format {found}, and this release reads up to format {FORMAT}; "
                f"upgrade StreamGrid, or {advice}."
            )
        return msgspec.json.decode(data, type=Stamp)
    except (ValueError, TypeError):
        raise StreamGridError(f"The stamp of {place} is damaged; {advice}.") from None
