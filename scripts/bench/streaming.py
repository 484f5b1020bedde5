"""Posts a second through real Kafka, ours beside Faust agents and Quix Streams.

Start-up is left out for all: our clock starts with the worker ready, and a peer's at its first record.
A peer finds its records already on the topic, and only counts cells; it keeps no posts.
"""

import os
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE

import polars as pl

from offline.posts.readers import read
from scripts.local_kafka import LocalKafka
from scripts.local_worker import LocalWorker, wait_for
from stream_app.kafka.address import USUAL_LAYOUT
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.replay import replay, wait_until_absorbed
from stream_app.kafka.wire import post_records

PEER_POSTS = 20_000
"""A plain peer's cost for a post does not depend on their number, so it gets an even sample of this size."""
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
    faust_tuned: float
    quix: float

    @property
    def ratios(self) -> dict[str, float]:
        return {
            "replay_vs_faust": self.replay / self.faust,
            "replay_vs_tuned_faust": self.replay / self.faust_tuned,
            "single_vs_quix": self.single / self.quix,
        }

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
        faust_tuned=peer_rate("faust", kafka, posts, model, packed=True, tuned=True),
        quix=peer_rate("quix", kafka, posts, model, tuned=True),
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


def peer_rate(
    peer: str, kafka: LocalKafka, posts: Path, model: Path, *, packed: bool = False, tuned: bool = False
) -> float:
    """A tuned peer gets all the posts on our partitions, shared among a process for each core."""
    loaded, partitions = _load(posts), USUAL_LAYOUT.partitions if tuned else 1
    sample = loaded if tuned else loaded.gather_every(-(-len(loaded) // PEER_POSTS))
    records = list(_records(sample, packed))
    count = min(os.cpu_count() or 1, partitions, len(records))
    with ExitStack() as stack:
        peers = []
        for number in range(count):  # each has a topic of its own, so that none waits for a rebalance
            own = records[number * len(records) // count : (number + 1) * len(records) // count]
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            topic = _filled(kafka, own, partitions // count)
            arguments = [kafka.address, topic, model.resolve(), folder, sum(len(r.splitlines()) for r in own)]
            arguments += ["tuned"] * (tuned and peer == "faust")
            command = [sys.executable, "-m", f"scripts.bench.{peer}_peer", *map(str, arguments)]
            env = os.environ | {"PARTITIONS": str(partitions // count), "OPENBLAS_NUM_THREADS": "1"}
            peers.append(subprocess.Popen(command, cwd=ROOT, env=env, stdin=PIPE, stdout=PIPE, bufsize=0))
            stack.enter_context(peers[-1])
            stack.callback(peers[-1].kill)
        if not all(process.stdout and process.stdout.readline() == b"ready\n" for process in peers):
            raise RuntimeError(f"The {peer} peer did not start.")
        started = time.perf_counter()
        for process in peers:
            assert process.stdin
            process.stdin.write(b"\n")
        if not all(process.stdout and process.stdout.readline() == b"done\n" for process in peers):
            raise RuntimeError(f"The {peer} peer failed.")
        return len(sample) / (time.perf_counter() - started)


def _filled(kafka: LocalKafka, records: list[bytes], partitions: int) -> str:
    """Return the name of a new topic with these records."""
    cluster = Cluster(f"kafka://{kafka.address}/{(topic := uuid.uuid4().hex)}")
    with cluster.admin() as admin:
        layout = {"num_partitions": partitions, "replication_factor": 1}
        admin.create_topics({topic: layout}, wait_for_metadata=True)
    with closing(cluster.producer(batch_size=500_000, linger_ms=50)) as producer:
        for number, record in enumerate(records):
            producer.send(topic, record, key=b"event", partition=number % partitions)
    return topic


def _load(posts: Path) -> pl.DataFrame:
    return pl.concat(batch.posts for batch in read([posts]))


def _records(posts: pl.DataFrame, packed: bool) -> Iterator[bytes]:
    for record in post_records(posts):
        yield from [record] if packed else record.splitlines()
