"""A request's frame, scale and topic, checked against the event."""

from zoneinfo import ZoneInfo

from offline.base.errors import StreamGridError
from offline.base.times import DAY_US, EARLIEST_US, LATEST_US, parse_time, show_time
from stream_app.protocol import Request


def frame_bounds(request: Request, default: tuple[int, int] | None, zone: ZoneInfo) -> tuple[int, int] | None:
    """Return [start, end) in event time, or None if neither the request nor an empty event has a time.

    A side that is left out is the event's own; if the other lies beyond that, the frame is empty.
    """
    start, end = (None if text is None else _side(text, zone) for text in (request.start, request.end))
    if start is not None and end is not None:
        if start > end:
            raise StreamGridError(
                f"The frame is reversed: from {show_time(start, zone)} is after to {show_time(end, zone)}; "
                "swap them."
            )
        return start, end
    if start is not None:
        return start, max(start, default[1]) if default else start
    if end is not None:
        return min(end, default[0]) if default else end, end
    return default


def _side(text: str, zone: ZoneInfo) -> int:
    """Pull a far-off time in to just outside where posts can be, so that it can be shown in any zone."""
    return min(max(parse_time(text, zone), EARLIEST_US - DAY_US), LATEST_US + DAY_US)
