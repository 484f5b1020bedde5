"""Posts a second through real Kafka, ours beside a plain Faust agent and Quix Streams.

Start-up is left out for all: our clock starts with the worker ready, and a peer's at its first record.
A peer finds its records already on the topic, and only counts cells; it keeps no posts.
"""

import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from offline.posts.readers import read
from scripts.local_kafka import LocalKafka
from scripts.local_worker import LocalWorker, wait_for
from stream_app.kafka.address import USUAL_LAYOUT
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.replay import replay, wait_until_absorbed
from stream_app.kafka.wire import post_records

PEER_POSTS = 20_000
"""A peer's cost for a post does not depend on their number, so it gets an even sample of this size."""
ROOT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True, slots=True)
class Streaming:
    """Posts a second. `single` and `packed` have one post or many a record, already on the topic."""

    replay: float
    replay_two_workers: float
    single: float
    packed: float
    faust: float
    faust_packed: float
    quix: float

    @property
    def ratios(self) -> dict[str, float]:
        return {"replay_vs_faust": self.replay / self.faust, "single_vs_quix": self.single / self.quix}

    @property
    def gains(self) -> dict[str, float]:
        """What packing gives the plain agent, what the kernels add to that, and what packing gives us."""
        return {
            "packing_alone": self.faust_packed / self.faust,
            "kernels_alone": self.packed / self.faust_packed,
            "packing_for_us": self.packed / self.single,
        }


def measure_streaming(kafka: LocalKafka, posts: Path, model: Path) -> Streaming:
    return Streaming(
        replay=replay_rate(kafka, posts, model),
        replay_two_workers=replay_rate(kafka, posts, model, workers=2),
        single=waiting_rate(kafka, posts, model, packed=False),
        packed=waiting_rate(kafka, posts, model, packed=True),
        faust=peer_rate("faust", kafka, posts, model),
        faust_packed=peer_rate("faust", kafka, posts, model, packed=True),
        quix=peer_rate("quix", kafka, posts, model),
    )


@contextmanager
def running(kafka: LocalKafka, model: Path, workers: int = 1) -> Iterator[tuple[str, list[LocalWorker]]]:
    """Yield the address of a new event, and its workers once they have settled."""
    url = f"kafka://{kafka.address}/{uuid.uuid4().hex}"
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        started = [stack.enter_context(LocalWorker(url, model, Path(folder, str(n)))) for n in range(workers)]
        for worker in started:
            worker.ready()
        wait_for(lambda: any(worker.owns for worker in started), "an owner")
        yield url, started


def replay_rate(kafka: LocalKafka, posts: Path, model: Path, workers: int = 1) -> float:
    """From opening the file until the owner has absorbed it."""
    with running(kafka, model, workers) as (url, _):
        started = time.perf_counter()
        status = replay(posts, url)
        assert status is not None
        return status.read / (time.perf_counter() - started)


def waiting_rate(kafka: LocalKafka, posts: Path, model: Path, *, packed: bool) -> float:
    """An open transaction hides the records from the running worker, and the clock starts at its commit."""
    with running(kafka, model) as (url, _):
        cluster = Cluster(url)
        topic, partitions = cluster.address.topic("posts"), USUAL_LAYOUT.partitions
        options = {"batch_size": 500_000, "linger_ms": 50, "transaction_timeout_ms": 600_000}
        with closing(cluster.producer(transactional_id=topic, **options)) as producer:
            producer.init_transactions()
            producer.begin_transaction()
            last = {}
            for number, record in enumerate(_records(_load(posts), packed)):
                last[number % partitions] = producer.send(topic, record, partition=number % partitions)
            ends = {partition: sent.get().offset + 1 for partition, sent in last.items()}
            started = time.perf_counter()
            producer.commit_transaction()
            status = wait_until_absorbed(url, ends)
            return status.read / (time.perf_counter() - started)


def peer_rate(peer: str, kafka: LocalKafka, posts: Path, model: Path, *, packed: bool = False) -> float:
    loaded, topic = _load(posts), uuid.uuid4().hex
    sample = loaded.gather_every(-(-len(loaded) // PEER_POSTS))
    cluster = Cluster(f"kafka://{kafka.address}/{topic}")
    with cluster.admin() as admin:
        admin.create_topics({topic: {"num_partitions": 1, "replication_factor": 1}}, wait_for_metadata=True)
    with closing(cluster.producer(batch_size=500_000, linger_ms=50)) as producer:
        for record in _records(sample, packed):
            producer.send(topic, record, key=b"event")
    with tempfile.TemporaryDirectory() as folder:
        arguments = [kafka.address, topic, str(model.resolve()), folder, str(len(sample))]
        command = [sys.executable, "-m", f"scripts.bench.{peer}_peer", *arguments]
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=600)
    if done.returncode or not done.stdout:
        raise RuntimeError(f"The {peer} peer failed:\n{done.stderr}")
    return len(sample) / float(done.stdout)


def _load(posts: Path) -> pl.DataFrame:
    return pl.concat(batch.posts for batch in read([posts]))


def _records(posts: pl.DataFrame, packed: bool) -> Iterator[bytes]:
    for record in post_records(posts):
        yield from [record] if packed else record.splitlines()
