"""An event at one instant, and what holds for all of it: its span, its grids and its topics' terms."""

from functools import partial
from itertools import islice

import numpy as np

from offline.base.lazy import lazy
from offline.base.span import core_span, latest_us
from offline.base.times import EARLIEST_US, LATEST_US, MINUTE_US, SECOND_US
from offline.pictures.picture import Picture
from stream_app.engine.grid.blocks import LEVELS, Stored, grouped, name_of
from stream_app.engine.grid.bursts import Detector
from stream_app.engine.grid.cells import Grid
from stream_app.engine.grid.counts import Totals
from stream_app.engine.grid.scales import Scale
from stream_app.engine.grid.stored_cells import COUNTS, TOTALS
from stream_app.engine.grid.stream_grid import StreamGrid
from stream_app.engine.selection import Selection
from stream_app.engine.topic_names import topic_name

MARGIN_INTERVALS = 200
"""A grid that is made on the spot reaches so far past its frame. The detector forgets all before that."""


class Event:
    """Safe from several threads. `earlier` is the same event before a change, whose grids it carries on."""

    def __init__(self, stored: Stored, earlier: "Event | None" = None) -> None:
        self.stored = stored
        self.model = stored.model
        self._all = Selection(stored)
        self._names: dict[int, str] = {}
        self._top_terms: dict[tuple[int, int], list[str]] = {}
        carried = earlier is not None and earlier.model is self.model
        self._grids: StreamGrid = (
            earlier._grids if earlier and carried else StreamGrid(self.model.topic_count)
        )

    @lazy
    def totals(self) -> Totals:
        return Totals.merged(self._all.cells(TOTALS), self.model)

    @lazy
    def count(self) -> int:
        return sum(block.count for block in self.stored.blocks)

    @property
    def extent(self) -> tuple[int, int] | None:
        """The times of the first and the last post, or None while there is none."""
        blocks = self.stored.blocks
        return (blocks[0].first_us, blocks[-1].last_us) if blocks else None

    @lazy
    def default_frame(self) -> tuple[int, int] | None:
        """The span, in whole seconds, without stray times."""
        if not self.extent:
            return None
        first_us, last_us = core_span(self.totals.minutes_us, self.totals.volume)
        return whole_seconds(self._times_in(first_us)[0], self._times_in(last_us)[1])

    @lazy
    def now_us(self) -> int | None:
        """The end of the second of the latest post that no wrong clock dated."""
        if not self.extent:
            return None
        return whole_seconds(*self._times_in(latest_us(self.totals.minutes_us, self.totals.volume)))[1]

    @property
    def strays(self) -> int:
        """The number of posts outside the default frame."""
        start_us, end_us = self.default_frame or (0, 0)
        minutes_us = self.totals.minutes_us
        return int(self.totals.volume[(minutes_us + MINUTE_US <= start_us) | (minutes_us >= end_us)].sum())

    def top_terms(self, topic: int, count: int) -> list[str]:
        """Return a topic's most probable terms among those that a post of the event has."""
        if (topic, count) not in self._top_terms:
            terms = (term for term in self.model.ranked_terms(topic).tolist() if self.totals.has_term(term))
            spelt = filter(None, map(self.model.terms.__getitem__, terms))
            self._top_terms[topic, count] = list(islice(spelt, count))
        return self._top_terms[topic, count].copy()

    def topic_name(self, topic: int) -> str:
        """Return a name made of words that a post of the event has; none for UNASSIGNED."""
        if topic not in self._names:
            self._names[topic] = topic_name(self.model, topic, self.totals.has_term)
        return self._names[topic]

    def picture(self, key: int) -> Picture | None:
        """Return an opened picture, if a post of the event has it."""
        held = self.totals.pictures
        at = int(held.searchsorted(np.uint64(key)))
        return self.stored.picture(key) if at < len(held) and held[at] == key else None

    def grid(self, posts: Selection, scale: Scale, detector: Detector, start_us: int, end_us: int) -> Grid:
        """Return a grid of these posts that is right in the frame."""
        first_us, last_us = default_frame = self.default_frame or (0, 1)
        if posts.is_whole and scale.step_us % MINUTE_US == 0:
            groups = {
                name_of([part.block for part in group]): partial(posts.cell, COUNTS, group)
                for group in grouped(posts.parts(), LEVELS[1])
            }
            return self._grids.at(scale, detector, groups, default_frame)
        low, high = scale.covering(start_us, end_us)
        start_us = max(scale.start_us(low - MARGIN_INTERVALS), EARLIEST_US)
        end_us = min(scale.start_us(high + MARGIN_INTERVALS), LATEST_US)
        first_us = max(first_us, start_us)
        empty = Grid(scale, detector, self.model.topic_count)
        return empty.advanced(
            posts.counts(start_us, end_us, scale.step_us), first_us, max(last_us, first_us + 1)
        )

    def _times_in(self, minute_us: int) -> tuple[int, int]:
        """Return the first and last time in an occupied minute."""
        end_us = minute_us + MINUTE_US
        parts = self._all.parts(minute_us, end_us)
        first, last = parts[0].block, parts[-1].block
        return (
            first.first_us
            if first.first_us >= minute_us
            else int(self._all.posts(first, minute_us).time_us[0]),
            last.last_us if last.last_us < end_us else int(self._all.posts(last, 0, end_us).time_us[-1]),
        )


def whole_seconds(first_us: int, last_us: int) -> tuple[int, int]:
    """Return the shortest frame of whole seconds that holds two times."""
    return first_us // SECOND_US * SECOND_US, (last_us // SECOND_US + 1) * SECOND_US
