#!/usr/bin/env python3
"""Kill workers at random during a long replay, and check that the event equals an undisturbed build.

Edits and removals travel with the posts, before or after those that they name, and the event is retrained
on the way. The build to compare with is given the surviving posts alone, as they were last edited.
Runs a real broker and up to three workers on loopback. Exits non-zero if any answer differs.
"""

import argparse
import random
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import msgspec
import numpy as np
import polars as pl

import stream_app
from offline.base.errors import StreamGridError
from offline.base.times import MINUTE_US
from offline.model.folder import save_model
from offline.posts.post import Removal
from offline.posts.readers import read
from scripts.local_kafka import LocalKafka
from scripts.local_worker import LocalWorker, wait_for
from stream_app import TrainOptions
from stream_app.demo import write_festival
from stream_app.kafka.address import USUAL_LAYOUT
from stream_app.kafka.client import KafkaDriver
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.faust_app import SESSION_TIMEOUT_S
from stream_app.kafka.replay import publish, replay
from stream_app.kafka.topics import create_topics
from stream_app.kafka.wire import removal_records
from stream_app.protocol import METHODS, Status

FAULTS = {"owner": 5, "owner, folder lost": 3, "other": 4, "other, folder lost": 1, "all, folders lost": 1}
"""Whom SIGKILL hits, and how often in proportion."""
PAUSE_EVERY = 12
BROKER_EVERY = 17
CHANGED = 0.01
"""The share of the posts that are edited, and the share that are removed."""
HISTORY = ("read", "duplicates", "removed", "removals")


def many_posts(files: list[Path], count: int) -> pl.DataFrame:
    """Repeat the posts with new ids and shifted times until there are `count`. Pictures are left out."""
    posts = pl.concat(batch.posts for batch in read(files)).select(
        "id", "time_us", "text", "author", "reposts"
    )
    copies = (
        posts.with_columns(pl.col("time_us") + turn * 7 * MINUTE_US)
        for turn in range(count // len(posts) + 1)
    )
    posts = pl.concat(copies).head(count).with_columns(id=pl.format("post-{}", pl.row_index()))
    return posts.with_columns(time=pl.col("time_us").cast(pl.Datetime("us", "UTC"))).drop("time_us")


def changes(posts: pl.DataFrame, seed: int) -> tuple[pl.DataFrame, list[str], pl.DataFrame]:
    """Return the records with edits among them, the ids to remove, and the posts that then survive.

    Only posts that nobody quotes are removed, so that this need not know what a repost is.
    """
    draws = pl.Series(np.random.default_rng(seed).random(len(posts)))
    edited, removed = draws < CHANGED, draws > 1 - CHANGED
    originals = posts.with_columns(
        text=pl.when(removed).then(pl.format("withdrawn {}", "id")).otherwise("text")
    )
    latest = originals.with_columns(
        text=pl.when(edited).then(pl.col("text") + " (corrected)").otherwise("text"),
        edited=pl.when(edited).then(pl.col("time") + pl.duration(minutes=1)),
    )
    places = np.random.default_rng(seed).random(int(edited.sum())) * len(posts)
    records = pl.concat([originals, latest.filter(edited)], how="diagonal")
    order = np.argsort(np.concatenate([np.arange(len(posts)), places]), kind="stable")
    return records[order], posts["id"].filter(removed).shuffle(seed).to_list(), latest.filter(~removed)


def answers(source: stream_app.Source) -> list[object]:
    """The counts, the topics, and every method's summary of the event and of its top bursts."""
    bursts = source.bursts(length=3)
    frames = [(None, None), *((burst.start, burst.end) for burst in bursts.bursts)]
    summaries = [
        source.summarize(method=method, start=start, end=end) for method in METHODS for start, end in frames
    ]
    return [
        msgspec.structs.replace(source.status(), absorbed_offsets={}, **dict.fromkeys(HISTORY, 0)),
        source.topics(),
        bursts,
        *summaries,
    ]


class Soak:
    def __init__(self, kafka: LocalKafka, model: Path, folder: Path, seed: int, stack: ExitStack) -> None:
        self.url = f"kafka://{kafka.address}/soak"
        self.faults: Counter[str] = Counter()
        self.kills = 0
        self._read = 0
        self._kafka, self._model, self._folder, self._stack = kafka, model, folder, stack
        self._random = random.Random(seed)
        create_topics(Cluster(self.url), USUAL_LAYOUT)
        self._workers = [self._start(folder / name) for name in "abc"]

    def strike(self) -> None:
        """Wait a random while, cause a fault, and start its victims again."""
        time.sleep(self._random.uniform(0.1, 1))
        owner = (self._owners() or self._workers)[0]
        turn = self.faults.total() + 1
        if turn % PAUSE_EVERY == 0:
            fault = "owner paused"
            owner.process.send_signal(signal.SIGSTOP)
            time.sleep(SESSION_TIMEOUT_S + 4)
            owner.process.send_signal(signal.SIGCONT)
        elif turn % BROKER_EVERY == 0:
            fault = "broker killed"
            for worker in self._workers:
                worker.ready()  # one that is still starting would stop, saying that Kafka is unreachable
            self._kafka.stop(signal.SIGKILL)
            self._kafka.start()
        else:
            (fault,) = self._random.choices(list(FAULTS), list(FAULTS.values()))
            other = self._random.choice([worker for worker in self._workers if worker is not owner])
            victims = list(self._workers) if "all" in fault else [owner if "owner" in fault else other]
            for victim in victims:
                victim.stop(signal.SIGKILL)
                if "lost" in fault:
                    shutil.rmtree(victim.folder, ignore_errors=True)
                self._workers[self._workers.index(victim)] = self._start(victim.folder)
            self.kills += len(victims)
        self.faults[fault] += 1
        print(f"{time.strftime('%X')} {fault} ({self.kills} kills)", file=sys.stderr, flush=True)

    def wait_for_an_answer(self) -> Status:
        """Also check that no answer, such as a new owner's first, has read less than the one before."""
        before, answered = self._read, []

        def ask() -> object:
            self._owners()
            with suppress(StreamGridError), stream_app.open(self.url) as source:
                answered.append(source.status())
            return answered

        wait_for(ask, "an answer")
        self._read = answered[0].read
        if self._read < before:
            sys.exit(f"The event shrank from {before:,} records to {self._read:,}.")
        return answered[0]

    def retrain(self, options: TrainOptions) -> None:
        """Ask until it is done: the broker or every worker may be gone meanwhile."""

        def done() -> bool:
            with suppress(StreamGridError), stream_app.open(self.url) as source:
                source.retrain(options)
                return True
            return False

        wait_for(done, "the retraining", timeout_s=3600)

    def _owners(self) -> list[LocalWorker]:
        for worker in self._workers:
            if worker.process.poll() is not None:
                sys.exit(
                    f"A worker stopped by itself, with status {worker.process.returncode}:\n{worker.log}"
                )
        return [worker for worker in self._workers if worker.owns]

    def _start(self, folder: Path) -> LocalWorker:
        return self._stack.enter_context(LocalWorker(self.url, self._model, folder))


def run(files: list[Path], count: int, kills: int, seed: int, folder: Path) -> None:
    records, ids, survivors = changes(many_posts(files or [write_festival(folder).posts], count), seed)
    removals = [Removal("id", name) for name in ids]
    stream_app.train(survivors.head(20_000), folder / "model")
    with ExitStack() as stack, ThreadPoolExecutor(3) as threads:
        soak = Soak(stack.enter_context(LocalKafka(folder / "broker")), folder / "model", folder, seed, stack)
        sent, retraining = 0, None

        def send(low: int, high: int) -> None:
            own = removals[low * len(removals) // len(records) : high * len(removals) // len(records)]
            if own:
                publish(Cluster(soak.url), USUAL_LAYOUT, removal_records(own))
            replay(records[low:high], soak.url, wait=False)

        while soak.kills < kills:
            # Each fault gets its share of the posts, so that it strikes while they are on their way.
            share = (len(records) - sent) // (kills - soak.kills + 1)
            soak.wait_for_an_answer()
            if not retraining and soak.kills >= kills // 2:
                retraining = threads.submit(soak.retrain, TrainOptions(seed=1))
            sending = threads.submit(send, sent, sent + share)
            soak.strike()
            sending.result()
            sent += share
        send(sent, len(records))
        wait_for(lambda: soak.wait_for_an_answer().pending == 0, "the last posts")
        if retraining:
            retraining.result()
        status = soak.wait_for_an_answer()
        with closing(KafkaDriver(soak.url)) as driver:
            save_model(driver.model, folder / "retrained")
        stream_app.build(survivors, folder / "event", model=folder / "retrained")
        with stream_app.open(soak.url) as disturbed, stream_app.open(folder / "event") as undisturbed:
            pairs = list(zip(answers(disturbed), answers(undisturbed), strict=True))
    expected = [len(records), len(records) - count, len(ids), len(ids)]
    pairs.append(([getattr(status, name) for name in HISTORY], expected))
    print(f"{count:,} posts, {len(records) - count:,} edits, {len(ids):,} removals, seed {seed}")
    print(f"Retrained to model {status.model['fingerprint']} on {status.model['posts']:,} posts")
    print(f"{soak.kills} workers killed in {soak.faults.total()} faults")
    for fault, times in soak.faults.most_common():
        print(f"{times:4} {fault}")
    print(
        f"{sum(ours == theirs for ours, theirs in pairs)} of {len(pairs)} answers equal the embedded build's"
    )
    for ours, theirs in pairs:
        if ours != theirs:
            sys.exit(f"On Kafka: {ours}\nEmbedded: {theirs}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="exports to repeat (default: the demo festival)")
    parser.add_argument("--posts", type=int, default=1_000_000)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if not 0 <= arguments.kills < arguments.posts // 10:
        parser.error("give over ten posts for each kill")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="streamgrid-soak-") as folder:
        run(arguments.files, arguments.posts, arguments.kills, arguments.seed, Path(folder))


if __name__ == "__main__":
    main()
