"""The one writer of an event, in a folder and on a Kafka worker alike."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any, cast

import msgspec
import numpy as np

from offline.base.progress import Progress, silent
from offline.model.model import Model
from offline.model.packing import pack_model, unpack_model
from offline.pictures.picture import Picture
from offline.posts.post import Removal
from stream_app.engine.grid.blocks import LEVELS, Kind, Part, grouped, name_of
from stream_app.engine.grid.counts import term_bits
from stream_app.engine.grid.stored_cells import DERIVATION
from stream_app.engine.keys import picture_key
from stream_app.engine.selection import Selection
from stream_app.storage.catalog import Generation, StoredBlock, stored_picture_key
from stream_app.storage.draft import Draft
from stream_app.storage.pieces import MARKS, Pieces, marks_name
from stream_app.storage.reader import COLUMNS, StoredEvent, columns_name, derived_name
from stream_app.storage.record.runs import Run, columns_of
from stream_app.storage.recorder import Recorder
from stream_app.storage.store import Store
from stream_app.storage.values import Cache

THREADS = 2
_TASKS_A_TURN = 4
_KEPT_RUNS = 32

_Task = tuple[Kind[Any], Callable[[], object]]


class Writer:
    """Nothing that it does is seen or kept before `commit`. Use it from one thread at a time."""

    def __init__(self, store: Store, cache: Cache | None = None) -> None:
        self.draft = Draft(store, cache or Cache())
        self.catalog = self.draft.catalog
        self.pieces = Pieces(self.draft)
        self._recorder = Recorder(self.draft, self.pieces)
        self._runs: deque[tuple[int, int]] = deque(maxlen=_KEPT_RUNS)
        """The latest first: the serial from which on blocks got a run's posts, and their number."""
        self._names: dict[str, list[str]] = {}
        self.catalog.coming = None
        if (old := self.catalog.generation) and old.derivation != DERIVATION:
            fresh = {"serial": self.draft.serial(), "derivation": DERIVATION, "derived": {}}
            self.catalog.generation = msgspec.structs.replace(old, **fresh)

    @property
    def model(self) -> Model | None:
        generation = self.catalog.generation
        return self.draft.values.load(generation.model, unpack_model) if generation else None

    @property
    def count(self) -> int:
        return sum(block.count for block in self.catalog.blocks)

    def absorb(self, run: Run) -> None:
        """Take in posts. Their columns, if they have any, must be those of `model`."""
        if not len(run):
            return
        if run.columns is None and (model := self.model):
            run = replace(run, columns=columns_of(model, run.records, run.bodies.read()))
        self._runs.appendleft((self.catalog.next_serial, len(run)))
        self._recorder.add(run)
        if self.draft.is_full:
            if not self.catalog.coming:  # the caller's next run may have this model's columns too
                self.settle(patient=True)
            self.draft.spill()

    def reject(self, count: int) -> None:
        self._recorder.count(rejected=count)

    def remove(self, removals: Sequence[Removal]) -> None:
        if removals:
            self._recorder.remove(removals)

    def keep(self, picture: Picture) -> None:
        self.draft.put_at(stored_picture_key(picture_key(picture.digest)), msgspec.msgpack.encode(picture))
        if self.draft.is_full:
            self.draft.spill()

    def begin(self, model: Model, *, trained_at: int | None = None, learnt_here: bool = False) -> None:
        """Start a generation. It replaces the present one when `settle` has derived all with it."""
        put = self.draft.put
        self.catalog.coming = Generation(
            serial=self.draft.serial(),
            model=put(pack_model(model)),
            fingerprints=[model.fingerprint],
            derivation=DERIVATION,
            trained_at=trained_at,
            withdrawn=None if learnt_here or self.count else put(bytes(len(model.terms) // 8 + 1)),
        )

    def settle(
        self,
        *,
        patient: bool = False,
        recent: int = 1,
        enough: Callable[[], bool] = lambda: False,
        progress: Progress = silent,
    ) -> bool:
        """Merge each block's pieces and store what is derived from them; return whether that is done.

        If `patient`, leave the blocks that got the `recent` last posts and will probably get more; readers
        make their cells on the spot. It pauses once there is `enough`, and the next call goes on.
        """
        self.sweep()
        busy = self._busy(recent) if patient else set()
        for block in list(self.catalog.blocks):
            if len(block.pieces) > 1 and block.start_us not in busy:
                self.pieces.merge(block.start_us)
                if self._pause(enough):
                    return False
        generation = self.catalog.coming or self.catalog.generation
        if generation is None:
            return True
        derived = generation.derived
        lacking = (blocks for blocks, names in self._groups() if not all(map(derived.__contains__, names)))
        wanted = dict(task for blocks in lacking for task in self._derivable(generation, blocks, busy))
        tasks = [task for task in wanted.items() if task[0] not in derived]
        with ThreadPoolExecutor(THREADS) as threads:
            for low in range(0, len(tasks), _TASKS_A_TURN):
                turn = dict(tasks[low : low + _TASKS_A_TURN])
                made = list(threads.map(lambda task: task[0].encode(task[1]()), turn.values()))
                generation.derived.update(zip(turn, map(self.draft.put, made), strict=True))
                progress("Filling the grid", low + len(turn), len(tasks))
                if self._pause(enough) and low + len(turn) < len(tasks):
                    return False
        self.catalog.generation, self.catalog.coming = generation, None
        return True

    def commit(self) -> None:
        self.sweep()
        self._forget_stale()
        self.draft.commit()

    def event(self) -> StoredEvent:
        """Return the event as it is now, until the next change. It must have a model."""
        assert self.catalog.generation
        return StoredEvent(self.catalog, self.catalog.generation, self.draft.values)

    def _busy(self, recent: int) -> set[int]:
        since = self.catalog.next_serial
        for serial, count in self._runs:
            since, recent = serial if recent > 0 else since, recent - count
        return {block.start_us for block in self.catalog.blocks if block.serial >= since}

    def _pause(self, enough: Callable[[], bool]) -> bool:
        if self.draft.is_full:
            self._forget_stale()
            self.draft.spill()
        return enough()

    def _groups(self) -> list[tuple[list[StoredBlock], list[str]]]:
        """Return the largest groups of blocks, each with the names of all that is derived from it.

        Only a group that has changed is listed again, so a commit to a large event stays cheap.
        """
        generation, known, groups = self.catalog.coming or self.catalog.generation, self._names, []
        assert generation
        self._names = {}
        for group in grouped(
            [Part(each, each.count) for each in self.catalog.blocks if each.count], LEVELS[-1]
        ):
            blocks = cast(list[StoredBlock], [part.block for part in group])
            name = name_of(blocks)
            self._names[name] = known.get(name) or list(dict(self._derivable(generation, blocks, set())))
            groups.append((blocks, self._names[name]))
        return groups

    def _derivable(
        self, generation: Generation, blocks: list[StoredBlock], busy: set[int]
    ) -> Iterator[tuple[str, _Task]]:
        event = StoredEvent(
            msgspec.structs.replace(self.catalog, blocks=blocks), generation, self.draft.values
        )
        for piece in (piece for block in event.blocks for piece in block.pieces if piece.count):
            yield columns_name(piece), (COLUMNS, partial(event.columns, piece))
        for piece in (piece for block in blocks if block.start_us not in busy for piece in block.pieces):
            yield marks_name(piece), (MARKS, partial(self.pieces.marks, piece))
        for kind, group, make in Selection(event).storable():
            if not busy or busy.isdisjoint(block.start_us for block in group):
                yield derived_name(kind, group), (kind, make)

    def _forget_stale(self) -> None:
        for generation in filter(None, (self.catalog.generation, self.catalog.coming)):
            held = generation.derived
            generation.derived = {
                name: held[name] for _, names in self._groups() for name in names if name in held
            }

    def sweep(self) -> None:
        """Apply new removals, and note the terms of the posts that went, for `purge`."""
        self._recorder.sweep()
        generation, model, gone = self.catalog.generation, self.model, self._recorder.withdrawn
        if gone and generation and model and generation.withdrawn:
            bits = np.frombuffer(self.draft.values.packed(generation.withdrawn), np.uint8).copy()
            for posts in gone:
                own = term_bits(posts, model)
                bits[: len(own)] |= own
            generation.withdrawn = self.draft.put(bits.tobytes())
        gone.clear()
