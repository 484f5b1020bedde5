"""Replies that describe the grid: its topics, its bursts and its cells."""

from dataclasses import replace
from itertools import pairwise
from typing import Any, get_args

import numpy as np
from msgspec.structs import asdict

from offline.base.arrays import offsets_of
from offline.base.errors import StreamGridError
from offline.base.kernels import Ints
from offline.model.model import UNASSIGNED
from stream_app.engine.answers.showing import Showing
from stream_app.engine.grid.bursts import GUARDED, PUBLISHED
from stream_app.engine.grid.cells import Bursts, Grid
from stream_app.engine.grid.measures import peakiness, persistence, rankable
from stream_app.engine.summaries.frame import BurstSpan, Frame
from stream_app.engine.summaries.moments.method import best_tellings
from stream_app.protocol import BurstList, GridRow, GridView, Moment, Request, Topic, TopicList, TopicOrder

TERMS = 8
SPARKLINE_PARTS = 24
MAX_GRID_INTERVALS = 5000


def topic_list(request: Request, frame: Frame, show: Showing, head: dict[str, Any]) -> TopicList:
    if request.sort not in get_args(TopicOrder):
        raise StreamGridError(
            f"Topics are not sorted by {request.sort}; use {', '.join(get_args(TopicOrder))}."
        )
    low, high = frame.intervals
    parts = min(SPARKLINE_PARTS, high - low)
    # The grid's cells would reach past a frame that cuts an interval.
    cells = frame.selection.counts(frame.start_us, frame.end_us, frame.scale.step_us)
    order = np.argsort(cells.topic.astype(np.int16), kind="stable")  # by radix, in so few bits
    intervals, posts = frame.scale.intervals(cells.time_us)[order], cells.posts[order]
    sizes, topics = np.bincount(cells.topic - UNASSIGNED), []
    for topic, (first, end) in enumerate(pairwise(offsets_of(sizes).tolist()), UNASSIGNED):
        if topic != UNASSIGNED and first < end:
            opens = np.flatnonzero(np.diff(intervals[first:end], prepend=low - 1))
            occupied, counts = intervals[first:end][opens], np.add.reduceat(posts[first:end], opens)
            lasting = persistence(occupied, counts, low, high)
            timeline = np.bincount((occupied - low) * parts // (high - low), counts, parts)
            topics.append(
                Topic(
                    topic=topic,
                    name=frame.event.topic_name(topic),
                    terms=frame.event.top_terms(topic, TERMS),
                    posts=int(counts.sum()),
                    peakiness=round(peakiness(counts), 4),
                    persistence=None if lasting is None else round(lasting, 4),
                    timeline=timeline.astype(np.int64).tolist(),
                )
            )
    topics.sort(key=lambda topic: -topic.posts)
    if request.sort != "posts" and topics:
        mean_posts = sum(topic.posts for topic in topics) / len(topics)

        def standing(topic: Topic) -> float:
            measure: float | None = getattr(topic, request.sort)
            return -measure if measure is not None and rankable(topic.posts, mean_posts) else np.inf

        topics.sort(key=standing)
    return TopicList(**head, topics=topics[: request.length])


def burst_list(request: Request, frame: Frame, show: Showing, head: dict[str, Any]) -> BurstList:
    """Return the strongest moments; by the paper's method, the bursts of the volume."""
    if request.method == "paper":
        grid = _grid(request, frame)
        found = grid.bursts(*frame.intervals)
        row = grid.volume_row if frame.topic is None else frame.topic
        spans = sorted(burst_spans(grid, found.take(found.topic == row)), key=_falling_rate)
        bursts = [Moment(**asdict(show.burst(span))) for span in spans[: request.length]]
    else:
        show = replace(show, frame=replace(frame, pictures=request.pictures))
        picks = best_tellings(show.frame, request.length) if show.frame.count else []
        bursts = [Moment(**asdict(post.burst), post=post) for post in show.posts(picks) if post.burst]
        bursts.sort(key=lambda burst: -burst.rate)
    return BurstList(**head, bursts=bursts)


def _falling_rate(span: BurstSpan) -> float:
    return -span.posts / (span.end_us - span.start_us)


def volume_view(request: Request, frame: Frame, show: Showing, head: dict[str, Any]) -> GridView:
    edges_us, posts = _edges_us(frame), frame.stream.narrowed(topic=frame.topic, pictures=request.pictures)
    volume = posts.volume(frame.start_us, frame.end_us, edges_us)
    return GridView(**head, edges_ms=(edges_us // 1000).tolist(), volume=volume.tolist(), rows=[])


def _edges_us(frame: Frame) -> Ints:
    low, high = frame.intervals
    if high - low > MAX_GRID_INTERVALS:
        raise StreamGridError(
            f"The frame has {high - low:,} intervals of {frame.scale}, and a grid shows at most "
            f"{MAX_GRID_INTERVALS:,}; use a coarser scale or a shorter frame."
        )
    return frame.scale.edges_us(low, high)


def grid_view(request: Request, frame: Frame, show: Showing, head: dict[str, Any]) -> GridView:
    (low, high), edges_ms = frame.intervals, (_edges_us(frame) // 1000).tolist()
    grid = _grid(request, frame)
    cells, total = grid.cells(low, high), grid.volume(low, high)
    significance = cells.significance().round(3)

    def dense(intervals: Any, counts: Any) -> list[int]:
        return list(np.bincount(intervals - low, counts, high - low).astype(np.int64).tolist())

    rows = []
    for topic, first, size in zip(*np.unique(cells.topic, True, False, True), strict=True):
        if frame.topic in (None, topic):
            own = np.arange(first, first + size)
            active = own[cells.active[own]]
            rows.append(
                GridRow(
                    topic=int(topic),
                    name=frame.event.topic_name(int(topic)),
                    terms=frame.event.top_terms(int(topic), TERMS),
                    counts=dense(cells.interval[own], cells.posts[own]),
                    active=list(
                        zip(
                            (cells.interval[active] - low).tolist(),
                            significance[active].tolist(),
                            strict=True,
                        )
                    ),
                )
            )
    return GridView(**head, edges_ms=edges_ms, volume=dense(total.interval, total.posts), rows=rows)


def burst_spans(grid: Grid, bursts: Bursts) -> list[BurstSpan]:
    start_us = grid.scale.start_us
    return [
        BurstSpan(
            start_us(start), start_us(end), int(posts), None if topic == grid.volume_row else int(topic)
        )
        for topic, start, end, posts in zip(bursts.topic, bursts.start, bursts.end, bursts.posts, strict=True)
    ]


def _grid(request: Request, frame: Frame) -> Grid:
    detector = PUBLISHED if request.method == "paper" else GUARDED
    return replace(frame, pictures=request.pictures).grid(detector)
