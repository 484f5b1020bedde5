"""An event's posts under one filter: the one way from a frame to its posts, its counts and its cells."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from operator import attrgetter
from types import EllipsisType
from typing import Any, Self

import numpy as np
from msgspec.structs import replace

from offline.base.kernels import Ints
from offline.base.times import EARLIEST_US, LATEST_US, MINUTE_US, SECOND_US
from stream_app.engine.bodies import Body
from stream_app.engine.filters import Filter
from stream_app.engine.grid.blocks import LEVELS, Block, Kind, Part, Place, Stored, Value, grouped
from stream_app.engine.grid.columns import Brief, Columns
from stream_app.engine.grid.counts import Counts
from stream_app.engine.grid.stored_cells import BRIEFS, CELL_KINDS, COPY_KEYS, COUNTS, TOTALS, WORDS, CellKind
from stream_app.engine.search import WordIndex, search_for
from stream_app.engine.tallies import count_by_interval, count_by_key

_EVERYTHING = Filter()
_FIRST, _LAST, _SIZE = attrgetter("first_us"), attrgetter("last_us"), attrgetter("size")


class Selection:
    """Reads only the blocks that a frame touches. Make one for each answer: it keeps the rows that pass.

    `check` is called before each block is read, and may raise to end an answer that nobody awaits.
    """

    def __init__(
        self, event: Stored, filter: Filter = _EVERYTHING, check: Callable[[], None] = lambda: None
    ) -> None:
        self.event = event
        self.filter = filter
        self.is_whole = filter == _EVERYTHING
        self.check = check
        self._search = None if filter.query is None else search_for(filter.query)
        self._reads_columns = filter.reads_columns
        self._passing: dict[int, Ints] = {}
        self._parts: dict[tuple[int, int], list[Part]] = {}

    def narrowed(self, **more: Any) -> Self:
        narrower = replace(self.filter, **more)
        return self if narrower == self.filter else type(self)(self.event, narrower, self.check)

    def parts(self, start_us: int = EARLIEST_US, end_us: int = LATEST_US) -> list[Part]:
        """Return the blocks that have posts of the frame, each with their number."""
        if (start_us, end_us) not in self._parts:
            self._parts[start_us, end_us] = [
                Part(block, size)
                for block in self.touched(start_us, end_us)
                if (size := self._count(block, start_us, end_us))
            ]
        return self._parts[start_us, end_us]

    def touched(self, start_us: int, end_us: int) -> Sequence[Block]:
        blocks = self.event.blocks
        return blocks[bisect_left(blocks, start_us, key=_LAST) : bisect_left(blocks, end_us, key=_FIRST)]

    def runs(self, start_us: int, end_us: int) -> Iterator[Columns]:
        """Yield the frame's posts in time order, a block at a time."""
        return (self.posts(part.block, start_us, end_us) for part in self.parts(start_us, end_us))

    def briefs(self, start_us: int, end_us: int, *, backwards: bool = False) -> Iterator[Brief]:
        """Like `runs`, for counting. Only the order of the blocks goes `backwards`."""
        for block, size in self.parts(start_us, end_us)[:: -1 if backwards else 1]:
            self.check()
            brief = self._brief(block)
            if size < block.count:
                rows = self.rows(block, start_us, end_us)
                brief = Brief._make(column.take(rows) for column in brief)
            yield brief

    def time_at(self, rank: int, start_us: int, end_us: int) -> int:
        ((block, row),) = self.places([rank], start_us, end_us)
        return int(self._brief(block).time_us[row])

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
        if self.is_whole:
            return posts.slice(*self._range(block, start_us, end_us))
        return posts.take(self.rows(block, start_us, end_us))

    def rows(self, block: Block, start_us: int, end_us: int) -> Ints:
        """Return where the frame's posts lie in a block."""
        if self.is_whole:
            return np.arange(*self._range(block, start_us, end_us), dtype=np.int32)
        if (rows := self._passing.get(block.start_us)) is None:
            rows = self._passing[block.start_us] = self._filtered(block)
        if not len(rows) or (start_us <= block.first_us and block.last_us < end_us):
            return rows
        low, high = self._range(block, start_us, end_us)
        return rows[bisect_left(rows.data, low) : bisect_left(rows.data, high)]

    def places(self, ranks: Iterable[int], start_us: int, end_us: int) -> list[Place]:
        """Find the frame's posts that have these ranks in time."""
        parts, places = self.parts(start_us, end_us), list[Place]()
        firsts, low, high = [0, *accumulate(map(_SIZE, parts))], 0, 0
        for rank in ranks:
            if not low <= rank < high:
                home = bisect_right(firsts, rank) - 1
                block, low, high = parts[home].block, firsts[home], firsts[home + 1]
                rows = self.rows(block, start_us, end_us)
            places.append((block, rows.item(rank - low)))
        return places

    def place_of(self, posts: Columns, post: int) -> Place:
        """Find any of the event's posts."""
        block = self.event.blocks[bisect_right(self.event.blocks, posts.time_us.item(post), key=_FIRST) - 1]
        return block, self.event.posts(block).place_of(posts, post)

    def bodies(self, posts: Columns) -> list[Body]:
        """Read the bodies of any of the event's posts, a block at a time."""
        found: dict[int, Body] = {}
        for post in np.argsort(posts.time_us).tolist():
            block, row = self.place_of(posts, post)
            found[post] = self.event.bodies(block).one(row)
        return [found[post] for post in range(len(posts))]

    def copies(self, keys: Iterable[int], start_us: int, end_us: int) -> dict[int, int]:
        """Count the frame's posts that have each of a few copy keys."""
        distinct = sorted(set(keys))
        wanted, counts = np.array(distinct, np.uint64), np.zeros(len(distinct), np.int64)
        for block, size in self.parts(start_us, end_us) if distinct else ():
            if size == block.count:
                held = self._copy_keys(block)
                counts += held.searchsorted(wanted, "right") - held.searchsorted(wanted)
            else:
                count_by_key(self._brief(block).copy_key, self.rows(block, start_us, end_us), wanted, counts)
        return dict(zip(distinct, counts.tolist(), strict=True))

    def counts(self, start_us: int, end_us: int, step_us: int = MINUTE_US) -> Counts:
        """Count the frame's posts by topic, in steps that divide `step_us`."""
        if self.is_whole and step_us % MINUTE_US == 0:
            return Counts.merged(self.cells(COUNTS, start_us, end_us))
        step_us = SECOND_US if step_us % MINUTE_US else MINUTE_US
        return Counts.merged([Counts.of(brief, step_us) for brief in self.briefs(start_us, end_us)])

    def volume(self, start_us: int, end_us: int, edges_us: Ints) -> Ints:
        """Count the frame's posts in each interval between some edges that cover it."""
        volume = np.zeros(len(edges_us) - 1, np.int64)
        if self.is_whole and not (edges_us % MINUTE_US).any():
            for totals in self.cells(TOTALS, start_us, end_us):
                np.add.at(volume, edges_us.searchsorted(totals.minutes_us, "right") - 1, totals.volume)
        else:
            for block in self.touched(start_us, end_us):
                if len(rows := self.rows(block, start_us, end_us)):
                    count_by_interval(self._brief(block).time_us, rows, edges_us, volume)
        return volume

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
            yield BRIEFS, [block], partial(self._brief, block)
            yield COPY_KEYS, [block], partial(self._copy_keys, block)
        for most in LEVELS:
            for group in grouped(parts, most):
                blocks = [part.block for part in group]
                yield from ((kind, blocks, partial(self.cell, kind, group)) for kind in CELL_KINDS)

    def _are_neighbours(self, blocks: Sequence[Block]) -> bool:
        low, high = (bisect_left(self.event.blocks, blocks[at].first_us, key=_FIRST) for at in (0, -1))
        return high - low + 1 == len(blocks)

    def _count(self, block: Block, start_us: int, end_us: int) -> int:
        if not self.is_whole:
            return len(self.rows(block, start_us, end_us))
        low, high = self._range(block, start_us, end_us)
        return high - low

    def _range(self, block: Block, start_us: int, end_us: int) -> tuple[int, int]:
        if start_us <= block.first_us and block.last_us < end_us:
            return 0, block.count
        low, high = self._brief(block).time_us.searchsorted((start_us, end_us)).tolist()
        return low, high

    def _filtered(self, block: Block) -> Ints:
        """Return the rows of a block that pass the filter."""
        self.check()
        if self._search is None:
            return np.flatnonzero(self.filter.passes(self.event.posts(block))).astype(np.int32)
        rows = self._words(block).matches(self._search, partial(self._texts, block))
        if self._reads_columns and len(rows):
            rows = rows[self.filter.passes(self.event.posts(block))[rows]]
        return rows

    def _texts(self, block: Block, rows: Ints | EllipsisType = ...) -> list[str]:
        return [body.text for body in self.event.bodies(block).read(rows)]

    def _words(self, block: Block) -> WordIndex:
        return self.event.derived(WORDS, [block], lambda: WordIndex.of(self._texts(block)))

    def _brief(self, block: Block) -> Brief:
        return self.event.derived(BRIEFS, [block], lambda: self.event.posts(block).brief())

    def _copy_keys(self, block: Block) -> Ints:
        return self.event.derived(COPY_KEYS, [block], lambda: np.sort(self.event.posts(block).copy_key))
