"""A stored index from 64-bit keys to integers, which is asked about many keys at once."""

from collections.abc import Callable

import numpy as np

from offline.base.arrays import spans
from offline.base.kernels import Ints, Mask
from stream_app.storage.catalog import Page
from stream_app.storage.values import Values

PAGE_ENTRIES = 1 << 16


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
        parts, size = [np.stack([keys, values.view(np.uint64)])], len(keys)
        while self._runs and (last := sum(page.size for page in self._runs[-1])) <= 2 * size:
            parts[:0] = (_decode(self._values.packed(page.serial)) for page in self._runs.pop())
            size += last
        entries = np.concatenate(parts, axis=1)
        parts.clear()
        order = np.argsort(entries[0], kind="stable")
        pages = (entries[:, order[low : low + PAGE_ENTRIES]] for low in range(0, size, PAGE_ENTRIES))
        self._runs.append(
            [Page(put(page.tobytes()), page.shape[1], int(page[0, 0]), int(page[0, -1])) for page in pages]
        )


def _decode(packed: bytes) -> Ints:
    return np.frombuffer(packed, "<u8").reshape(2, -1)
