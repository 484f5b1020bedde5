"""The texts that a frame has more than once, for rankings in which all of a text's posts have a say."""

from collections.abc import Iterable, Iterator

import numpy as np

from offline.base.kernels import Ints
from stream_app.engine.summaries.frame import Frame
from stream_app.engine.summaries.ranking import Scored, runs_of, size_of
from stream_app.engine.summaries.vectors import best_first, first_of_each


class Repeats:
    """Finding them takes 10 bytes of memory a post for a moment."""

    def __init__(self, frame: Frame) -> None:
        keys, done = np.empty(size_of(frame), np.uint64), 0
        briefs = frame.selection.briefs(frame.start_us, frame.end_us)
        for run in briefs if frame.held is None else [frame.held.brief()]:
            keys[done : done + len(run.copy_key)] = run.copy_key
            done += len(run.copy_key)
        keys.sort()
        again = np.zeros(len(keys) + 1, np.bool_)
        np.equal(keys[1:], keys[:-1], out=again[1:-1])
        firsts, lasts = np.flatnonzero(again[1:] != again[:-1]).reshape(-1, 2).T
        self.keys = keys[firsts]
        self.copies = lasts - firsts + 1

    def find(self, keys: Ints) -> tuple[Ints, Ints]:
        """Return the ascending places of those copy keys that are repeated, and the number of each's text."""
        order = np.argsort(keys)  # ascending keys are found several times as fast
        texts = np.empty(len(keys), np.int64)
        texts[order] = self.keys[:-1].searchsorted(keys[order])
        places = np.flatnonzero(self.keys[texts] == keys) if len(self.keys) else order[:0]
        return places, texts[places]

    def best_copies(self, batches: Iterable[Scored]) -> Iterator[Scored]:
        """Of batches in time order, keep each text's post with the highest score, whatever its tier."""
        held = self._none()
        for batch in batches:
            places, texts = self.find(batch.copy_key)
            own = first_of_each(texts, best_first(batch.score[places]))
            own = own[batch.score[places[own]] > held.score[texts[own]]]
            for column, better in zip(held, batch.take(places[own]), strict=True):
                column[texts[own]] = better
            yield _without(batch, places)
        yield held

    def by_reposts(self, frame: Frame, *, unfold: bool = False) -> Iterator[Scored]:
        """Score posts by the export's count.

        A text's earliest post has the highest count of any of its posts, or the number of its other copies
        if that is more. Those others are left out unless `unfold`.
        """
        earliest = self._none()
        earliest.score[:] = self.copies - 1
        for rank, run in runs_of(frame):
            batch = Scored.of(rank, run, run.reposts.clip(0))
            places, texts = self.find(run.copy_key)
            np.maximum.at(earliest.score, texts, batch.score[places])
            np.minimum.at(earliest.rank, texts, batch.rank[places])
            yield _without(batch, places[earliest.rank[texts] == batch.rank[places]] if unfold else places)
        yield earliest

    def _none(self) -> Scored:
        """For each text, a post that any other beats."""
        count = len(self.keys)
        ranks = np.full(count, np.iinfo(np.int64).max)
        return Scored(ranks, np.full(count, -np.inf), self.keys.copy(), np.zeros(count, np.uint8))


def _without(batch: Scored, places: Ints) -> Scored:
    return batch.take(np.delete(np.arange(len(batch.rank)), places))
