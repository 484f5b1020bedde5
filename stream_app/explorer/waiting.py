"""Waiting for an event whose worker, replay or `follow` was started at the same time as the explorer."""

import time
from pathlib import Path

from offline.base.progress import notices
from stream_app.api.events import open as open_event

PATIENCE_S = 30


def wait_for(source: str, patience_s: float = PATIENCE_S) -> None:
    """Return when the event is there or patience is at an end. Opening it then tells what is wrong."""
    if not _is_awaited(source):
        return
    notices.info("There is no event %s yet; waiting up to %s s for it.", source, patience_s)
    deadline = time.monotonic() + patience_s
    while time.monotonic() < deadline and _is_awaited(source):
        time.sleep(0.5)


def _is_awaited(source: str) -> bool:
    if source.startswith("kafka:"):
        from stream_app.kafka.cluster import NoEvent

        try:
            open_event(source).close()
        except NoEvent:
            return True
        return False
    path = Path(source)
    if path.is_dir():
        return all(entry.name.startswith(".") for entry in path.iterdir())
    return not (source == "-" or path.exists() or path.suffix or any(sign in source for sign in "*?["))
