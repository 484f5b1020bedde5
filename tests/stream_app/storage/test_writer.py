"""Blocks and stored cells, with blocks of a few posts so that a small event has every level."""

import msgspec
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offline.posts.readers.records import posts_of_records
from offline.training.train import train
from stream_app.engine import event, selection
from stream_app.engine.grid import blocks
from stream_app.engine.summaries import frame
from stream_app.protocol import METHODS
from stream_app.storage import draft, index, pieces, writer
from stream_app.storage.catalog import VALUE_PREFIX
from tests.stored import Fed
from tests.streams import Stream, at

QUESTIONS = [
    *({"method": method} for method in METHODS if method != "kmeans"),
    *({"kind": kind} for kind in ("topics", "bursts", "posts", "grid")),
    {"from": at(10.5), "to": at(22.25)},
    {"match": "boat OR buoy"},
    {"kind": "grid", "match": "-boat"},
]


@pytest.fixture(scope="module", autouse=True)
def small_blocks():
    with pytest.MonkeyPatch.context() as patch:
        for module in (blocks, event, selection, frame, pieces, writer):
            patch.setattr(module, "LEVELS", (40, 100, 300))
        patch.setattr(index, "PAGE_ENTRIES", 16)
        patch.setattr(draft, "PENDING_BYTES", 50_000)
        yield


@pytest.fixture(scope="module")
def posts():
    stream = Stream().chatter(minutes=40, rate=12)
    stream.moment("capsize", 20, "Norwegian boat capsizes near northern buoy crew rescued")
    for _ in range(50):
        stream.post("midnight", 30, stream.words(5))
    return posts_of_records(stream.posts).posts


@pytest.fixture(scope="module")
def model(posts):
    return train(posts)


@settings(max_examples=6)
@given(seed=st.integers(0, 1000), batches=st.integers(1, 9), removed=st.integers(0, 400))
def test_an_event_answers_as_one_built_from_its_surviving_posts(model, posts, seed, batches, removed):
    random = np.random.default_rng(seed)
    gone = posts["id"].sample(removed, seed=seed)
    removals = [{"remove": {"id": id}} for id in gone]
    fed = Fed(model)
    for turn, batch in enumerate(np.array_split(random.permutation(len(posts)), batches)):
        fed.feed(posts[batch], settle=random.random() < 0.5).feed(removals[turn::batches])
        fed.ask(method="paper"), fed.ask()
    built = Fed(model).feed(posts.filter(~pl.col("id").is_in(gone.to_list())), settle=True)
    for question in QUESTIONS:
        assert fed.ask(**question) == built.ask(**question)
    counts = {"read": len(posts), "removed": removed, "removals": removed}
    assert fed.ask(kind="status") == msgspec.structs.replace(built.ask(kind="status"), **counts)


def test_a_filter_gives_the_answers_of_an_event_of_those_posts(model, posts):
    authors = posts["author"].unique().sort()[::2].to_list()
    whole = Fed(model).feed(posts, settle=True)
    part = Fed(model, posts.filter(~pl.col("author").is_in(authors)))
    for question in QUESTIONS[:5]:
        framed = {"from": at(0), "to": at(41), "scale": "1m", **question}
        ours, theirs = whole.ask(not_author=authors, **framed), part.ask(**framed)
        assert ours.posts_in_frame == theirs.posts_in_frame
        assert [(p.id, p.rank, p.copies) for p in ours.posts] == [
            (p.id, p.rank, p.copies) for p in theirs.posts
        ]


def test_a_short_frame_reads_only_its_own_blocks(model, posts, monkeypatch):
    fed = Fed(model).feed(posts, settle=True)
    stored, read = fed.event.stored, set()
    monkeypatch.setattr(
        stored, "posts", lambda block, load=stored.posts: read.add(block.start_us) or load(block)
    )
    assert fed.ask(method="popular", **{"from": at(5), "to": at(6)}).posts_in_frame == 12
    assert fed.ask(kind="topics").topics and fed.ask(kind="grid").rows
    assert len(read) <= 6 < len(stored.blocks) / 2


def test_a_removal_reads_only_the_records_that_it_may_touch(model, posts, monkeypatch):
    fed = Fed(model).feed(posts, settle=True)
    held, read = fed.writer.pieces, set()
    monkeypatch.setattr(held, "records", lambda piece, load=held.records: read.add(piece) or load(piece))
    assert fed.feed([{"remove": {"id": "chatter-5"}}]).ask(kind="status").removed == 1
    assert len(read) <= 2 < len(fed.event.stored.blocks) / 2


def test_a_commit_leaves_only_what_the_catalog_names(model, posts):
    fed = Fed(model, posts[::2], posts[1::2], [{"remove": {"id": "chatter-5"}}])
    fed.writer.begin(train(posts[:100]))
    fed.feed(posts[:0], settle=True)
    assert len(fed.writer.draft.store.keys(VALUE_PREFIX)) == len(set(fed.writer.catalog.serials()))


def test_the_old_generation_answers_until_the_new_is_whole_while_posts_come(model, posts):
    fed, other = Fed(model).feed(posts[:400], settle=True), train(posts[100:])
    fed.writer.begin(other)
    assert not fed.writer.settle(enough=lambda: True)
    assert fed.feed(posts[400:]).ask() == Fed(model, posts).ask()
    assert fed.feed(posts[:0], settle=True).ask() == Fed(other, posts).ask()
