"""How long work tells its caller where it is. Library code never draws or prints."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[str, int, int | None], None]
"""Called with the step's name, the amount done and the total (None while unknown)."""

notices = logging.getLogger("streamgrid")
"""What a user should hear beside the result. The commands show INFO and above on standard error."""


def silent(step: str, done: int, total: int | None) -> None:
    """Report nothing."""


@contextmanager
def quiet() -> Iterator[None]:
    """Drop this thread's notices, during work that nobody asked for."""
    thread = threading.get_ident()

    def is_of_another(record: logging.LogRecord) -> bool:
        return record.thread != thread

    notices.addFilter(is_of_another)
    try:
        yield
    finally:
        notices.removeFilter(is_of_another)
