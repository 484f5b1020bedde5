"""The thread that writes a worker's store: on the owner and on the standby alike."""

import threading
import time
from collections import deque
from collections.abc import Callable

from stream_app.kafka.intake import Intake, Logged, View
from stream_app.kafka.models import Edition
from stream_app.kafka.precedence import Precedence

TURN_BYTES = 24 << 20
"""The most that one commit takes in. Twice as much may wait."""
QUIET_S = 1.0
"""After so long without posts, the blocks that got some last are settled too."""
SETTLING_S = 0.25
FLOOD_BYTES, FLOOD_S = 400_000, 0.5
"""A segment of this size means that stage 1 has a backlog, for at least so long."""
OVERDUE_S, OVERDUE_BYTES = 3.0, 48 << 20
"""While posts keep coming they go first, but only for so long, and for so many. Then settling catches up."""
OUT_OF_STEP_POSTS = 60_000
"""In a backlog, the other partitions have yet to fill the blocks that got so many posts last."""


class Follower:
    """Takes in records and models, and between them derives what is missing. `view` is its latest commit."""

    def __init__(
        self,
        intake: Intake,
        precedence: Precedence,
        on_view: Callable[[], object],
        on_failure: Callable[[Exception], object],
    ) -> None:
        self.view: View | None = None
        self.next_offset = intake.progress.next_offset
        """The offset after the last record that it was given."""
        self._intake, self._on_view, self._on_failure = intake, on_view, on_failure
        self.precedence = precedence
        self._records: deque[Logged] = deque()
        self._edition: Edition | None = None
        self._waiting_bytes = 0
        self._flooded_until = 0.0
        self._stopping = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._run, name="follower", daemon=True)

    @property
    def is_full(self) -> bool:
        return self._waiting_bytes > 2 * TURN_BYTES

    @property
    def is_behind(self) -> bool:
        return self._waiting_bytes > TURN_BYTES

    @property
    def is_flooded(self) -> bool:
        return time.monotonic() < self._flooded_until or self._waiting_bytes > FLOOD_BYTES

    def start(self) -> None:
        self._thread.start()

    def stop(self, timeout_s: float) -> bool:
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self._thread.join(timeout_s)
        return not self._thread.is_alive()

    def give(self, record: Logged) -> None:
        with self._changed:
            self._records.append(record)
            self._waiting_bytes += len(record.value or b"")
            if len(record.value or b"") > FLOOD_BYTES:
                self._flooded_until = time.monotonic() + FLOOD_S
            self.next_offset = max(self.next_offset, record.offset + 1)
            self._changed.notify()

    def adopt(self, edition: Edition) -> None:
        with self._changed:
            self._edition = edition
            self._changed.notify()

    def _run(self) -> None:
        try:
            self._follow()
        except Exception as error:
            self._on_failure(error)

    def _follow(self) -> None:
        settled = tidy = False
        fed_at = settled_at = time.monotonic()
        unsettled_bytes = 0
        while not self._stopping:
            self._commit()
            resting = self.is_flooded and unsettled_bytes <= OVERDUE_BYTES
            records, edition = self._next(None if tidy else QUIET_S if settled else FLOOD_S * resting)
            if tidy:  # however long the rest was, nothing is overdue
                settled_at = time.monotonic()
            self.precedence.give_way()
            started = time.monotonic()
            if edition:
                self._intake.adopt(edition)
            self._intake.take(records)
            unsettled_bytes += sum(len(record.value or b"") for record in records)
            now, settled, tidy = time.monotonic(), False, False
            fed_at = now if records else fed_at
            refreshing = self.view is not None and self.view.stored.catalog.coming is not None
            overdue = unsettled_bytes > OVERDUE_BYTES or now - settled_at > OVERDUE_S
            if not records or refreshing or overdue:
                if records:  # their posts need not wait for it
                    self._commit()
                patient = now - fed_at < QUIET_S
                recent = OUT_OF_STEP_POSTS if self.is_flooded else 1
                # To settle some posts takes a few times as long as to take them in.
                enough = self._after(max(SETTLING_S, 4 * (now - started)))
                settled = self._intake.settle(patient=patient, recent=recent, enough=enough)
                tidy, settled_at = settled and not patient, time.monotonic()
                unsettled_bytes *= not settled

    def _commit(self) -> None:
        self.view = self._intake.commit()
        self._on_view()

    def _next(self, timeout_s: float | None) -> tuple[list[Logged], Edition | None]:
        with self._changed:
            self._changed.wait_for(lambda: self._records or self._edition or self._stopping, timeout_s)
            records, size = [], 0
            while self._records and size < TURN_BYTES:
                records.append(self._records.popleft())
                size += len(records[-1].value or b"")
            self._waiting_bytes -= size
            edition, self._edition = self._edition, None
        return records, edition

    def _after(self, seconds: float) -> Callable[[], bool]:
        deadline = time.monotonic() + seconds

        def is_over() -> bool:
            self.precedence.give_way()
            return time.monotonic() > deadline

        return is_over
