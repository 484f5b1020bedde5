"""A plain Faust agent: gensim's topic for each post, and one RocksDB table write for each record.

Arguments: BROKER TOPIC MODEL FOLDER POSTS. Prints the seconds from its first record to its last.
"""

import asyncio
import json
import os
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

import faust

from scripts.bench.gensim_topics import GensimTopics


async def run(broker: str, topic: str, model: str, folder: str, posts: str) -> None:
    topics = GensimTopics(Path(model))
    app = faust.App(
        topic,
        broker=f"kafka://{broker}",
        store="rocksdb://",
        datadir=folder,
        topic_partitions=1,
        web_enabled=False,
        producer_linger=0.05,  # else every table write is a request of its own
    )
    cells = app.Table("cells", default=int)

    @app.agent(app.topic(topic, value_serializer="raw"))
    async def count(records: Any) -> None:
        left, started = int(posts), None
        async for record in records:
            started = started or time.perf_counter()
            found = [topics.cell(json.loads(line)) for line in record.splitlines()]
            if len(found) == 1:
                cells[found[0]] += 1
            else:
                cells[str(left)] = Counter(found)
            left -= len(found)
            if not left:
                print(time.perf_counter() - started, flush=True)
                os._exit(0)

    await app.start()
    await app.wait_until_stopped()


if __name__ == "__main__":
    asyncio.run(run(*sys.argv[1:]))
