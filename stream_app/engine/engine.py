"""The engine: answers a request from an event. It knows nothing of Kafka, RocksDB or the clock."""

from collections.abc import Callable
from typing import Any
from zoneinfo import ZoneInfo

from offline.base.errors import StreamGridError
from offline.base.times import find_zone, show_time
from stream_app.engine.answers import overviews, selections
from stream_app.engine.answers.exports import export_page
from stream_app.engine.answers.framing import frame_of
from stream_app.engine.answers.listing import post_list
from stream_app.engine.answers.showing import Showing
from stream_app.engine.answers.traces import trace
from stream_app.engine.event import Event
from stream_app.engine.keys import picture_key
from stream_app.engine.summaries.frame import Frame
from stream_app.protocol import Kind, Reply, Request, Status, Thumbnail, filters_of

_FRAMED: dict[Kind, Callable[[Request, Frame, Showing, dict[str, Any]], Reply]] = {
    "summary": selections.summary,
    "posts": post_list,
    "topics": overviews.topic_list,
    "bursts": overviews.burst_list,
    "grid": overviews.grid_view,
    "volume": overviews.volume_view,
    "trace": trace,
}


def answer(event: Event, request: Request, check: Callable[[], None] = lambda: None) -> Reply:
    """Answers may run side by side. `check` is called now and then, and may raise to end one."""
    zone = find_zone(request.tz)
    if request.kind == "status":
        return _status(event, request, zone)
    if request.kind == "picture":
        return _thumbnail(event, request)
    if request.kind == "export":
        return export_page(event, request, zone, check)
    frame = frame_of(event, request, zone, check)
    show = Showing(frame, zone)
    named = event.count or request.start is not None or request.end is not None
    head = {
        "request_id": request.request_id,
        "start": show.time(frame.start_us) if named else None,
        "end": show.time(frame.end_us) if named else None,
        "tz": zone.key,
        "scale": str(frame.scale),
        "filters": filters_of(request),
    }
    return _FRAMED[request.kind](request, frame, show, head)


def _status(event: Event, request: Request, zone: ZoneInfo) -> Status:
    accounts, assigned = event.stored.accounts, int(event.totals.topics.sum())
    times_us = (*(event.extent or (None, None)), *(event.default_frame or (None, None)), event.now_us)
    first, last, start, end, now = (None if at is None else show_time(at, zone) for at in times_us)
    return Status(
        request_id=request.request_id,
        read=accounts.records + accounts.rejected,
        posts=event.count,
        assigned=assigned,
        unassigned=event.count - assigned,
        duplicates=accounts.records - event.count - accounts.removed,
        rejected=accounts.rejected,
        removed=accounts.removed,
        removals=accounts.removals,
        pictures=len(event.totals.pictures),
        first=first,
        last=last,
        start=start,
        end=end,
        now=now,
        tz=zone.key,
        model=event.model.describe(),
    )


def _thumbnail(event: Event, request: Request) -> Thumbnail:
    picture = event.picture(picture_key(request.digest or ""))
    if picture is None:
        raise StreamGridError("The event has no such picture; take `digest` from a picture summary.")
    return Thumbnail(request_id=request.request_id, digest=picture.digest, jpeg=picture.thumbnail)
