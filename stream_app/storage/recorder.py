"""Taking posts, edits and removals into the record, so that the outcome depends on their set alone."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from offline.base.kernels import Ints, Mask
from offline.posts.post import Removal
from stream_app.engine.grid.columns import Columns
from stream_app.storage.catalog import Piece
from stream_app.storage.draft import Draft
from stream_app.storage.index import KeyIndex
from stream_app.storage.pieces import MARKS, Pieces, marks_name
from stream_app.storage.record.identity import Ids, ids_of, states_of
from stream_app.storage.record.records import Records, State, mixed
from stream_app.storage.record.removals import marks_asked, marks_borne, marks_left, short_marks
from stream_app.storage.record.runs import Run, joined_records
from stream_app.storage.values import Cache, Values

INDEX_CACHE_BYTES = 512 << 20
"""For the pieces' marks and the index of ids, all over which ids are looked up unless they rise."""


class _Held(NamedTuple):
    home: int
    piece: Piece
    rows: Ints
    records: Records


class Recorder:
    """The index of ids gives a record's time, doubled, and 1 more if the id is its `version_of`."""

    def __init__(self, draft: Draft, pieces: Pieces) -> None:
        self.withdrawn: list[Columns] = []
        """The columns of posts that ceased to stand, or never did. The caller empties it."""
        self._draft, self._catalog, self._pieces = draft, draft.catalog, pieces
        self._values = values = Values(draft.values.get, Cache(INDEX_CACHE_BYTES))
        self._ids = KeyIndex(draft.catalog.ids, values)
        self._marks = KeyIndex(draft.catalog.marks, values)
        self._unswept: list[Ints] = []

    def count(self, **more: int) -> None:
        accounts = self._catalog.accounts
        sums = {name: getattr(accounts, name) + count for name, count in more.items()}
        self._catalog.accounts = msgspec.structs.replace(accounts, **sums)

    def add(self, run: Run) -> None:
        states = self._reconcile(run.records, run.records)
        self._pieces.insert(run, states)
        ids = ids_of(run.records)
        kept = states[ids.rows] != State.REPEATED
        self._ids.add(ids.keys[kept], (2 * ids.times_us + ids.named)[kept], self._draft.put)
        self.count(records=len(run))
        if run.columns is not None and (gone := np.isin(states, (State.REPLACED, State.REMOVED))).any():
            self.withdrawn.append(run.columns.where(gone))

    def remove(self, removals: Sequence[Removal]) -> None:
        """Posts that come later are removed as they come, and those that are held by the next `sweep`."""
        self.count(removals=self._mark(marks_asked(removals)))

    def sweep(self) -> None:
        """Remove the held posts that bear a new mark, and then their reposts."""
        while self._unswept:
            marks, self._unswept = np.unique(np.concatenate(self._unswept)), []
            marked = []
            for piece in self._may_bear(short_marks(marks)):
                records = self._pieces.records(piece)
                rows, borne = marks_borne(records)
                marked.append(records.take(np.unique(rows[_among(borne, marks)])))
            self._reconcile(records := joined_records(marked), records[:0])

    def _may_bear(self, marks: Ints) -> Iterator[Piece]:
        derived = self._catalog.generation.derived if self._catalog.generation else {}
        for piece in (piece for block in self._catalog.blocks for piece in block.pieces):
            serial = derived.get(marks_name(piece))
            if not serial or _among(*sorted((marks, self._values.load(serial, MARKS.decode)), key=len)).any():
                yield piece

    def _reconcile(self, about: Records, new: Records) -> Ints:
        """Bring the held relatives of some records up to date with `new` ones, whose states are returned."""
        held = self._relatives(about)
        records = joined_records([*(own.records for own in held), new])
        states, removed = states_of(records, self._marked(records))
        self._mark(marks_left(records[removed]))
        self.count(removed=int((states == State.REMOVED).sum() - (records["state"] == State.REMOVED).sum()))
        low = 0
        for home, piece, rows, own in held:
            now, low = states[low : low + len(rows)], low + len(rows)
            if (changed := now != own["state"]).any():
                gone = self._pieces.restate(home, piece, rows[changed], now[changed])
                self.withdrawn += [] if gone is None else [gone]
        return states[low:]

    def _relatives(self, records: Records) -> list[_Held]:
        """Find the held records that may be of the same posts, through any chain of ids."""
        places: Ints = np.empty((2, 0), np.uint64)
        held: list[_Held] = []
        while True:
            wider = np.concatenate([places, self._places(ids_of(records))], axis=1)
            wider = wider[:, np.unique(mixed(*wider), return_index=True)[1]]
            if wider.shape == places.shape:
                return held
            places, held = wider, list(self._held_at(wider[0], wider[1].view(np.int64)))
            records = joined_records([own.records for own in held])

    def _places(self, ids: Ids) -> Ints:
        """Return keys, and under them the times at which related records have them."""
        at, values = self._ids.find(ids.keys)
        # Row numbers restart in each file, and only an explicit version joins them across times.
        near = ~ids.weak[at] | ids.named[at] | (values & 1 == 1) | (values >> 1 == ids.times_us[at])
        return np.stack([ids.keys[at[near]], (values[near] >> 1).view(np.uint64)])

    def _held_at(self, keys: Ints, times_us: Ints) -> Iterator[_Held]:
        wanted = np.unique(mixed(keys, times_us))
        for home in np.unique(self._pieces.homes(times_us)).tolist():
            for piece in self._catalog.blocks[home].pieces:
                ids = ids_of(records := self._pieces.records(piece))
                if len(rows := np.unique(ids.rows[_among(mixed(ids.keys, ids.times_us), wanted)])):
                    yield _Held(home, piece, rows, records.take(rows))

    def _marked(self, records: Records) -> Mask:
        marked = np.zeros(len(records), bool)
        if self._marks:
            rows, borne = marks_borne(records)
            marked[rows[self._marks.has(borne)]] = True
        return marked

    def _mark(self, marks: Ints) -> int:
        """Keep marks, and return how many are new."""
        marks = np.unique(marks)
        if len(marks := marks[~self._marks.has(marks)]):
            self._marks.add(marks, np.zeros(len(marks), np.int64), self._draft.put)
            self._unswept.append(marks)
        return len(marks)


def _among(keys: Ints, ascending: Ints) -> Mask:
    found: Mask = ascending[np.searchsorted(ascending[:-1], keys)] == keys
    return found
