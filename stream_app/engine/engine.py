"""The engine: absorbs rows and answers requests. It knows nothing of Kafka, RocksDB or the clock."""

import threading
from collections import deque
from collections.abc import Callable, Container
from typing import Any
from zoneinfo import ZoneInfo

import msgspec
import numpy as np

from offline.base.errors import StreamGridError
from offline.base.kernels import Mask
from offline.base.times import find_zone, show_time
from offline.model.model import Model
from stream_app.engine.answers import overviews, selections
from stream_app.engine.answers.framing import frame_bounds
from stream_app.engine.answers.showing import TOPIC_TERMS, Showing
from stream_app.engine.grid.columns import Columns
from stream_app.engine.grid.scales import Scale, busy_length_us, choose_scale
from stream_app.engine.grid.stream_grid import StreamGrid
from stream_app.engine.rows import picture_key
from stream_app.engine.shelf import Fetch, Shelf
from stream_app.engine.summaries import album
from stream_app.engine.summaries.frame import BurstSpan, Frame
from stream_app.protocol import BurstNotice, Kind, Reply, Request, Status, Thumbnail

_FRAMED: dict[Kind, Callable[[Request, Frame, Showing, dict[str, Any]], Reply]] = {
    "summary": selections.summary,
    "posts": selections.post_list,
    "topics": overviews.topic_list,
    "bursts": overviews.burst_list,
    "grid": overviews.grid_view,
}
_UTC = ZoneInfo("UTC")


class Engine:
    """`absorb` never waits: rows queue up, and the next answer folds them in. Answers take turns."""

    def __init__(self, model: Model, fetch: Fetch) -> None:
        self.model = model
        self._shelf = Shelf(fetch)
        self._event = StreamGrid(model.topic_count)
        self._arrivals: deque[tuple[bytes, bytes, Mask | None] | int] = deque()
        self._rejected = 0
        self._announced: set[tuple[int, int]] = set()
        self._turn = threading.Lock()

    def absorb(self, key: bytes, columns: bytes, keep: Mask | None = None) -> None:
        """Take in a row whose bodies can be fetched under `key`; with `keep`, only those of its posts."""
        self._arrivals.append((key, columns, keep))

    def reject(self, count: int) -> None:
        self._arrivals.append(count)

    def answer(self, request: Request) -> Reply:
        zone = find_zone(request.tz)
        with self._turn:
            self._fold()
            show = Showing(self.model, self._event.posts, self._shelf, zone)
            if request.kind == "status":
                return self._status(request, show)
            if request.kind == "picture":
                return self._thumbnail(request)
            bounds = frame_bounds(request, self._event.default_frame, zone)
            start_us, end_us = bounds or (0, 0)
            posts = self._event.posts.between(start_us, end_us)
            length_us = end_us - start_us
            if request.kind != "grid" and len(posts):  # a grid has to show the empty time too
                length_us = busy_length_us(posts.time_us, start_us, end_us, self._event.default_frame)
            scale = choose_scale(request.scale, length_us, zone)
            start, end = map(show.time, bounds) if bounds else (None, None)
            head = {"request_id": request.request_id, "start": start, "end": end, "tz": zone.key}
            frame = self._frame(start_us, end_us, scale, posts, request.topic)
            return _FRAMED[request.kind](request, frame, show, head | {"scale": str(scale)})

    def announce(
        self, *, before_us: int | None = None, most: int | None = None, known: Container[str] = ()
    ) -> list[BurstNotice]:
        """Return the topics' bursts that no earlier call returned, oldest first, at the model's scale.

        `before_us` holds back those that trigger later than the stream is known to be complete, and
        `known` has the keys of those that were announced elsewhere.
        """
        with self._turn:
            self._fold()
            scale = choose_scale(None, self.model.span_us[1] - self.model.span_us[0], _UTC)
            grid = self._event.at(scale)
            found = grid.bursts() if before_us is None else grid.bursts(high=scale.interval(before_us))
            found = found.take(found.topic != grid.volume_row)
            found = found.take(np.argsort(found.start, kind="stable"))
            notices: list[BurstNotice] = []
            for at, (topic, start) in enumerate(zip(found.topic.tolist(), found.start.tolist(), strict=True)):
                if (topic, start) not in self._announced and len(notices) != most:
                    self._announced.add((topic, start))
                    key = f"{topic}/{scale}/{show_time(scale.start_us(start), _UTC)}"
                    if key not in known:
                        (span,) = overviews.burst_spans(grid, found.take(np.array([at])))
                        notices.append(self._notice(key, span, scale))
            return notices

    def warm_up(self) -> None:
        """Compile or load the kernels, so that the first request does not wait for them."""
        import polars as pl

        from offline.posts.post import SCHEMA
        from stream_app.engine.assign import assign

        text = " ".join(self.model.top_terms(0, TOPIC_TERMS))
        posts = [{"id": str(n), "time_us": n // 20, "text": f"{text} {n}", "media": []} for n in range(40)]
        (row,) = assign(self.model, pl.DataFrame(posts, SCHEMA))
        scratch = Engine(self.model, lambda key: row.bodies)
        scratch.absorb(b"", row.columns)
        for method in ("moments", "paper"):
            scratch.answer(Request(request_id="", method=method))
        album.warm_up()

    def _fold(self) -> None:
        parts = []
        for _ in range(len(self._arrivals)):
            arrival = self._arrivals.popleft()
            if isinstance(arrival, int):
                self._rejected += arrival
            elif posts := self._shelf.enter(*arrival[:2]):
                parts.append(posts if arrival[2] is None else posts.where(arrival[2]))
        if parts:
            records = Columns.joined(parts)
            parts.clear()
            self._event.add(records)

    def _frame(self, start_us: int, end_us: int, scale: Scale, posts: Columns, topic: int | None) -> Frame:
        if topic is not None:
            if topic >= self.model.topic_count:
                raise StreamGridError(f"There is no topic {topic}; use 0 to {self.model.topic_count - 1}.")
            posts = posts.where(posts.topic == topic)
        return Frame(start_us, end_us, scale, posts, self._event, self.model, topic)

    def _status(self, request: Request, show: Showing) -> Status:
        ledger, frame = self._event.posts, self._event.default_frame
        first, last, start, end = map(show.time, (*ledger.extent(), *frame)) if frame else (None,) * 4
        return Status(
            request_id=request.request_id,
            read=len(ledger) + self._event.duplicates + self._rejected,
            posts=len(ledger),
            assigned=ledger.assigned,
            unassigned=len(ledger) - ledger.assigned,
            duplicates=self._event.duplicates,
            rejected=self._rejected,
            pictures=self._shelf.picture_count,
            first=first,
            last=last,
            start=start,
            end=end,
            tz=show.zone.key,
            model=self.model.describe(),
        )

    def _thumbnail(self, request: Request) -> Thumbnail:
        picture = self._shelf.picture(picture_key(request.digest or ""))
        if picture is None:
            raise StreamGridError("The event has no such picture; take `digest` from a picture summary.")
        return Thumbnail(request_id=request.request_id, digest=picture.digest, jpeg=picture.thumbnail)

    def _notice(self, key: str, span: BurstSpan, scale: Scale) -> BurstNotice:
        assert span.topic is not None
        show = Showing(self.model, self._event.posts, self._shelf, _UTC)
        posts = self._event.posts.between(span.start_us, span.end_us)
        frame = self._frame(span.start_us, span.end_us, scale, posts, span.topic)
        burst = show.burst(span)
        return BurstNotice(
            **msgspec.structs.asdict(burst),
            key=key,
            scale=str(scale),
            topic_terms=self.model.top_terms(span.topic, TOPIC_TERMS),
            post=next(iter(show.posts(frame.posts, selections.heaviest(frame, 1))), None),
        )
