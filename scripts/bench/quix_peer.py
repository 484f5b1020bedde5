"""Quix Streams: gensim's topic for each post, counted in its RocksDB state store.

Arguments: BROKER TOPIC MODEL FOLDER POSTS. Prints the seconds from its first record to its last.
"""

import sys
import time
from pathlib import Path
from typing import Any

from quixstreams import Application

from scripts.bench.gensim_topics import GensimTopics


def run(broker: str, topic: str, model: str, folder: str, posts: str) -> None:
    topics = GensimTopics(Path(model))
    app = Application(
        broker, consumer_group=topic, auto_offset_reset="earliest", state_dir=folder, loglevel="ERROR"
    )
    times: list[float] = []

    def count(post: dict[str, str], state: Any) -> None:
        if not times:
            times.append(time.perf_counter())
        cell = topics.cell(post)
        state.set(cell, state.get(cell, 0) + 1)
        times[1:] = [time.perf_counter()]

    app.dataframe(app.topic(topic, value_deserializer="json")).update(count, stateful=True)
    app.run(count=int(posts), collect=False)
    print(times[1] - times[0])


if __name__ == "__main__":
    run(*sys.argv[1:])
