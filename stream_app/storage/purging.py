"""Taking what is left of removed and replaced posts off the disk.

Their bodies left the record when they ceased to stand. What remains are RocksDB's old files, their
pictures, and the spellings of words that the model learnt from them alone.
"""

from dataclasses import replace

import msgspec
import numpy as np

from offline.model.packing import pack_model
from offline.pictures.picture import Picture
from stream_app.engine.event import Event
from stream_app.storage.catalog import PICTURE_PREFIX, stored_picture_key
from stream_app.storage.writer import Writer


def purge(writer: Writer) -> list[str]:
    """Commit the event without them, and return the digests of the pictures that went. No answer changes."""
    writer.settle()
    _blank_terms(writer)
    writer.commit()
    store = writer.draft.store
    shown = set(map(stored_picture_key, Event(writer.event()).totals.pictures.tolist()))
    unused = [key for key in store.keys(PICTURE_PREFIX) if key not in shown]
    digests = [msgspec.msgpack.decode(store.get(key) or b"", type=Picture).digest for key in unused]
    store.write({}, unused)
    store.compact()
    return digests


def _blank_terms(writer: Writer) -> None:
    """Terms keep their numbers and the hashes that find them, so nothing has to be derived again."""
    stored = writer.event()
    generation, terms = stored.generation, list(stored.model.terms)
    gone = ~Event(stored).totals.terms
    if generation.withdrawn:
        gone &= np.frombuffer(writer.draft.values.packed(generation.withdrawn), np.uint8)[: len(gone)]
    for term in np.flatnonzero(np.unpackbits(gone.view(np.uint8), count=len(terms), bitorder="little")):
        terms[term] = ""
    if terms != stored.model.terms:
        model = replace(stored.model, terms=terms)
        generation.model = writer.draft.put(pack_model(model))
        generation.fingerprints.append(model.fingerprint)
