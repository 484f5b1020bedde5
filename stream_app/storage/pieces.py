"""Keeping records in blocks: adding pieces, merging them, and halving a block that has grown too large."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from operator import attrgetter

import numpy as np

from offline.base.kernels import Ints
from stream_app.engine.bodies import Bodies
from stream_app.engine.grid.blocks import LEVELS, Kind
from stream_app.engine.grid.columns import Columns
from stream_app.storage.catalog import ALL_TIME_US, Piece, StoredBlock
from stream_app.storage.draft import Draft
from stream_app.storage.reader import columns_name
from stream_app.storage.record.records import RECORD, Records, State
from stream_app.storage.record.removals import marks_borne, short_marks
from stream_app.storage.record.runs import Run, joined_records

MARKS = Kind[Ints]("marks", lambda marks: marks.tobytes(), lambda packed: np.frombuffer(packed, "<u4"))
"""The `short_marks` that a piece bears, so that a removal reads only the pieces that it may touch."""
_NONE = np.empty(0, RECORD)


class Pieces:
    """A record that does not stand is kept without its body, as a trace, so that order never matters."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._catalog = draft.catalog

    def homes(self, times_us: Ints) -> Ints:
        """Return the index of the block of each time."""
        return np.searchsorted([block.start_us for block in self._catalog.blocks], times_us, "right") - 1

    def records(self, piece: Piece) -> Records:
        return np.frombuffer(self._draft.values.packed(piece.records), RECORD)

    def marks(self, piece: Piece) -> Ints:
        return short_marks(marks_borne(self.records(piece))[1])

    def insert(self, run: Run, states: Ints) -> None:
        traces = _traces(run.records, states)
        order = run.order()
        order = order[states[order] == State.STANDING]
        homes, trace_homes = self.homes(run.records["time_us"][order]), self.homes(traces["time_us"])
        for home in np.union1d(homes, trace_homes)[::-1].tolist():
            low, high = np.searchsorted(homes, [home, home + 1])
            self._add(home, run.take(order[low:high]), traces[trace_homes == home])

    def restate(self, home: int, piece: Piece, rows: Ints, states: Ints) -> Columns | None:
        """Give rows of a piece states other than STANDING; return the columns of those that stood."""
        (run, _), records, block = self._load([piece]), self.records(piece), self._catalog.blocks[home]
        all_states = records["state"].copy()
        all_states[rows] = states
        new = self._store(
            run.take(np.flatnonzero(all_states == State.STANDING)), _traces(records, all_states)
        )
        pieces = [*(other for other in block.pieces if other != piece), *new]
        self._catalog.blocks[home] = self._block(block.start_us, pieces)
        return None if run.columns is None else run.columns.take(rows[rows < piece.count])

    def merge(self, start_us: int) -> None:
        """Make one piece of a block."""
        home = bisect_right(self._catalog.blocks, start_us, key=attrgetter("start_us")) - 1
        pieces = self._catalog.blocks[home].pieces
        self._catalog.blocks[home] = self._block(start_us, self._store(*self._load(pieces)))

    def _add(self, home: int, run: Run, traces: Records) -> None:
        blocks = self._catalog.blocks
        block, size = blocks[home], len(run) + len(traces)
        times_us = {*run.records["time_us"][[0, -1]].tolist()} if len(run) else set()
        times_us |= {block.first_us, block.last_us} if block.count else set()
        too_large = block.count + len(run) > LEVELS[0] and len(times_us) > 1
        kept, merging = list(block.pieces), []
        while kept and (too_large or kept[-1].size <= 2 * size):
            merging.append(kept.pop())
            size += merging[-1].size
        if merging:
            run, traces = self._load(merging[::-1], run, traces)
        if too_large:
            end_us = blocks[home + 1].start_us if home + 1 < len(blocks) else ALL_TIME_US
            times = np.ascontiguousarray(run.records["time_us"])
            blocks[home : home + 1] = self._halved(block.start_us, end_us, run, times, traces)
        else:
            blocks[home] = self._block(block.start_us, [*kept, *self._store(run, traces)])

    def _halved(
        self, start_us: int, end_us: int, run: Run, times_us: Ints, traces: Records
    ) -> Iterator[StoredBlock]:
        low, high = np.searchsorted(times_us, [start_us, end_us])
        if high - low <= LEVELS[0] or times_us[low] == times_us[high - 1]:
            own = traces[(start_us <= traces["time_us"]) & (traces["time_us"] < end_us)]
            yield self._block(start_us, self._store(run.slice(low, high), own))
        else:
            middle_us = (start_us + end_us) // 2
            yield from self._halved(start_us, middle_us, run, times_us, traces)
            yield from self._halved(middle_us, end_us, run, times_us, traces)

    def _block(self, start_us: int, pieces: Sequence[Piece]) -> StoredBlock:
        standing = [piece for piece in pieces if piece.count]
        return StoredBlock(
            start_us,
            sum(piece.count for piece in standing),
            min((piece.first_us for piece in standing), default=0),
            max((piece.last_us for piece in standing), default=0),
            self._draft.serial() if pieces else 0,
            tuple(pieces),
        )

    def _load(
        self, pieces: Sequence[Piece], more: Run | None = None, traces: Records = _NONE
    ) -> tuple[Run, Records]:
        """Return the standing posts of some pieces and of `more`, in order, and all their traces."""
        values, generation = self._draft.values, self._catalog.generation
        runs, all_traces = [], [traces]
        for piece in pieces:
            records = self.records(piece)
            all_traces.append(records[piece.count :])
            if piece.count:
                serial = generation and generation.derived.get(columns_name(piece))
                columns = Columns.decode(values.packed(serial)) if serial else None
                runs.append(Run(records[: piece.count], Bodies.decode(values.packed(piece.bodies)), columns))
        run = Run.joined(runs if more is None else [*runs, more])
        return run.take(run.order()), joined_records(all_traces)

    def _store(self, run: Run, traces: Records) -> list[Piece]:
        if not len(run) + len(traces):
            return []
        first_us, last_us = run.records["time_us"][[0, -1]].tolist() if len(run) else (0, 0)
        put, generation = self._draft.put, self._catalog.generation
        records = put(joined_records([run.records, traces]).tobytes())
        piece = Piece(records, put(run.bodies.encode()), len(run) + len(traces), len(run), first_us, last_us)
        if generation and run.columns is not None:
            generation.derived[columns_name(piece)] = put(run.columns.encode())
        return [piece]


def marks_name(piece: Piece) -> str:
    return f"{MARKS.name}/{piece.records}"


def _traces(records: Records, states: Ints) -> Records:
    rows = np.flatnonzero((states == State.REPLACED) | (states == State.REMOVED))
    traces = records.take(rows)
    traces["state"] = states[rows]
    return traces
