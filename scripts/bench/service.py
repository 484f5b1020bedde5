"""What an operator sees of one event on Kafka: request latency, memory, failover and recovery."""

import random
import re
import signal
import subprocess
import threading
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL

import numpy as np

import stream_app
from offline.base.errors import StreamGridError
from offline.base.times import find_zone, show_time
from offline.model.folder import load_model
from scripts.bench.streaming import running
from scripts.local_kafka import LocalKafka, free_port
from scripts.local_worker import PATIENCE_S, STREAMGRID, LocalWorker, wait_for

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
    asked_replay_posts_a_second: float
    """That replay, as a whole process."""
    whole_summary_ms: float
    """The first of the whole event."""
    memory_mb: float
    """The most resident memory that the owner was seen to have."""
    failover_s: float
    """From SIGKILL of the owner until the standby answers with every post."""
    restart_s: float
    """From starting a worker on its own folder until it does."""
    standby_posts_a_second: float
    """Stage 2 alone, cells included, as a standby fills its empty folder: the ceiling of one event."""


def measure_service(kafka: LocalKafka, posts: Path, model: Path, pause_s: float) -> Service:
    """`pause_s` lies between the requests during the replay."""
    start_us, end_us = load_model(model).span_us
    frames, zone, width_us = random.Random(0), find_zone("UTC"), max(1, (end_us - start_us) // 20)

    def timed_summary_ms(source: stream_app.Source) -> float:
        low_us = frames.randint(start_us, end_us - width_us)
        started = time.perf_counter()
        source.summarize(start=show_time(low_us, zone), end=show_time(low_us + width_us, zone))
        return (time.perf_counter() - started) * 1000

    with running(kafka, model) as (url, (owner,)), stream_app.open(url) as source:
        busy_ms: list[float] = []
        with _watched(owner) as memory_mb:
            started = time.perf_counter()
            with subprocess.Popen([*STREAMGRID, "replay", posts, "--into", url], stderr=DEVNULL) as replay:
                wait_for(lambda: source.status().read or replay.poll() is not None, "the replay")
                while not busy_ms or replay.poll() is None:
                    busy_ms.append(timed_summary_ms(source))
                    time.sleep(pause_s)
            replay_s, count = time.perf_counter() - started, source.status().posts
            if replay.returncode:
                raise RuntimeError(f"The replay failed:\n{owner.log}")
            time.sleep(SETTLE_S)
            whole_ms = _seconds(source.summarize) * 1000
            idle_ms = [timed_summary_ms(source) for _ in range(IDLE_REQUESTS)]
            port = free_port()
            with LocalWorker(url, model, owner.folder.with_name("b"), f"--metrics-port={port}") as standby:
                standby.ready()
                wait_for(lambda: _stored_posts(port), "the standby's first posts")
                filled_s = _seconds(
                    wait_for, lambda: _stored_posts(port) == count, "the standby", PATIENCE_S + count / 10_000
                )
                time.sleep(SETTLE_S)
                if not owner.owns:
                    raise RuntimeError(f"The standby took the event over:\n{owner.log}")
                owner.stop(signal.SIGKILL)
                failover_s = _seconds(wait_for, lambda: _holds(source, count), "every post")
                standby.stop()
        with LocalWorker(url, model, standby.folder):
            restart_s = _seconds(wait_for, lambda: _holds(source, count), "every post")
    return Service(
        posts=count,
        idle_p95_ms=float(np.percentile(idle_ms, 95)),
        replay_p95_ms=float(np.percentile(busy_ms, 95)),
        replay_requests=len(busy_ms),
        asked_replay_posts_a_second=count / replay_s,
        whole_summary_ms=whole_ms,
        memory_mb=max(memory_mb),
        failover_s=failover_s,
        restart_s=restart_s,
        standby_posts_a_second=count / filled_s,
    )


def _seconds(call: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - started


def _holds(source: stream_app.Source, count: int) -> bool:
    with suppress(StreamGridError):
        return source.status().posts == count
    return False


def _stored_posts(port: int) -> float:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://127.0.0.1:{port}/metrics") as page:
        return float(re.findall(rb"(?m)^streamgrid_stored_posts (\S+)", page.read())[0])


@contextmanager
def _watched(worker: LocalWorker) -> Iterator[list[float]]:
    """Yield a list that gains the worker's resident megabytes twice a second."""
    seen: list[float] = []
    done = threading.Event()

    def watch() -> None:
        while not done.wait(0.5):
            listed = subprocess.run(["ps", "-o", "rss=", "-p", str(worker.process.pid)], capture_output=True)
            seen.append(int(listed.stdout or 0) / 1024)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield seen
    finally:
        done.set()
