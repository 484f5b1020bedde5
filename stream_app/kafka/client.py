"""Asking the workers, with kafka-python."""

import math
import queue
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from kafka import errors

from offline.base.errors import StreamGridError
from offline.base.progress import Progress
from offline.training.options import TrainOptions
from stream_app.kafka.address import Layout
from stream_app.kafka.cluster import CONNECT_TIMEOUT_S, Cluster
from stream_app.kafka.control import CANCELLED, LEASE_S, RENEWAL_S, Control
from stream_app.protocol import REPLIES, Abandoned, NoWorker, Reply, Request

if TYPE_CHECKING:
    from offline.model.model import Model
    from offline.posts.post import Removal

CHECK_S = 0.1
NO_WORKER_S = 3
"""How long a request waits while no worker is in the group."""
ANSWER_TIMEOUT_S = 120
"""How long it waits for a worker that is, but may be recovering or busy."""


class _Outcome(msgspec.Struct):
    error: str | None = None


class KafkaDriver:
    """Safe from several threads: one of its own reads the replies, and hands each to whoever waits for it."""

    def __init__(self, url: str) -> None:
        self._cluster = cluster = Cluster(url)
        self._waiting: dict[bytes, queue.SimpleQueue[bytes]] = {}
        self._closed = threading.Event()
        self._denied: Exception | None = None
        with cluster.explained(), ExitStack() as clients:
            # A new client asks for no metadata in its first 0.1 s, so the two wait that out together.
            self._producer = cluster.producer(max_block_ms=CONNECT_TIMEOUT_S * 1000, enable_idempotence=False)
            clients.callback(self._producer.close, timeout=1)
            self._replies = clients.enter_context(
                closing(cluster.reader("summaries", "replies", from_start=False))
            )
            self._clients = clients.pop_all()
        self._listener = threading.Thread(target=self._listen, name="replies", daemon=True)
        self._listener.start()

    def answer(self, request: Request, check: Callable[[], None] = lambda: None) -> Reply:
        reply = msgspec.json.decode(self._ask(request, ANSWER_TIMEOUT_S, check), type=REPLIES[request.kind])
        reply.request_id = request.request_id
        return reply

    @property
    def model(self) -> "Model":
        from stream_app.kafka.models import read_models

        if edition := read_models(self._cluster).latest:
            return edition.model
        raise StreamGridError(f"{self._cluster.address} has no model yet; start a worker.")

    def remove(self, removals: "Sequence[Removal]", progress: Progress) -> None:
        from stream_app.kafka.replay import publish, wait_until_absorbed
        from stream_app.kafka.wire import removal_records

        ends = publish(self._cluster, Layout(), removal_records(removals))
        with (
            self._cluster.explained(),
            self._cluster.admin() as admin,
            suppress(errors.GroupAuthorizationFailedError),
        ):
            if not self._cluster.has_workers(admin):
                raise NoWorker(
                    f"The removal is on {self._cluster.address}, but no worker is running; "
                    "the next worker or `streamgrid purge` applies it."
                )
        wait_until_absorbed(str(self._cluster.address), ends, progress=progress)
        self.correct()

    def correct(self) -> None:
        """Return once the owner has corrected all that it published of withdrawn posts."""
        self._ask(Control("", correct=True), ANSWER_TIMEOUT_S)

    def retrain(self, options: TrainOptions, progress: Progress) -> None:
        progress("Training", 0, None)
        self._ask(Control("", retrain=options), math.inf)

    def purge(self, worker_folders: Sequence[Path], progress: Progress) -> None:
        from stream_app.kafka.purge import purge

        purge(str(self._cluster.address), worker_folders, progress)

    def close(self) -> None:
        self._closed.set()
        for wire_id in list(self._waiting):
            self._cancel(wire_id.decode())
        self._listener.join()
        self._clients.close()

    def _ask(
        self, request: Request | Control, timeout_s: float, check: Callable[[], None] = lambda: None
    ) -> bytes:
        error: str | None = CANCELLED
        while error == CANCELLED:  # this process, or the broker, was paused for longer than the lease
            data = self._ask_once(request, timeout_s, check)
            error = msgspec.json.decode(data, type=_Outcome).error
            if isinstance(request, Control) or self._closed.is_set():
                break
        if error:
            raise StreamGridError(error)
        return data

    def _ask_once(self, request: Request | Control, timeout_s: float, check: Callable[[], None]) -> bytes:
        wire_id = uuid.uuid4().hex  # callers' own ids need not be unique
        inbox = self._waiting[wire_id.encode()] = queue.SimpleQueue()
        renewal = Control(wire_id, awaited_s=LEASE_S) if isinstance(request, Request) else None
        with self._cluster.explained():
            try:
                self._send(msgspec.structs.replace(request, request_id=wire_id)).get(2 * CONNECT_TIMEOUT_S)
                return self._wait(inbox, timeout_s, check, renewal)
            except (KeyboardInterrupt, Abandoned, StreamGridError):  # or the next worker would still retrain
                self._cancel(wire_id)
                raise
            finally:
                del self._waiting[wire_id.encode()]

    def _send(self, request: Request | Control) -> Any:
        topic = self._cluster.address.topic("requests")
        return self._producer.send(topic, msgspec.json.encode(request), key=request.request_id.encode())

    def _cancel(self, wire_id: str) -> None:
        with suppress(errors.KafkaError):
            self._send(Control(wire_id, cancel=True)).get(1)

    def _wait(
        self,
        inbox: queue.SimpleQueue[bytes],
        timeout_s: float,
        check: Callable[[], None],
        renewal: Control | None,
    ) -> bytes:
        address = self._cluster.address
        started = renewed = looked = time.monotonic()
        while (now := time.monotonic()) - started < timeout_s:
            with suppress(queue.Empty):
                return inbox.get(timeout=CHECK_S)
            check()
            if self._closed.is_set():
                raise StreamGridError(CANCELLED)
            if renewal and now - renewed > RENEWAL_S:
                renewed = now
                self._send(renewal)
            if now - looked < NO_WORKER_S:
                continue
            looked = now
            if self._denied:
                raise self._denied
            with self._cluster.admin() as admin, suppress(errors.GroupAuthorizationFailedError):
                if not self._cluster.has_workers(admin) and inbox.empty():
                    raise NoWorker(f"No worker is running on {address}; start one with `streamgrid worker`.")
        raise StreamGridError(f"The workers of {address} gave no answer in {timeout_s} s; see their logs.")

    def _listen(self) -> None:
        while not self._closed.is_set():
            try:
                fetched = self._replies.poll(timeout_ms=10)
            except errors.KafkaError as error:  # whoever waits finds any other cause, and says it
                self._denied = error if isinstance(error, errors.TopicAuthorizationFailedError) else None
                self._closed.wait(0.5)
                continue
            for records in fetched.values():
                for record in records:
                    if inbox := self._waiting.get(record.key):
                        inbox.put(record.value)
