import json

import polars as pl
import pytest

from offline.posts.post import SCHEMA
from offline.posts.readers import ReadOptions, read, streams


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    """Write text, bytes, or a list of values as JSON Lines, into a folder of its own."""

    def write(content, name="posts.csv"):
        if isinstance(content, list):
            content, name = "".join(json.dumps(value) + "\n" for value in content), "posts.jsonl"
        path = tmp_path_factory.mktemp("export") / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def load():
    """Read inputs whole, as (posts, [(line, reason)]). `block` sets the size of a batch in bytes."""

    def read_all(*inputs, block=None, **options):
        with pytest.MonkeyPatch.context() as patch:
            if block:
                patch.setattr(streams, "BLOCK_BYTES", block)
                patch.setattr(streams, "PIECE_BYTES", block)
            batches = list(read(inputs, ReadOptions(**options)))
        assert all(batch.posts.schema == SCHEMA for batch in batches)
        rejected = [(rejection.line, rejection.reason) for batch in batches for rejection in batch.rejected]
        return pl.concat(batch.posts for batch in batches), rejected

    return read_all
