"""Quix Streams, tuned: a batching sink gives gensim many posts at once, and counts their cells in RocksDB.

Arguments: BROKER TOPIC MODEL FOLDER POSTS. At its first record it waits for a line on standard input.
"""

import os
import sys
from pathlib import Path
from typing import Any

from quixstreams import Application
from quixstreams.sinks import BatchingSink
from rocksdict import Rdict

from scripts.bench.gensim_topics import GensimTopics


def run(broker: str, topic: str, model: str, folder: str, posts: str) -> None:
    topics, cells, left = GensimTopics(Path(model)), Rdict(folder), int(posts)

    class Counts(BatchingSink):
        def write(self, batch: Any) -> None:
            nonlocal left
            for cell, count in topics.count_cells([item.value for item in batch]).items():
                cells[cell] = (cells.get(cell) or 0) + count
                left -= count
            if not left:
                print("done", flush=True)
                os._exit(0)

    waited = False

    def wait_once(_: object) -> None:
        nonlocal waited
        if not waited:
            input("ready\n")
            waited = True

    app = Application(
        broker, consumer_group=topic, auto_offset_reset="earliest", commit_interval=0.25, loglevel="ERROR"
    )
    app.dataframe(app.topic(topic, value_deserializer="json")).update(wait_once).sink(Counts())
    app.run()


if __name__ == "__main__":
    run(*sys.argv[1:])
