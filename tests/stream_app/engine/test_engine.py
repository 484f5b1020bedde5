"""The guarantees, on the engine alone."""

import msgspec
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offline.base.errors import StreamGridError
from offline.posts.readers import read
from offline.training.train import train
from stream_app.engine.answers.notices import burst_notices
from stream_app.protocol import METHODS
from tests.stored import Fed
from tests.streams import Stream, at

QUESTIONS = [
    *({"method": method} for method in METHODS),
    *({"kind": kind} for kind in ("topics", "bursts", "posts", "grid")),
    {"from": at(10.5), "to": at(22.25), "scale": "5m"},
]


@pytest.fixture(scope="module")
def posts(tmp_path_factory):
    stream = Stream().chatter(minutes=40, rate=10)
    first = stream.moment("capsize", 20, "Norwegian boat capsizes near northern buoy crew rescued")
    for n in range(30):
        stream.post("repost", 21, f"RT @ana: {first['text']}", reposts=n)
    stream.post("wordless", 3, "!!!")
    return pl.concat(batch.posts for batch in read([stream.write(tmp_path_factory.mktemp("e") / "p.jsonl")]))


@pytest.fixture(scope="module")
def model(posts):
    return train(posts)


@pytest.fixture(scope="module")
def whole(model, posts):
    return Fed(model, posts)


@settings(max_examples=8)
@given(seed=st.integers(0, 1000), batches=st.integers(1, 9), repeats=st.integers(0, 200))
def test_answers_depend_only_on_the_set_of_posts(model, posts, whole, seed, batches, repeats):
    random = np.random.default_rng(seed)
    order = random.permutation([*range(len(posts)), *random.integers(len(posts), size=repeats)])
    fed = Fed(model)
    for batch in np.array_split(order, batches):
        fed.feed(posts[batch])
        fed.ask(method="paper"), fed.ask()
    for question in QUESTIONS:
        assert fed.ask(**question) == whole.ask(**question)
    expected = {"duplicates": repeats, "read": len(posts) + repeats}
    assert fed.ask(kind="status") == msgspec.structs.replace(whole.ask(kind="status"), **expected)


@given(method=st.sampled_from(METHODS), start=st.integers(-120, 2500), seconds=st.integers(0, 900))
def test_a_frame_is_half_open_and_exact(posts, whole, method, start, seconds):
    low, high = at(start / 60), at((start + seconds) / 60)
    times = pl.from_epoch(posts["time_us"], "us").dt.replace_time_zone("UTC")
    inside = set(
        posts["id"].filter(times.is_between(*pl.Series([low, high]).str.to_datetime(time_zone="UTC"), "left"))
    )
    summary = whole.ask(**{"from": low, "to": high, "method": method, "length": 4})
    ids = [post.id for post in summary.posts]
    assert summary.posts_in_frame == len(inside)
    assert set(ids) <= inside and len(set(ids)) == len(ids) <= 4
    assert bool(ids) == bool(inside)
    assert sorted(post.rank for post in summary.posts) == list(range(1, len(ids) + 1))


@pytest.mark.parametrize("method", METHODS)
def test_a_topic_narrows_a_summary(whole, method):
    topic = whole.ask(kind="topics").topics[0]
    summary = whole.ask(method=method, topic=topic.topic)
    assert {post.topic for post in summary.posts} == {topic.topic}
    assert summary.posts_in_frame == topic.posts == sum(topic.timeline)


def test_the_later_count_of_reposts_stands_in_either_order(model, posts):
    later = posts.with_columns(reposts=pl.when(pl.col("id") == "chatter-7").then(999).otherwise("reposts"))
    for fed in (Fed(model, posts, later), Fed(model, later, posts)):
        assert fed.ask(method="popular", length=1).posts[0].id == "chatter-7"
        assert fed.ask(kind="status").duplicates == len(posts)


@pytest.mark.parametrize("kind", ["summary", "status", "topics", "bursts", "posts", "grid"])
def test_an_empty_event_answers(model, kind):
    reply = Fed(model).ask(kind=kind)
    assert reply.start is None and reply.end is None


@pytest.mark.parametrize("method", METHODS)
def test_a_frame_of_wordless_posts(model, posts, method):
    summary = Fed(model, posts.filter(pl.col("text") == "!!!")).ask(method=method)
    assert [post.text for post in summary.posts] == ["!!!"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"from": at(5), "to": at(1)}, "reversed"),
        ({"from": "noon"}, "not a time"),
        ({"method": "best"}, "use one of moments"),
        ({"length": 10**9}, "<= 1000"),
        ({"topic": 9999}, "no topic 9999"),
        ({"tz": "Mars/Olympus"}, "not a time zone"),
        ({"lenght": 3}, "lenght"),
        ({"kind": "grid", "from": "2001-01-01", "scale": "1m"}, "coarser scale"),
        ({"kind": "picture", "digest": "0"}, "no such picture"),
    ],
)
def test_a_bad_request_names_its_cause(whole, fields, cause):
    with pytest.raises(StreamGridError, match=cause):
        whole.ask(**fields)


@pytest.mark.parametrize("tz", ["UTC", "Pacific/Kiritimati"])
def test_a_frame_may_reach_past_all_time(whole, posts, tz):
    summary = whole.ask(**{"from": "0001-01-01", "to": "9999-12-31", "tz": tz})
    assert (summary.posts_in_frame, summary.posts) == (len(posts), whole.ask(tz=tz).posts)


def test_terms_that_the_model_never_saw_can_burst(model, posts, tmp_path):
    stream = Stream(1)
    stream.moment("fire", 30, "Boathouse ablaze firefighters evacuate grandstand")
    (batch,) = read([stream.write(tmp_path / "later.jsonl")])
    (post,) = Fed(model, posts, batch.posts).ask(**{"from": at(25), "length": 1}).posts
    assert post.id.startswith("fire")
    assert {"boathouse", "ablaze", "firefighters", "evacuate", "grandstand"} >= set(post.burst.terms) != set()


def test_each_burst_is_announced_as_it_opens_under_a_lasting_key(model, posts):
    early = pl.col("time_us") < posts["time_us"].min() + 21 * 60_000_000
    fed = Fed(model, posts.filter(early))
    (notice, *_) = (n for n in burst_notices(fed.event, ()) if n.post.id.startswith("capsize"))
    assert notice.key == f"{notice.topic}/1m/{at(19)}"
    keys = [later.key for later in burst_notices(fed.feed(posts.filter(~early)).event, ())]
    assert notice.key in keys
    assert list(burst_notices(fed.event, keys)) == []
