"""The reply to `alerts`: those that were raised, as the standing posts tell them."""

from collections.abc import Callable, Sequence
from itertools import islice

from offline.base.times import EARLIEST_US, LATEST_US, find_zone
from stream_app.engine.alerts.raised import Raised, tell
from stream_app.engine.answers.framing import frame_bounds
from stream_app.engine.event import Event
from stream_app.engine.filters import filter_of
from stream_app.engine.selection import Selection
from stream_app.protocol import AlertList, Request, filters_of


def alerts_frame(event: Event, request: Request) -> tuple[int, int]:
    """A side that is not named is open."""
    start_us, end_us = frame_bounds(request, event, find_zone(request.tz))
    is_open = request.start is None and request.last is None
    return EARLIEST_US if is_open else start_us, LATEST_US if request.end is None else end_us


def alert_list(
    event: Event, request: Request, raised: Sequence[Raised], check: Callable[[], None]
) -> AlertList:
    zone, (start_us, end_us) = find_zone(request.tz), alerts_frame(event, request)
    posts = Selection(event.stored, filter_of(request), check)
    posts = posts.narrowed(topic=request.topic, pictures=request.pictures)
    told = (tell(each, posts, zone) for each in reversed(raised) if start_us <= each.at_us < end_us)
    latest = list(islice(filter(None, told), request.length))
    return AlertList(
        request_id=request.request_id, tz=zone.key, filters=filters_of(request), alerts=latest[::-1]
    )
