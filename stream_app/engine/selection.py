"""An event's posts under one filter: the one way from a frame to its posts, its counts and its cells."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter
from types import EllipsisType
from typing import Any, Self

import numpy as np

from offline.base.kernels import Ints, Mask
from offline.base.times import EARLIEST_US, LATEST_US, MINUTE_US, SECOND_US
from stream_app.engine.bodies import Body
from stream_app.engine.filters import Filter
from stream_app.engine.grid.blocks import LEVELS, Block, Kind, Part, Stored, Value, grouped
from stream_app.engine.grid.columns import Columns
from stream_app.engine.grid.counts import Counts
from stream_app.engine.grid.stored_cells import CELL_KINDS, COPY_KEYS, COUNTS, TOTALS, WORDS, CellKind
from stream_app.engine.search import WordIndex

_EVERYTHING = Filter()
_FIRST, _LAST = attrgetter("first_us"), attrgetter("last_us")


class Selection:
    """Reads only the blocks that a frame touches. Make one for each answer: it keeps the filter's masks.

    `check` is called before each block is read, and may raise to end an answer that nobody awaits.
    """

    def __init__(
        self, event: Stored, filter: Filter = _EVERYTHING, check: Callable[[], None] = lambda: None
    ) -> None:
        self.event = event
        self.filter = filter
        self.is_whole = filter == _EVERYTHING
        self.check = check
        self._masks: dict[int, Mask] = {}
        self._parts: dict[tuple[int, int], list[Part]] = {}

    def narrowed(self, **more: Any) -> Self:
        narrower = replace(self.filter, **more)
        return self if narrower == self.filter else type(self)(self.event, narrower, self.check)

    def parts(self, start_us: int = EARLIEST_US, end_us: int = LATEST_US) -> list[Part]:
        """Return the blocks that have posts of the frame, each with their number."""
        if (start_us, end_us) not in self._parts:
            parts = (
                Part(block, self._count(block, start_us, end_us)) for block in self.touched(start_us, end_us)
            )
            self._parts[start_us, end_us] = [part for part in parts if part.size]
        return self._parts[start_us, end_us]

    def touched(self, start_us: int, end_us: int) -> Sequence[Block]:
        blocks = self.event.blocks
        return blocks[bisect_left(blocks, start_us, key=_LAST) : bisect_left(blocks, end_us, key=_FIRST)]

    def runs(self, start_us: int, end_us: int) -> Iterator[Columns]:
        """Yield the frame's posts in time order, a block at a time."""
        return (self.posts(part.block, start_us, end_us) for part in self.parts(start_us, end_us))

    def between(self, start_us: int, end_us: int) -> Columns:
        return Columns.joined(list(self.runs(start_us, end_us)))

    def before(self, time_us: int, count: int) -> Columns:
        """Return so many posts just before a time, or all if there are fewer."""
        runs: list[Columns] = []
        blocks = self.event.blocks
        for at in reversed(range(bisect_left(blocks, time_us, key=_FIRST))):
            if not count:
                break
            if self._count(blocks[at], EARLIEST_US, time_us):
                posts = self.posts(blocks[at], EARLIEST_US, time_us)
                runs.append(posts.slice(max(len(posts) - count, 0), len(posts)))
                count -= len(runs[-1])
        return Columns.joined(runs[::-1])

    def posts(self, block: Block, start_us: int = EARLIEST_US, end_us: int = LATEST_US) -> Columns:
        self.check()
        posts = self.event.posts(block)
        low, high = np.searchsorted(posts.time_us, [start_us, end_us])
        return posts.slice(low, high) if self.is_whole else posts.take(self.rows(block, start_us, end_us))

    def rows(self, block: Block, start_us: int, end_us: int) -> Ints:
        """Return where the frame's posts lie in a block."""
        own = self._range(block, start_us, end_us)
        return (
            np.arange(own.start, own.stop)
            if self.is_whole
            else own.start + self._mask(block)[own].nonzero()[0]
        )

    def bodies(self, posts: Columns) -> list[Body]:
        """Read the bodies of any of the event's posts."""
        blocks = self.event.blocks
        found: dict[int, Body] = {}
        homes = np.array(
            [bisect_right(blocks, time_us, key=_FIRST) - 1 for time_us in posts.time_us.tolist()]
        )
        for home in np.unique(homes).tolist():
            own, held = np.flatnonzero(homes == home).tolist(), self.event.posts(blocks[home])
            rows = np.array([held.place_of(posts, post) for post in own])
            found.update(zip(own, self.event.bodies(blocks[home]).read(rows), strict=True))
        return [found[post] for post in range(len(posts))]

    def copies(self, keys: Ints, start_us: int, end_us: int) -> Ints:
        """Count the frame's posts that have each of these copy keys."""
        counts = np.zeros(len(keys), np.int64)
        for block, size in self.parts(start_us, end_us):
            if size == block.count:
                held = self._copy_keys(block)
            else:
                held = np.sort(self.event.posts(block).copy_key[self.rows(block, start_us, end_us)])
            counts += held.searchsorted(keys, "right") - held.searchsorted(keys)
        return counts

    def counts(self, start_us: int, end_us: int, step_us: int = MINUTE_US) -> Counts:
        """Count the frame's posts by topic, in steps that divide `step_us`."""
        if step_us % MINUTE_US:
            return Counts.merged([Counts.of(run, SECOND_US) for run in self.runs(start_us, end_us)])
        return Counts.merged(self.cells(COUNTS, start_us, end_us))

    def volume(self, start_us: int, end_us: int, step_us: int) -> Iterator[tuple[Ints, Ints | int]]:
        """Yield times in the frame, as exact as steps of this length need them, and the posts at each."""
        if self.is_whole and step_us % MINUTE_US == 0:
            yield from ((totals.minutes_us, totals.volume) for totals in self.cells(TOTALS, start_us, end_us))
        else:
            for block, _ in self.parts(start_us, end_us):
                yield self.event.posts(block).time_us[self.rows(block, start_us, end_us)], 1

    def cells(
        self, kind: CellKind[Value], start_us: int = EARLIEST_US, end_us: int = LATEST_US, level: int = -1
    ) -> list[Value]:
        """Return cells that hold just the frame's posts, in time order, of groups up to a level's size."""
        groups = grouped(self.parts(start_us, end_us), LEVELS[level])
        return [self.cell(kind, group, start_us, end_us) for group in groups]

    def pieces(self, kind: CellKind[Value], start_us: int, end_us: int) -> Iterator[Value | Columns]:
        """Yield the frame in time order: the largest stored cells within it, and the posts between."""

        def walk(parts: Sequence[Part], level: int) -> Iterator[Value | Columns]:
            for group in grouped(parts, LEVELS[level]):
                if all(size == block.count for block, size in group):
                    yield self.cell(kind, group, start_us, end_us)
                elif level and len(group) > 1:
                    yield from walk(group, level - 1)
                else:
                    yield Columns.joined([self.posts(block, start_us, end_us) for block, _ in group])

        return walk(self.parts(start_us, end_us), len(LEVELS) - 1)

    def cell(
        self,
        kind: CellKind[Value],
        parts: Sequence[Part],
        start_us: int = EARLIEST_US,
        end_us: int = LATEST_US,
    ) -> Value:
        """Return one group's cell: the stored one if all its blocks are whole, else one made on the spot."""

        def make() -> Value:
            size, model = sum(part.size for part in parts), self.event.model
            smaller = [most for most in LEVELS if most < size]
            if not smaller or len(parts) == 1:
                return kind.of(
                    Columns.joined([self.posts(block, start_us, end_us) for block, _ in parts]), model
                )
            groups = grouped(parts, smaller[-1])
            return kind.merged([self.cell(kind, group, start_us, end_us) for group in groups], model)

        blocks = [block for block, size in parts if size == block.count]
        if len(blocks) == len(parts) and (self.is_whole or self._are_neighbours(blocks)):
            return self.event.derived(kind, blocks, make)
        return kind.decode(kind.encode(make()))  # as a stored cell would be, to the last bit

    def storable(self) -> Iterator[tuple[Kind[Any], Sequence[Block], Callable[[], object]]]:
        """List all that is worth storing for the event, the smaller first, each with a call that gets it."""
        parts = self.parts()
        for block, _ in parts:
            yield WORDS, [block], partial(self._words, block)
            yield COPY_KEYS, [block], partial(self._copy_keys, block)
        for most in LEVELS:
            for group in grouped(parts, most):
                blocks = [part.block for part in group]
                yield from ((kind, blocks, partial(self.cell, kind, group)) for kind in CELL_KINDS)

    def _are_neighbours(self, blocks: Sequence[Block]) -> bool:
        low, high = (bisect_left(self.event.blocks, blocks[at].first_us, key=_FIRST) for at in (0, -1))
        return high - low + 1 == len(blocks)

    def _count(self, block: Block, start_us: int, end_us: int) -> int:
        own = self._range(block, start_us, end_us)
        return int(own.stop - own.start if self.is_whole else np.count_nonzero(self._mask(block)[own]))

    def _range(self, block: Block, start_us: int, end_us: int) -> slice:
        if start_us <= block.first_us and block.last_us < end_us:
            return slice(0, block.count)
        return slice(*np.searchsorted(self.event.posts(block).time_us, [start_us, end_us]).tolist())

    def _mask(self, block: Block) -> Mask:
        if block.start_us not in self._masks:
            self.check()
            if (query := self.filter.query) is None:
                keep = np.ones(block.count, bool)
            else:
                keep = self._words(block).matches(query, partial(self._texts, block))
            if self.filter.reads_columns and keep.any():
                keep = keep & self.filter.passes(self.event.posts(block))
            self._masks[block.start_us] = keep
        return self._masks[block.start_us]

    def _texts(self, block: Block, rows: Ints | EllipsisType = ...) -> list[str]:
        return [body.text for body in self.event.bodies(block).read(rows)]

    def _words(self, block: Block) -> WordIndex:
        return self.event.derived(WORDS, [block], lambda: WordIndex.of(self._texts(block)))

    def _copy_keys(self, block: Block) -> Ints:
        return self.event.derived(COPY_KEYS, [block], lambda: np.sort(self.event.posts(block).copy_key))
