"""What an operator sees of one event on Kafka: request latency, memory, failover and recovery."""

import random
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import stream_app
from offline.base.errors import StreamGridError
from offline.base.times import find_zone, show_time
from offline.model.folder import load_model
from scripts.bench.streaming import running
from scripts.local_kafka import LocalKafka
from scripts.local_worker import STREAMGRID, LocalWorker, wait_for

IDLE_REQUESTS = 200
SETTLE_S = 3


@dataclass(frozen=True, slots=True)
class Service:
    posts: int
    idle_p95_ms: float
    """Default summaries of random frames, each a twentieth of the event."""
    replay_p95_ms: float
    """The same, one after another while a replay runs at full speed."""
    replay_requests: int
    memory_mb: float
    """The worker's resident memory after those requests."""
    failover_s: float
    """From SIGKILL of the owner until the standby answers with every post."""
    restart_s: float
    """From starting a worker on its own folder until it does."""
    rebuild_s: float
    """From starting one on an empty folder."""
    owner_posts_a_second: float
    """Stage 2 alone, as in a rebuild without the worker's start-up: the ceiling of one event."""


def measure_service(kafka: LocalKafka, posts: Path, model: Path) -> Service:
    start_us, end_us = load_model(model).span_us
    frames, zone, width_us = random.Random(0), find_zone("UTC"), max(1, (end_us - start_us) // 20)

    def timed_summary_ms(source: stream_app.Source) -> float:
        low_us = frames.randint(start_us, end_us - width_us)
        started = time.perf_counter()
        source.summarize(start=show_time(low_us, zone), end=show_time(low_us + width_us, zone))
        return (time.perf_counter() - started) * 1000

    with running(kafka, model) as (url, (owner,)), stream_app.open(url) as source:
        busy_ms: list[float] = []
        with subprocess.Popen(
            [*STREAMGRID, "replay", posts, "--into", url], stderr=subprocess.DEVNULL
        ) as replay:
            wait_for(lambda: source.status().read or replay.poll() is not None, "the replay")
            while not busy_ms or replay.poll() is None:
                busy_ms.append(timed_summary_ms(source))
        count = source.status().posts
        time.sleep(SETTLE_S)
        idle_ms = [timed_summary_ms(source) for _ in range(IDLE_REQUESTS)]
        memory_mb = int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(owner.process.pid)])) / 1024

        def seconds_until_whole() -> float:
            def is_whole() -> bool:
                with suppress(StreamGridError):
                    return source.status().posts == count
                return False

            started = time.perf_counter()
            wait_for(is_whole, "every post")
            return time.perf_counter() - started

        with LocalWorker(url, model, owner.folder.with_name("standby")).ready() as standby:
            time.sleep(SETTLE_S + count / 200_000)  # for its copy to fill
            owner.stop(signal.SIGKILL)
            failover_s = seconds_until_whole()
            standby.stop()
        with LocalWorker(url, model, standby.folder) as restarted:
            restart_s = seconds_until_whole()
            restarted.stop()
        shutil.rmtree(standby.folder)
        with LocalWorker(url, model, standby.folder) as rebuilt:
            rebuild_s = seconds_until_whole()
            wait_for(lambda: rebuilt.owns, "the log")
            recovered_s = float(rebuilt.log.split("recovered in ")[1].split()[0])
    idle_p95_ms, replay_p95_ms = (float(np.percentile(times, 95)) for times in (idle_ms, busy_ms))
    return Service(
        count,
        idle_p95_ms,
        replay_p95_ms,
        len(busy_ms),
        memory_mb,
        failover_s,
        restart_s,
        rebuild_s,
        count / recovered_s,
    )
