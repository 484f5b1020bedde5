"""A model as one string of bytes, as an event stores it and Kafka carries it."""

import msgspec
import numpy as np

from offline.base.arrays import pack_arrays, unpack_arrays
from offline.model.model import Model, Provenance, Settings, arrays_of, model_of

_Head = tuple[Settings, list[str], Provenance | None]


def pack_model(model: Model) -> bytes:
    head = msgspec.msgpack.encode((model.settings, model.terms, model.provenance))
    return pack_arrays(arrays_of(model) | {"head": np.frombuffer(head, np.uint8)})


def unpack_model(packed: bytes) -> Model:
    arrays = unpack_arrays(packed)
    settings, terms, provenance = msgspec.msgpack.decode(arrays.pop("head").data, type=_Head)
    # Kernels are compiled anew for arrays that are read-only.
    return model_of(settings, terms, {name: array.copy() for name, array in arrays.items()}, provenance)
