"""A request's frame, scale, filter and topic, checked against the event."""

import re
from collections.abc import Callable
from typing import cast
from zoneinfo import ZoneInfo

from offline.base.errors import StreamGridError
from offline.base.kernels import Ints
from offline.base.times import (
    DAY_US,
    EARLIEST_US,
    LATEST_US,
    find_zone,
    parse_duration,
    parse_time,
    show_time,
    to_datetime,
)
from stream_app.engine.event import Event, whole_seconds
from stream_app.engine.filters import filter_of
from stream_app.engine.grid.scales import busy_length_us, choose_scale
from stream_app.engine.selection import Selection
from stream_app.engine.summaries.frame import Frame
from stream_app.protocol import Request

_TIME_OF_DAY = re.compile(r"\s*(\d{1,2})(:\d\d.*)")


def frame_of(event: Event, request: Request, zone: ZoneInfo, check: Callable[[], None]) -> Frame:
    check_topic(request, event)
    start_us, end_us = frame_bounds(request, event, zone)
    stream, length_us = Selection(event.stored, filter_of(request), check), end_us - start_us
    shows_empty_time = request.kind in ("grid", "volume")
    if not (shows_empty_time or request.scale) and len(times_us := _Times(stream, start_us, end_us)):
        length_us = busy_length_us(cast(Ints, times_us), start_us, end_us, event.default_frame)
    scale = choose_scale(request.scale, length_us, zone)
    return Frame(start_us, end_us, scale, event, stream, request.topic, about=request.about)


def check_topic(request: Request, event: Event) -> None:
    if request.topic is not None and request.topic >= event.model.topic_count:
        raise StreamGridError(f"There is no topic {request.topic}; use 0 to {event.model.topic_count - 1}.")


def check_request(request: Request) -> None:
    """Refuse what no event could answer, so that a mistake need not wait for one to be built."""
    filter_of(request)
    frame_bounds(request, None, find_zone(request.tz))


def frame_bounds(request: Request, event: Event | None, zone: ZoneInfo) -> tuple[int, int]:
    """Return [start, end) in event time.

    With no side named it is the default frame. With one, the other reaches the event's very end.
    """
    default = event.default_frame if event else None
    sides = request.start, request.end
    start, end = (None if text is None else _side(text, default, zone) for text in sides)
    if request.last is not None:
        if start is not None or end is not None:
            raise StreamGridError("A frame is either the last so long, or from and to; leave one out.")
        length_us, end = parse_duration(request.last), (event.now_us if event else None) or 0
        return max(end - length_us, EARLIEST_US), end
    if start is not None and end is not None:
        if start > end and (event or not any(_TIME_OF_DAY.fullmatch(side or "") for side in sides)):
            raise StreamGridError(
                f"The frame is reversed: from {show_time(start, zone)} is after to {show_time(end, zone)}; "
                "swap them."
            )
        return start, end
    whole = whole_seconds(*event.extent) if event and event.extent else None
    if start is not None:
        return start, max(start, whole[1]) if whole else start
    if end is not None:
        return min(end, whole[0]) if whole else end, end
    return default or (0, 0)


def _side(text: str, default: tuple[int, int] | None, zone: ZoneInfo) -> int:
    """Pull a far-off time in to just outside where posts can be, so that it can be shown in any zone."""
    if clock := _TIME_OF_DAY.fullmatch(text):
        return _on_the_day(f"{clock[1]:0>2}{clock[2]}", default or (0, 1), zone)
    return min(max(parse_time(text, zone), EARLIEST_US - DAY_US), LATEST_US + DAY_US)


def _on_the_day(clock: str, event: tuple[int, int], zone: ZoneInfo) -> int:
    """Return the instant with this time of day that is in or nearest to an event of at most a day."""
    first, last = (to_datetime(time_us, zone).date() for time_us in (event[0], event[1] - 1))
    if first != last and event[1] - event[0] > DAY_US:
        raise StreamGridError(
            f"The event runs from {first} to {last}, so {clock[:20]} needs a day; "
            f"write it as {first} {clock[:20]}."
        )
    instants = [parse_time(f"{day} {clock}", zone) for day in (first, last)]
    return min(instants, key=lambda time_us: abs(2 * time_us - sum(event)))


class _Times:
    """The ascending times of a frame's posts. Each is read only when it is asked for."""

    def __init__(self, posts: Selection, start_us: int, end_us: int) -> None:
        self._posts, self._frame = posts, (start_us, end_us)
        self._count = sum(part.size for part in posts.parts(start_us, end_us))

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, rank: int) -> int:
        return self._posts.time_at(rank, *self._frame)
