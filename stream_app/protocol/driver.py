"""What answers requests, and the ways in which it may not."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from offline.base.errors import StreamGridError
from offline.base.progress import Progress
from offline.training.options import TrainOptions
from stream_app.protocol.replies import Reply
from stream_app.protocol.requests import Request

if TYPE_CHECKING:
    from offline.model.model import Model
    from offline.posts.post import Removal


class NoWorker(StreamGridError):
    """The event is on Kafka, and nobody is there to answer."""


class Abandoned(StreamGridError):
    """Nobody waits for the answer any more."""


class Driver(Protocol):
    """Whatever answers requests: the engine on a local store, or a client of the workers."""

    def answer(self, request: Request, check: Callable[[], None] = ...) -> Reply:
        """Return the reply of the request's kind, or raise StreamGridError. Safe from several threads.

        `check` is called now and then, and may raise Abandoned to end the work.
        """

    @property
    def model(self) -> "Model": ...

    def remove(self, removals: "Sequence[Removal]", progress: Progress) -> None: ...

    def retrain(self, options: TrainOptions, progress: Progress) -> None: ...

    def purge(self, worker_folders: "Sequence[Path]", progress: Progress) -> None: ...

    def close(self) -> None: ...
