import logging

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from offline.base.errors import StreamGridError
from offline.base.progress import notices
from offline.model.assignment import analyse
from offline.model.folder import load_model, save_model
from offline.model.model import Trial
from offline.training import corpus
from offline.training.options import POOLINGS, TrainOptions
from offline.training.topic_count import HeldOut, best_count, distinct_topics, overlaps, perplexity
from offline.training.train import train
from tests.offline.stories import frame, purity, story_posts


@pytest.fixture
def heard(caplog, monkeypatch):
    monkeypatch.setattr(notices, "propagate", True)
    caplog.set_level(logging.INFO, notices.name)
    return caplog


@pytest.mark.parametrize("pooling", POOLINGS)
def test_every_pooling_finds_the_stories(pooling):
    posts = story_posts(600, tagged=True)
    assert purity(train(posts, TrainOptions(pooling=pooling, topics=8)), posts) > 0.95


@pytest.mark.parametrize("size", [50, 500, 5000])
def test_the_defaults_find_the_stories_at_any_size(size, heard):
    posts = story_posts(size)
    model = train(posts)
    assert purity(model, posts) > 0.95
    assert 5 <= model.topic_count <= 12
    assert model.topic_count == best_count(model.settings.curve)
    assert "Pooling: nearest" in heard.text
    assert "collapsed" not in heard.text


def test_a_term_that_crowds_type_alone_heads_its_topic():
    model = train(frame([*story_posts(400)["text"], "rain puddle 777", *["7777777", "777!"] * 400]))
    assert model.top_terms(analyse(model, ["777"]).topic[0], 1) == ["777"]


def test_a_large_event_is_learnt_from_a_sample(monkeypatch):
    monkeypatch.setattr(corpus, "MAX_POSTS", 300)
    posts = story_posts(2000)
    model = train(posts)
    assert model.settings.posts == 2000
    assert purity(model, posts) > 0.95
    assert train(posts.reverse()).fingerprint == model.fingerprint


def test_the_model_depends_on_the_set_of_posts_and_the_seed():
    posts = story_posts(300).with_columns(pl.col("time_us") // 10**9)
    again = pl.concat([posts, posts[:90]]).sample(fraction=1, shuffle=True, seed=1)
    assert train(again).fingerprint == train(posts).fingerprint
    assert train(posts, TrainOptions(seed=1)).topics.topics.tolist() != train(posts).topics.topics.tolist()


def test_row_numbers_that_restart_do_not_lose_posts():
    assert train(frame(["aa bb", "cc dd"], id=["1", "1"])).settings.posts == 2


@pytest.mark.parametrize(
    "texts", [["hi"], ["rain now", "sun later"], ["all alike"] * 99, ["", "?", "the"] * 9]
)
@pytest.mark.parametrize("topics", [None, 1])
def test_a_tiny_event_gets_one_topic(texts, topics, heard, tmp_path):
    save_model(train(frame(texts), TrainOptions(topics=topics)), tmp_path / "model")
    model = load_model(tmp_path / "model")
    assert model.topic_count == 1
    assert topics or "one topic" in heard.text
    assert analyse(model, texts).topic.tolist() == [0 if model.terms else -1] * len(texts)


@settings(max_examples=40)
@given(
    st.lists(
        st.lists(st.sampled_from(["#aa", "#bb", "cc", "dd", "the", "東", "7", "😱"]), max_size=4), min_size=1
    ),
    st.integers(0, 30),
    st.sampled_from(["auto", "nearest", "none"]),
    st.none() | st.integers(1, 50),
)
def test_any_posts_train(posts, singles, pooling, topics):
    texts = [*map(" ".join, posts), *(f"word{number}" for number in range(singles))]
    model = train(frame(texts), TrainOptions(pooling=pooling, topics=topics))
    analysis = analyse(model, texts)
    assert analysis.topic.max() < model.topic_count
    assert np.isfinite(analysis.probability).all()


def test_a_collapse_is_reported_and_recorded(heard):
    model = train(story_posts(600, tagged=True), TrainOptions(pooling="hashtag", topics=200))
    assert model.describe()["distinct_topics"] < 100
    assert "collapsed" in heard.text


def test_topics_that_repeat_another_or_have_no_posts_are_not_distinct():
    counts = np.array([[9, 1, 0, 0], [1, 9, 0, 0], [0, 0, 9, 0], [0, 0, 0, 9]], np.float32)
    assert distinct_topics(counts, csr_array(np.eye(4, dtype=np.float32)[:3])) == 2


def test_perplexity_by_hand():
    # Term 0 points at the first topic, which gives the hidden term 1 a quarter of its mass.
    counts = np.array([[3000, 1000, 0], [0, 0, 4000]], np.float32)
    held_out = HeldOut(given=csr_array([[1.0, 0, 0]]), hidden=csr_array([[0, 1.0, 0]]))
    assert perplexity(counts, held_out) == pytest.approx(1 / (1.01 / 1.02 * 0.25), rel=1e-3)


def test_similarity_by_hand():
    counts = np.zeros((2, 20), np.float32)
    counts[0, :12], counts[1, 5:15] = np.arange(12, 0, -1), 1  # the top tens share terms 5 to 9
    assert overlaps(counts)[0, 1] == pytest.approx(5 / 15)


def test_the_choice_weighs_perplexity_then_similarity_and_avoids_empty_topics():
    rows = [(10, 900, 0.01, 0), (20, 505, 0.02, 0), (40, 500, 0.03, 0.05), (80, 400, 0.01, 0.3)]
    assert best_count([Trial(topics=k, perplexity=p, similarity=s, empty=e) for k, p, s, e in rows]) == 20


@pytest.mark.parametrize(
    "options", [{"topics": 0}, {"topics": 10**9}, {"pooling": "tags"}, {"seed": -1}, {"stop_words": "fest"}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(StreamGridError):
        TrainOptions(**options)
