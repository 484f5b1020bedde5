"""What a method is given, and what it gives back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from offline.model.model import Model
from stream_app.engine.grid.columns import Columns
from stream_app.engine.grid.scales import Scale
from stream_app.engine.grid.stream_grid import StreamGrid


@dataclass(frozen=True, slots=True)
class Frame:
    start_us: int
    end_us: int
    scale: Scale
    posts: Columns
    """The posts to choose from, by time and then id: all in [start, end), or those of `topic`."""
    event: StreamGrid
    model: Model
    topic: int | None = None
    pictures: bool = False
    """`posts` holds only picture posts, which have a grid of their own."""

    @property
    def intervals(self) -> tuple[int, int]:
        return self.scale.covering(self.start_us, self.end_us)


@dataclass(frozen=True, slots=True)
class BurstSpan:
    start_us: int
    end_us: int
    posts: int
    topic: int | None
    terms: list[int] | None = None
    """Its rising terms, if they are known already."""


@dataclass(frozen=True, slots=True)
class Pick:
    post: int
    """An index into the frame's posts."""
    score: float
    burst: BurstSpan | None = None
    picture_key: int | None = None
    copies: int | None = None
    """If not just the frame's posts with the same text."""


Selector = Callable[[Frame, int], Iterator[Pick]]
"""Given a frame with posts and the length wanted, yields picks lazily, best first, each post once.

It goes on past that length while it has posts, so that a caller may pass some over.
"""
