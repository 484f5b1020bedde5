"""Progress bars and notices on standard error."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from offline.base.progress import Progress, silent
from stream_app.spreadsheets import plain

__all__ = ["NoticeHandler", "plain", "progress_bars"]


class NoticeHandler(logging.Handler):
    """Writes to whatever standard error is now, so that a notice stands above a running bar."""

    def emit(self, record: logging.LogRecord) -> None:
        print("\n".join(map(plain, self.format(record).splitlines())), file=sys.stderr, flush=True)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Show a bar for each step while the block runs, if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bars:
        tasks: dict[str, progress.TaskID] = {}

        def report(step: str, done: int, total: int | None) -> None:
            if step not in tasks:
                tasks[step] = bars.add_task(plain(step), total=total)
            bars.update(tasks[step], completed=done, total=total)

        yield report
