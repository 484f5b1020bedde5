"""An event's grid at every scale that is in use, kept up to date as its blocks change."""

import threading
from collections.abc import Callable, Mapping

from cachetools import LRUCache

from stream_app.engine.grid.bursts import Detector
from stream_app.engine.grid.cells import Grid
from stream_app.engine.grid.counts import Counts
from stream_app.engine.grid.scales import Scale

KEPT_GRIDS = 12


class StreamGrid:
    """Serves one model. A grid is made when it is first asked for, and from then on only advanced."""

    def __init__(self, topic_count: int) -> None:
        self._topic_count = topic_count
        self._grids: LRUCache[tuple[Scale, Detector], tuple[Grid, dict[str, Counts]]] = LRUCache(KEPT_GRIDS)
        self._turn = threading.Lock()

    def at(
        self,
        scale: Scale,
        detector: Detector,
        groups: Mapping[str, Callable[[], Counts]],
        default_frame: tuple[int, int],
    ) -> Grid:
        """Return the grid of the posts that these groups of blocks hold, each under its content's name."""
        with self._turn:
            grid, counted = self._grids.get((scale, detector)) or (
                Grid(scale, detector, self._topic_count),
                {},
            )
        now = {name: counted[name] if name in counted else counts() for name, counts in groups.items()}
        changes = Counts.merged(
            [now[name] for name in now.keys() - counted], [counted[name] for name in counted.keys() - now]
        )
        grid = grid.advanced(changes, *default_frame)
        with self._turn:
            self._grids[scale, detector] = grid, now
        return grid
