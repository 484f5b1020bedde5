"""A worker's Prometheus metrics and health check."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

from aiohttp import web
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from offline.base.errors import StreamGridError
from stream_app.kafka.assigner import Assigner
from stream_app.kafka.follower import Follower
from stream_app.kafka.owner import Owner

_COUNTS = ("assigned", "unassigned", "duplicates", "rejected", "removed")


class Metrics:
    def __init__(
        self, assigner: Assigner, owner: Owner, follower: Follower, is_warm: Callable[[], bool]
    ) -> None:
        self._is_warm = is_warm
        self._assigner, self._owner = assigner, owner
        self._registry = CollectorRegistry()
        ProcessCollector(registry=self._registry)
        ours: dict[str, Any] = {"namespace": "streamgrid", "registry": self._registry}
        assigner.on_lines = Counter("lines", "Lines that stage 1 has read on this worker.", **ours).inc
        self.requests = Histogram("request_seconds", "Time to serve a request.", ["outcome"], **ours)
        self._owns = Gauge("owner", "1 if this worker owns the event.", **ours)
        stored = Gauge("stored_posts", "The posts in this worker's folder.", **ours)
        stored.set_function(lambda: view.event.count if (view := follower.view) else 0)
        self._records = Gauge("event_records", "The event's records, on its owner.", ["state"], **ours)

    def is_ready(self) -> bool:
        return self._is_warm() and self._assigner.joined and self._owner.is_ready()

    @asynccontextmanager
    async def served(self, host: str, port: int | None) -> AsyncIterator[None]:
        """Listen while the block runs, if there is a port."""

        async def health(_: web.Request) -> web.Response:
            return (
                web.Response(text="ok\n") if self.is_ready() else web.Response(text="not ready\n", status=503)
            )

        async def metrics(_: web.Request) -> web.Response:
            await self._refresh()
            return web.Response(
                body=generate_latest(self._registry), headers={"Content-Type": CONTENT_TYPE_LATEST}
            )

        site = web.Application()
        site.add_routes([web.get("/health", health), web.get("/metrics", metrics)])
        runner = web.AppRunner(site, access_log=None, shutdown_timeout=1)
        await runner.setup()
        try:
            try:
                if port is not None:
                    await web.TCPSite(runner, host, port).start()
            except OSError:
                raise StreamGridError(
                    f"Cannot listen on {host}:{port}; choose another --metrics-port."
                ) from None
            yield
        finally:
            await runner.cleanup()

    async def _refresh(self) -> None:
        status = None
        with suppress(TimeoutError):
            status = await asyncio.wait_for(self._owner.status(), 3)
        self._owns.set(self._owner.owns)
        self._records.clear()
        for state in (*_COUNTS, "pending") if status else ():
            self._records.labels(state).set(getattr(status, state))
