"""What a method is given, and what it gives back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self

from offline.base.lazy import lazy
from offline.model.model import Model
from stream_app.engine.event import Event
from stream_app.engine.grid.blocks import LEVELS, Value
from stream_app.engine.grid.bursts import GUARDED, Detector
from stream_app.engine.grid.cells import Grid
from stream_app.engine.grid.columns import Columns
from stream_app.engine.grid.scales import Scale
from stream_app.engine.grid.stored_cells import DIGEST, CellKind
from stream_app.engine.selection import Selection
from stream_app.engine.summaries.digest import Digest, join_digests

FINE_GROUPS = 2
"""A frame takes the cells of the level below until it has the posts of so many groups of a level."""


@dataclass(frozen=True)
class Frame:
    start_us: int
    end_us: int
    scale: Scale
    event: Event
    stream: Selection
    """The posts under the request's filter, whatever their topic and time."""
    topic: int | None = None
    pictures: bool = False
    """Only picture posts count, and they have a grid of their own."""
    about: str | None = None
    held: Columns | None = None
    """Stands in for the frame's posts, when their columns had to be changed."""

    @property
    def model(self) -> Model:
        return self.event.model

    @property
    def intervals(self) -> tuple[int, int]:
        return self.scale.covering(self.start_us, self.end_us)

    @lazy
    def selection(self) -> Selection:
        """The posts under the filter, the topic and `pictures`, at any time."""
        return self.stream.narrowed(topic=self.topic, pictures=self.pictures)

    @lazy
    def count(self) -> int:
        return sum(part.size for part in self.selection.parts(self.start_us, self.end_us))

    @lazy
    def posts(self) -> Columns:
        """All the posts to choose from, by time and then id. Prefer `cells` or `parts` in a large frame."""
        return self.between(self.start_us, self.end_us) if self.held is None else self.held

    @lazy
    def digest(self) -> Digest:
        """The digest of a frame that has posts. It keeps every candidate of its parts."""
        if self.held is None and (self.selection.is_whole or self.count <= FINE_GROUPS * LEVELS[0]):
            return join_digests(self.selection.pieces(DIGEST, self.start_us, self.end_us), self.model)
        return join_digests(self.cells(DIGEST), self.model)

    def holding(self, posts: Columns) -> Self:
        return replace(self, held=posts)

    def cells(self, kind: CellKind[Value]) -> list[Value]:
        """Return some tens of cells that hold just the frame's posts, in time order."""
        if self.held is not None:
            lows = range(0, len(self.held), LEVELS[0])
            runs = (self.held.slice(low, min(low + LEVELS[0], len(self.held))) for low in lows)
            return [kind.of(run, self.model) for run in runs]
        level = sum(self.count > FINE_GROUPS * most for most in LEVELS[1:])
        return self.selection.cells(kind, self.start_us, self.end_us, level)

    def between(self, start_us: int, end_us: int) -> Columns:
        return self.selection.between(start_us, end_us)

    def parts(self, start_us: int, end_us: int) -> Iterator[Columns]:
        return self.selection.runs(start_us, end_us)

    def before(self, posts: int = 2000) -> Columns:
        """Return the posts just before the frame, of every topic."""
        return self.stream.before(self.start_us, posts)

    def texts(self, posts: Columns) -> list[str]:
        return [body.text for body in self.stream.bodies(posts)]

    def grid(self, detector: Detector = GUARDED) -> Grid:
        """Return the grid of every topic."""
        counted = self.stream.narrowed(pictures=self.pictures)
        return self.event.grid(counted, self.scale, detector, self.start_us, self.end_us)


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
    posts: Columns
    post: int
    """An index into `posts`, which are some or all of the frame's."""
    score: float
    burst: BurstSpan | None = None
    picture_key: int | None = None
    copies: int | None = None
    """If not just the frame's posts with the same text."""
    challenges: "Pick | None" = None
    """The pick that this one denies or corrects."""


Selector = Callable[[Frame, int], Iterator[Pick]]
"""Given a frame with posts and the length wanted, yields picks lazily, best first, each post once.

It goes on past that length while it has posts, so that a caller may pass some over.
"""
