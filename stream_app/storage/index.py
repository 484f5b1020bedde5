"""A stored index from 64-bit keys to integers, which is asked about many keys at once."""

from collections.abc import Callable, Iterator
from operator import attrgetter

import numpy as np

from offline.base.arrays import spans
from offline.base.kernels import Ints, Mask
from stream_app.storage.catalog import Page
from stream_app.storage.values import Values

PAGE_ENTRIES = 1 << 16
_LAST_KEY = (1 << 64) - 1


class KeyIndex:
    """Sorted runs of falling size, cut into pages. A key may have several values. It changes `runs`."""

    def __init__(self, runs: list[list[Page]], values: Values) -> None:
        self._runs = runs
        self._values = values

    def __bool__(self) -> bool:
        return bool(self._runs)

    def find(self, keys: Ints) -> tuple[Ints, Ints]:
        """Return places in `keys`, and a value of the key at each."""
        order = np.argsort(keys)
        keys = keys[order]
        places, values = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
        for run in self._runs:
            lows = keys.searchsorted(np.array([page.first for page in run], np.uint64))
            highs = keys.searchsorted(np.array([page.last for page in run], np.uint64), "right")
            for at in np.flatnonzero(lows < highs):
                held, own = self._values.load(run[at].serial, _decode), keys[lows[at] : highs[at]]
                starts = held[0].searchsorted(own)
                found = np.flatnonzero(held[0][starts] == own)
                counts = held[0].searchsorted(own[found], "right") - starts[found]
                places.append(np.repeat(order[lows[at] + found], counts))
                values.append(held[1][spans(starts[found], counts)].view(np.int64))
        return np.concatenate(places), np.concatenate(values)

    def has(self, keys: Ints) -> Mask:
        return np.bincount(self.find(keys)[0], minlength=len(keys)) > 0

    def add(self, keys: Ints, values: Ints, put: Callable[[bytes], int]) -> None:
        if not len(keys):
            return
        order = np.argsort(keys, kind="stable")
        run = list(_pages(np.stack([keys[order], values[order].view(np.uint64)]), put))
        merging, size = run.copy(), len(keys)
        while self._runs and (last := sum(page.size for page in self._runs[-1])) <= 2 * size:
            merging += self._runs.pop()
            size += last
        self._runs.append(list(self._merged(merging, put)) if size > len(keys) else run)

    def _merged(self, pages: list[Page], put: Callable[[bytes], int]) -> Iterator[Page]:
        """Holds a page or so of each run at a time. A large page among whose keys no other has one stays."""
        pages.sort(key=attrgetter("first"))
        held: Ints = np.empty((2, 0), np.uint64)
        for page, limit in zip(pages, [*(page.first for page in pages[1:]), _LAST_KEY], strict=True):
            if not held.size and page.last <= limit and 2 * page.size >= PAGE_ENTRIES:
                yield page
                continue
            held = np.concatenate([held, _decode(self._values.packed(page.serial))], axis=1)
            held = held.take(np.argsort(held[0], kind="stable"), axis=1)
            ready = int(held[0].searchsorted(np.uint64(limit), "right"))
            if ready < held.shape[1] or 2 * (ready % PAGE_ENTRIES) < PAGE_ENTRIES:
                ready -= ready % PAGE_ENTRIES
            yield from _pages(held[:, :ready], put)
            held = held[:, ready:]
        yield from _pages(held, put)


def _pages(entries: Ints, put: Callable[[bytes], int]) -> Iterator[Page]:
    for low in range(0, entries.shape[1], PAGE_ENTRIES):
        page = entries[:, low : low + PAGE_ENTRIES]
        yield Page(put(page.tobytes()), page.shape[1], int(page[0, 0]), int(page[0, -1]))


def _decode(packed: bytes) -> Ints:
    return np.frombuffer(packed, "<u8").reshape(2, -1)
