"""Asking the workers, with kafka-python."""

import queue
import threading
import time
import uuid
from contextlib import ExitStack, closing, suppress

import msgspec
from kafka import errors

from offline.base.errors import StreamGridError
from stream_app.kafka.cluster import CONNECT_TIMEOUT_S, Cluster
from stream_app.protocol import REPLIES, Reply, Request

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

    def answer(self, request: Request) -> Reply:
        wire_id = uuid.uuid4().hex  # callers' own ids need not be unique
        key, value = (
            wire_id.encode(),
            msgspec.json.encode(msgspec.structs.replace(request, request_id=wire_id)),
        )
        inbox = self._waiting[key] = queue.SimpleQueue()
        try:
            with self._cluster.explained():
                sent = self._producer.send(self._cluster.address.topic("requests"), value, key=key)
                sent.get(timeout=2 * CONNECT_TIMEOUT_S)
                data = self._wait(inbox)
        finally:
            del self._waiting[key]
        if error := msgspec.json.decode(data, type=_Outcome).error:
            raise StreamGridError(error)
        reply = msgspec.json.decode(data, type=REPLIES[request.kind])
        reply.request_id = request.request_id
        return reply

    def close(self) -> None:
        self._closed.set()
        self._listener.join()
        self._clients.close()

    def _wait(self, inbox: queue.SimpleQueue[bytes]) -> bytes:
        address = self._cluster.address
        started = time.monotonic()
        while time.monotonic() - started < ANSWER_TIMEOUT_S:
            with suppress(queue.Empty):
                return inbox.get(timeout=NO_WORKER_S)
            with self._cluster.admin() as admin:
                if not self._cluster.has_workers(admin) and inbox.empty():
                    raise StreamGridError(
                        f"No worker is running on {address}; start one with `streamgrid worker`."
                    )
        raise StreamGridError(
            f"The workers of {address} gave no answer in {ANSWER_TIMEOUT_S} s; see their logs."
        )

    def _listen(self) -> None:
        while not self._closed.is_set():
            try:
                fetched = self._replies.poll(timeout_ms=20)
            except errors.KafkaError:  # whoever waits finds the cause, and says it
                self._closed.wait(0.5)
                continue
            for records in fetched.values():
                for record in records:
                    if inbox := self._waiting.get(record.key):
                        inbox.put(record.value)
