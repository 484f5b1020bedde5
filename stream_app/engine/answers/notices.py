"""Topics' bursts as they open, for NAME.bursts."""

from collections.abc import Callable, Container, Iterator
from zoneinfo import ZoneInfo

import msgspec
import numpy as np

from offline.base.times import MINUTE_US, show_time
from stream_app.engine.answers.listing import heaviest
from stream_app.engine.answers.overviews import burst_spans
from stream_app.engine.answers.showing import TOPIC_TERMS, Showing
from stream_app.engine.event import Event
from stream_app.engine.grid.scales import Scale, choose_scale
from stream_app.engine.selection import Selection
from stream_app.engine.summaries.frame import Frame
from stream_app.protocol import BurstNotice

_UTC = ZoneInfo("UTC")


def burst_notices(
    event: Event,
    known: Container[str],
    before_us: int | None = None,
    check: Callable[[], None] = lambda: None,
) -> Iterator[BurstNotice]:
    """Yield the bursts whose keys are not `known`, oldest first, at the scale of the model's span.

    `before_us` holds back those that trigger later than the stream is known to be complete. `check` is
    called before each block is read.
    """
    if not event.default_frame:
        return
    scale = choose_scale(None, event.model.span_us[1] - event.model.span_us[0], _UTC)
    scale = scale if scale.step_us >= MINUTE_US else Scale(MINUTE_US)
    stream = Selection(event.stored, check=check)
    grid = Frame(*event.default_frame, scale, event, stream).grid()
    found = grid.bursts() if before_us is None else grid.bursts(high=scale.interval(before_us))
    found = found.take(found.topic != grid.volume_row)
    for span in burst_spans(grid, found.take(np.argsort(found.start, kind="stable"))):
        key = f"{span.topic}/{scale}/{show_time(span.start_us, _UTC)}"
        if span.topic is not None and key not in known:
            frame = Frame(span.start_us, span.end_us, scale, event, stream, span.topic)
            show = Showing(frame, _UTC)
            yield BurstNotice(
                **msgspec.structs.asdict(show.burst(span)),
                key=key,
                scale=str(scale),
                topic_terms=event.top_terms(span.topic, TOPIC_TERMS),
                post=heaviest(show),
            )
