"""The topics on which the owner publishes posts for anyone to read, and their records' headers."""

from typing import Any

from stream_app.kafka.address import Role
from stream_app.protocol import Alert, BurstNotice, Summary

KINDS: dict[Role, Any] = {"alerts": Alert, "bursts": BurstNotice, "summaries": Summary}
COMPACTION_S = 60
"""How long a corrected alert or burst may wait until the broker is due to erase it."""

MEMORY = "streamgrid-memory"
"""On an alert: the watcher's memory, from which a new owner goes on."""
RAISED = "streamgrid-raised"
"""On an alert: what it takes to tell it with another post."""
CORRECTS = "streamgrid-corrects"
"""On a correction: the offset at which the message first stood."""
AGAIN = "streamgrid-again"
"""On a correction that only repeats the one before."""


def header(record: Any, name: str) -> bytes | None:
    found: bytes | None = dict(record.headers).get(name)
    return found


def origin_of(record: Any) -> int:
    named = header(record, CORRECTS) or b""
    return int(named if named.isdigit() and len(named) < 20 else record.offset)
