"""An event's posts, and their grid at every scale that is in use."""

from collections import OrderedDict

from offline.base.times import EARLIEST_US, LATEST_US
from stream_app.engine.grid.bursts import GUARDED, Detector
from stream_app.engine.grid.cells import Grid
from stream_app.engine.grid.columns import Columns
from stream_app.engine.grid.ledger import Ledger
from stream_app.engine.grid.scales import Scale

KEPT_GRIDS = 12


class StreamGrid:
    """A grid is derived from the posts when it is first asked for, and follows the stream from then on."""

    def __init__(self, topic_count: int) -> None:
        self.posts = Ledger()
        self.duplicates = 0
        self._topic_count = topic_count
        self._grids: OrderedDict[tuple[Scale, Detector, bool], Grid] = OrderedDict()
        self._default_frame: tuple[int, int] | None = None

    def add(self, records: Columns) -> None:
        added, removed = self.posts.add(records)
        self.duplicates += len(records) - len(added) + len(removed)
        self._default_frame = None
        for (_, _, pictures), grid in self._grids.items():
            grid.count(_counted(added, pictures))
            grid.count(_counted(removed, pictures), -1)

    @property
    def default_frame(self) -> tuple[int, int] | None:
        """The event's span without stray times, or None while there is no post."""
        if self._default_frame is None and len(self.posts):
            self._default_frame = self.posts.default_frame()
        return self._default_frame

    @property
    def strays(self) -> int:
        """The number of posts outside the default frame."""
        start_us, end_us = self.default_frame or (0, 0)
        return len(self.posts.between(EARLIEST_US, start_us)) + len(self.posts.between(end_us, LATEST_US))

    def at(self, scale: Scale, detector: Detector = GUARDED, *, pictures: bool = False) -> Grid:
        """Return the grid of all posts, or of the picture posts alone. It is valid until the next `add`."""
        key = (scale, detector, pictures)
        grid = self._grids.pop(key, None)
        if grid is None:
            grid = Grid(scale, detector, self._topic_count)
            for segment in self.posts.segments:
                grid.count(_counted(segment, pictures))
        if self.default_frame:
            grid.advance(*self.default_frame)
        self._grids[key] = grid
        if len(self._grids) > KEPT_GRIDS:
            self._grids.popitem(last=False)
        return grid


def _counted(posts: Columns, pictures: bool) -> Columns:
    return posts.where(posts.picture_count > 0) if pictures else posts
