"""How long work tells its caller where it is. Library code never draws or prints."""

import logging
from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Called with the step's name, the amount done and the total (None while unknown)."""

notices = logging.getLogger("streamgrid")
"""What a user should hear beside the result. The commands show INFO and above on standard error."""


def silent(step: str, done: int, total: int | None) -> None:
    """Report nothing."""
