"""How an event's posts are cut by time, and what the engine asks of whoever stores them.

A block is an aligned power-of-two range of microseconds. Where an answer is made from groups of blocks,
the groups depend on the posts' times alone, never on the order in which the blocks came about.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Generic, NamedTuple, Protocol, TypeVar

import msgspec

from offline.base.kernels import Ints
from offline.model.model import Model
from offline.pictures.picture import Picture
from stream_app.engine.bodies import Bodies
from stream_app.engine.grid.columns import Columns

LEVELS = (1 << 13, 1 << 17, 1 << 21)
"""The most posts in a block, unless they all have one time; and in the larger groups that have cells."""

Value = TypeVar("Value")


class Block(msgspec.Struct, frozen=True, array_like=True, gc=False):
    start_us: int
    count: int
    first_us: int
    last_us: int
    """The times of its first and last post."""
    serial: int
    """Higher than any before it whenever its posts change."""


Place = tuple[Block, int]
"""Where a post lies: its block, and its row there."""


class Part(NamedTuple):
    """Some or all of a block's posts."""

    block: Block
    size: int


@dataclass(frozen=True)
class Kind(Generic[Value]):
    """A kind of derived value, and how it is stored."""

    name: str
    encode: Callable[[Value], bytes]
    decode: Callable[[bytes], Value]


class Accounts(msgspec.Struct, frozen=True):
    records: int = 0
    """All that were read as posts, repeats included."""
    rejected: int = 0
    removed: int = 0
    removals: int = 0
    """The distinct ids and authors whose removal was asked for."""


class Stored(Protocol):
    """An event at one instant."""

    @property
    def model(self) -> Model: ...

    @property
    def accounts(self) -> Accounts: ...

    @property
    def blocks(self) -> Sequence[Block]:
        """Those that have posts, in time order."""

    def posts(self, block: Block) -> Columns:
        """Return a block's posts by time and then id."""

    def bodies(self, block: Block) -> Bodies:
        """Return their bodies, in the same order."""

    def derived(self, kind: Kind[Value], blocks: Sequence[Block], make: Callable[[], Value]) -> Value:
        """Return what `make` makes of these blocks, which may be stored already."""

    def times_of(self, id_key: int) -> Ints:
        """Return the times at which a post with this id may stand."""

    def picture(self, key: int) -> Picture | None: ...


def grouped(parts: Sequence[Part], most: int) -> Iterator[Sequence[Part]]:
    """Halve time until each range holds at most so many posts or one block, and yield those with posts."""
    starts_us = [part.block.start_us for part in parts]
    running = list(accumulate((part.size for part in parts), initial=0))
    waiting = [(0, len(parts))] if parts else []
    while waiting:
        low, high = waiting.pop()
        if running[high] - running[low] <= most or high - low == 1:
            yield parts[low:high]
        else:
            middle = bisect_left(starts_us, dividing_us(starts_us[low], starts_us[high - 1]), low, high)
            waiting += [(middle, high), (low, middle)]


def dividing_us(first_us: int, last_us: int) -> int:
    """Return the middle of the smallest aligned power-of-two range that holds two different times.

    >>> dividing_us(5, 11), dividing_us(9, 11)
    (8, 10)
    """
    bit = (first_us ^ last_us).bit_length() - 1
    return last_us >> bit << bit


def name_of(blocks: Sequence[Block]) -> str:
    """Name the content of neighbouring blocks."""
    serial, count = max(block.serial for block in blocks), sum(block.count for block in blocks)
    return f"{blocks[0].start_us:x}-{blocks[-1].start_us:x}.{serial}.{count}"
