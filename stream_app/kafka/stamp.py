"""What ties an event's topics and a worker's folder to one format version and one model.

The stamp is the first record of NAME.assigned, and each worker keeps a copy in its folder.
"""

import time
import uuid
from contextlib import closing
from pathlib import Path

import msgspec

from offline.base.errors import StreamGridError
from offline.base.folders import write_atomically
from stream_app.kafka.cluster import Cluster

FORMAT = 1
STAMP_KEY = b"stamp"
STAMP_FILE = "worker.json"


class _Versioned(msgspec.Struct, frozen=True):
    format: int


class Stamp(_Versioned, frozen=True):
    event: str
    """Random, so an event that was deleted and made again under its old name is another event."""
    model: str


def claim_event(cluster: Cluster, model: str) -> Stamp:
    """Stamp a new event with this model's fingerprint; refuse an event of another model or format."""
    address, topic = cluster.address, cluster.address.topic("assigned")
    with cluster.explained(), closing(cluster.reader("assigned", from_start=True)) as reader:
        if not any(reader.end_offsets(list(reader.assignment())).values()):
            # Workers that start together may each write one. All of them then obey the first.
            with closing(cluster.producer()) as producer:
                fresh = msgspec.json.encode(Stamp(FORMAT, uuid.uuid4().hex, model))
                producer.send(topic, fresh, key=STAMP_KEY).get(timeout=30)
        deadline = time.monotonic() + 30
        while not (fetched := reader.poll(timeout_ms=500, max_records=1)) and time.monotonic() < deadline:
            pass
    first = next((records[0] for records in fetched.values()), None)
    if first is None or first.key != STAMP_KEY:
        raise StreamGridError(f"{topic} does not start with an event's stamp; replay under a new name.")
    stamp = _decode(first.value, str(address), "replay the posts under a new name")
    if stamp.model != model:
        raise StreamGridError(
            f"{address} was filled with model {stamp.model}, not {model}; start the worker with that "
            "model, or replay the posts under a new name."
        )
    return stamp


def claim_folder(folder: Path, stamp: Stamp) -> None:
    """Stamp a new folder; refuse one of another event or format."""
    path = folder / STAMP_FILE
    advice = "delete that folder or name another, and the worker rebuilds it from Kafka"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(path, msgspec.json.encode(stamp))
    elif _decode(path.read_bytes(), str(folder), advice) != stamp:
        raise StreamGridError(f"{folder} holds another event, or a deleted one of this name; {advice}.")


def _decode(data: bytes, place: str, advice: str) -> Stamp:
    try:
        found = msgspec.json.decode(data, type=_Versioned).format
        if found != FORMAT:
            raise StreamGridError(
                f"{place} holds state of format {found}, and this release reads format {FORMAT}; "
                f"upgrade StreamGrid, or {advice}."
            )
        return msgspec.json.decode(data, type=Stamp)
    except (ValueError, TypeError):
        raise StreamGridError(f"The stamp of {place} is damaged; {advice}.") from None
