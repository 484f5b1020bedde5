"""Stage 2 without I/O: segments go in, in any order and with any overlap, and each line counts once."""

from collections import defaultdict
from collections.abc import Iterable

from offline.base.times import EARLIEST_US
from stream_app.engine.engine import Engine
from stream_app.kafka.coverage import Coverage
from stream_app.kafka.segments import Segment, unpacked
from stream_app.kafka.wire import LINE_BITS


class Intake:
    """Feeds an engine. Lines that stage 1 repeats after a crash do not even count as duplicates."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.segments = 0
        self._covered: defaultdict[int, Coverage] = defaultdict(Coverage)
        self._fronts: dict[int, tuple[int, int]] = {}
        """The start and the oldest post of each partition's furthest segment."""

    def add(self, key: bytes, segment: Segment) -> None:
        covered = self._covered[segment.partition]
        keep = covered.lacks(unpacked(segment.positions))
        if keep.any() or (segment.columns and not len(keep)):  # the latter is a picture
            self.engine.absorb(key, segment.columns, None if keep.all() else keep)
        if rejected := int(covered.lacks(unpacked(segment.rejected)).sum()):
            self.engine.reject(rejected)
        covered.add(segment.start, segment.end)
        if segment.earliest_us is not None:
            front = (segment.start, segment.earliest_us)
            self._fronts[segment.partition] = max(front, self._fronts.get(segment.partition, front))
        self.segments += 1

    def absorbed_offsets(self) -> dict[int, int]:
        """Return each partition's offset below which every record is absorbed."""
        return {
            partition: covered.complete_below >> LINE_BITS for partition, covered in self._covered.items()
        }

    def complete_before_us(self, moving: Iterable[int]) -> int | None:
        """Return the event time that all the partitions that are still `moving` have reached, if any is.

        Partitions are read out of step, which leaves holes in the timeline, and the far side of a hole
        looks like a burst. Posts in no order keep this time near the event's start.
        """
        return min((self._fronts.get(partition, (0, EARLIEST_US))[1] for partition in moving), default=None)
