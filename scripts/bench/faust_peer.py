"""A Faust agent with gensim, and one RocksDB table write for each record.

Plain, it calls gensim for each post. Tuned, it calls it once a record, for the texts that it has not seen.
Arguments: BROKER TOPIC MODEL FOLDER POSTS [tuned]. At its first record it waits for a line on standard input.
"""

import asyncio
import os
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import faust
import msgspec

from scripts.bench.gensim_topics import GensimTopics


async def run(broker: str, topic: str, model: str, folder: str, posts: str, tuned: str = "") -> None:
    topics = GensimTopics(Path(model))
    app = faust.App(
        topic,
        broker=f"kafka://{broker}",
        store="rocksdb://",
        datadir=folder,
        topic_partitions=int(os.environ["PARTITIONS"]),
        web_enabled=False,
        producer_linger=0.05,  # else every table write is a request of its own
    )
    decoder = msgspec.json.Decoder()
    cells = app.Table("cells", default=int)

    @app.agent(app.topic(topic, value_serializer="raw"))
    async def count(records: Any) -> None:
        left = int(posts)
        async for record in records:
            if left == int(posts):
                input("ready\n")
            read = decoder.decode_lines(record)
            found = topics.count_cells(read) if tuned else Counter(map(topics.cell, read))
            if len(read) == 1:
                cells[next(iter(found))] += 1
            else:
                cells[str(left)] = found
            if not (left := left - len(read)):
                print("done", flush=True)
                os._exit(0)

    await app.start()
    await app.wait_until_stopped()


if __name__ == "__main__":
    asyncio.run(run(*sys.argv[1:]))
