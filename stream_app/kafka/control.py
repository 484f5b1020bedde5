"""The records of NAME.requests that are no questions."""

import msgspec

from offline.base.errors import StreamGridError
from offline.training.options import TrainOptions
from stream_app.protocol import MAX_REQUEST_BYTES

MAX_CONTROL_BYTES = 50 * MAX_REQUEST_BYTES
"""A retraining may name many stop words."""
RENEWAL_S, LEASE_S = 1, 5
"""How often a client says that it still waits, and for how long that holds."""
CANCELLED = "The request was cancelled."


class Control(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    request_id: str
    retrain: TrainOptions | None = None
    """Train a new model on the event's posts. The reply is the status once it is in use."""
    correct: bool = False
    """The reply is the status once nothing that is published shows a withdrawn post."""
    cancel: bool = False
    """Nobody awaits the request with this id any more."""
    awaited_s: float | None = None
    """It is awaited for so much longer. Then its work ends, unless this is said again."""


def decode_control(data: bytes) -> Control | None:
    try:
        control = msgspec.json.decode(data, type=Control) if len(data) <= MAX_CONTROL_BYTES else None
    except (ValueError, RecursionError, StreamGridError):
        return None
    return control if control and control != Control(control.request_id) else None
