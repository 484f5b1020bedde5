"""Live events from Python: follow a feed, or watch an event on Kafka."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, suppress
from itertools import pairwise
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING

from offline.base.errors import StreamGridError
from offline.base.progress import Progress, silent
from offline.base.times import find_zone, parse_duration, parse_time, show_time
from offline.pictures.options import PictureOptions
from offline.posts.options import ReadOptions
from stream_app.api import events
from stream_app.api.slices import slice_edges
from stream_app.api.source import Source
from stream_app.kafka.address import USUAL_LAYOUT, Layout
from stream_app.protocol import Alert, BurstNotice, NoWorker, Summary

if TYPE_CHECKING:
    from offline.posts.readers import Input
    from stream_app.feeds.outbox import Due
    from stream_app.feeds.webhook import Webhook

ROLLING_S = 1.0
"""How often a watched event is asked how far it has got."""


def follow(
    feed: Input,
    out: events.Folder,
    *,
    match: str | None = None,
    sensitivity: float = 1.0,
    every: str | None = None,
    length: int = 5,
    speed: float | None = None,
    webhook: str | None = None,
    reading: ReadOptions = ReadOptions(),
    picturing: PictureOptions = PictureOptions(),
    layout: Layout = USUAL_LAYOUT,
    on_open: Callable[[], object] = lambda: None,
    progress: Progress = silent,
) -> Generator[Alert | Summary, None, None]:
    """Fill the folder `out` from a feed while the result is iterated, and yield each alert.

    `feed` is a file, a data frame, "-", "bluesky" or "mastodon://HOST". With `every`, such as "10m", a
    summary of `length` posts comes for each such stretch of event time. `on_open` is called once the event
    can be opened. If `out` is kafka://HOST:PORT/NAME, nothing is yielded: `watch` gives its alerts.

    An alert counts as delivered once the next message is asked for. Until then, another run yields it again.
    """
    from stream_app.engine.alerts.watcher import check_sensitivity
    from stream_app.feeds.choice import feed_of

    zone, place = find_zone(reading.tz), os.fspath(out)
    check_sensitivity(sensitivity)
    rolling = _Rolling(every, length, from_start=True) if every else None
    chosen = feed_of(feed, match, speed, reading, picturing, progress)
    if place.startswith("kafka:"):
        from stream_app.feeds.into_kafka import follow_into_kafka

        if every or webhook or sensitivity != 1:
            raise StreamGridError(
                "On Kafka the workers raise the alerts; give --sensitivity to `worker`, "
                "and --every and --webhook to `watch`."
            )
        turns = follow_into_kafka(chosen, place, layout)
    else:
        from stream_app.feeds.into_folder import follow_into_folder

        turns = follow_into_folder(
            chosen, Path(place), sensitivity, zone, _webhook(webhook), asked=bool(every)
        )

    def run() -> Generator[Alert | Summary, None, None]:
        with ExitStack() as stack:
            next(stack.enter_context(closing(turns)))
            on_open()
            source = stack.enter_context(events.open(place, tz=reading.tz)) if rolling else None
            if rolling and source:
                rolling.skip(source)
            for alerts in turns:
                found: list[tuple[int, Due | Summary]] = [(due.at_us, due) for due in alerts]
                if rolling and source:
                    found += [(parse_time(each.end or "", zone), each) for each in rolling.due(source)]
                for _, each in sorted(found, key=itemgetter(0)):
                    if isinstance(each, Summary):
                        yield each
                    else:
                        yield from filter(None, [each.read()])
                        each.done()

    return run()


def watch(
    url: str,
    *,
    bursts: bool = False,
    summaries: bool = False,
    every: str | None = None,
    length: int = 5,
    from_start: bool = False,
    webhook: str | None = None,
    tz: str = "UTC",
) -> Generator[Alert | BurstNotice | Summary, None, None]:
    """Yield the alerts of kafka://HOST:PORT/NAME as they are published, without end.

    `bursts` adds the topics' bursts, and `summaries` those that anyone asks for. `every` is as in `follow`.
    """
    from stream_app.kafka.watch import published

    rolling = _Rolling(every, length, from_start=from_start) if every else None

    found = published(
        url, bursts=bursts, summaries=summaries, tz=tz, from_start=from_start, receiver=_webhook(webhook)
    )

    def run() -> Generator[Alert | BurstNotice | Summary, None, None]:
        with ExitStack() as stack:
            source, asked_at = None, 0.0
            for message in stack.enter_context(closing(found)):
                if message:
                    yield message
                if rolling and time.monotonic() - asked_at > ROLLING_S:
                    source = source or stack.enter_context(events.open(url, tz=tz))
                    with suppress(NoWorker):
                        for summary in rolling.due(source):
                            if not summaries:  # else it comes on the topic
                                yield summary
                    asked_at = time.monotonic()

    return run()


def _webhook(address: str | None) -> Webhook | None:
    if address is None:
        return None
    from stream_app.feeds.webhook import Webhook

    return Webhook(address)


class _Rolling:
    """A summary for each stretch of event time, once the posts have passed its end."""

    def __init__(self, every: str, length: int, *, from_start: bool) -> None:
        self._every, self._length, self._from_start = every, length, from_start
        self._every_us = parse_duration(every)
        self._next: str | None = None

    def skip(self, source: Source) -> None:
        """Leave out the stretches that are over already."""
        self._next = source.status().now

    def due(self, source: Source) -> Iterator[Summary]:
        """Each is made only when it is asked for, so that it has no post which was withdrawn meanwhile."""
        status, zone = source.status(), find_zone(source.tz)
        first = self._next or (status.start if self._from_start else status.now)
        if not (status.now and first):
            self._from_start = True
            return
        start_us, now_us = parse_time(first, zone), parse_time(status.now, zone)
        start_us = max(start_us, now_us - 500 * self._every_us)
        edges = slice_edges(start_us, max(now_us, start_us + 1), self._every, zone, round_start=True)
        times = [show_time(edge, zone) for edge in edges][:-1]
        self._next = times[0]
        for start, end in pairwise(times):
            summary = source.summarize(start=start, end=end, length=self._length)
            self._next = end
            if summary.posts:
                yield summary
