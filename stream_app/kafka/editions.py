"""A worker's model: it follows NAME.models, and on the owner trains the next edition."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor

from aiokafka import TopicPartition

from offline.base.progress import notices
from offline.training.options import TrainOptions
from stream_app.kafka.intake import View
from stream_app.kafka.link import Link
from stream_app.kafka.models import Edition, Models, edition_records
from stream_app.storage.training import is_outgrown, train_on, train_onward


class Editions:
    def __init__(self, link: Link, models: Models) -> None:
        self.on_new: Callable[[Edition], None] = lambda edition: None
        self._link, self._models = link, models
        self._consumer = link.consumer(fetch_max_wait_ms=500)
        self._training = asyncio.Lock()
        self._thread = ThreadPoolExecutor(1, "train")

    @property
    def latest(self) -> Edition:
        assert self._models.latest
        return self._models.latest

    async def follow(self) -> None:
        partition = TopicPartition(self._link.address.topic("models"), 0)
        await self._consumer.start()
        self._consumer.assign([partition])
        self._consumer.seek(partition, self._models.next_offset)
        while True:
            record = await self._link.patiently(self._consumer.getone)
            if self._models.take(record.offset, record.value):
                model = self.latest.model
                notices.info(f"Taking up model {model.fingerprint}, with {model.topic_count} topics.")
                self.on_new(self.latest)

    async def stop(self) -> None:
        await self._consumer.stop()

    async def catch_up(self) -> None:
        """Wait until `latest` is the latest that was published by now."""
        (end,) = (await self._link.end_offsets("models")).values()
        while self._models.next_offset < end:
            await asyncio.sleep(0.02)

    async def train(self, look: Callable[[], Awaitable[View]], options: TrainOptions | None) -> None:
        """Publish a model of the posts as they are at its turn. With no options, a live event's next."""
        async with self._training:
            await self.catch_up()
            view = await look()
            before, stored = self.latest, view.stored
            is_latest = before.model.fingerprint in stored.generation.fingerprints
            if options is None and not (is_latest and is_outgrown(stored.catalog)):
                return

            def work() -> Edition:
                model = (
                    train_onward(stored)
                    if options is None
                    else train_on(stored.catalog, stored.values, options)
                )
                return before.followed_by(model, None if before.trained_at is None else view.event.count)

            for record in edition_records(
                await asyncio.get_running_loop().run_in_executor(self._thread, work)
            ):
                await self._link.publish("models", None, record)
            await self.catch_up()
