import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import digamma

from offline.model import assignment
from offline.model.assignment import analyse, term_names
from offline.model.inference import infer
from offline.model.model import UNASSIGNED
from offline.training.lda import BETA, sparse_topics
from offline.training.options import ALPHA
from offline.training.train import train
from tests.offline.stories import STORIES, frame, story_posts

WORDS = " ".join(STORIES.values()).split()
NOTICE = (
    "The weather office has put out a flood warning until further notice tonight for all who live "
    "or camp anywhere near the river banks at "
)


@pytest.fixture(scope="module")
def model():
    return train(story_posts(400))


def each_post(analysis):
    bounds = zip(analysis.indptr, analysis.indptr[1:], strict=False)
    bags = [(analysis.terms[a:b].tolist(), analysis.counts[a:b].tolist()) for a, b in bounds]
    return list(zip(analysis.topic, analysis.probability, analysis.copy_key, bags, strict=True))


@given(st.lists(st.lists(st.sampled_from([*WORDS, "the", "novel"]), max_size=4).map(" ".join) | st.text()))
def test_a_text_gets_the_same_result_in_any_batch(model, texts):
    texts += texts[:2]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(assignment, "_CHUNK", 3)
        together = each_post(analyse(model, pl.Series(texts, dtype=pl.String)))
    assert together == [each_post(analyse(model, [text]))[0] for text in texts]
    assert all(terms == sorted(set(terms)) for *_, (terms, _) in together)


def test_posts_that_no_topic_knows_are_unassigned(model):
    topic = analyse(model, ["", "the", "#fest", "novel words", "thunder rain novel"]).topic
    assert topic[:4].tolist() == [UNASSIGNED] * 4
    assert set(model.top_terms(topic[4], 3)) <= set(STORIES["storm"].split())


def test_new_terms_get_named_buckets(model):
    analysis = analyse(model, ["Zanzibar zanzibar", "rain " * 300])
    assert len(model.terms) <= analysis.terms[0] < model.term_space
    assert analysis.counts.tolist() == [2, 255]
    assert term_names(model, ["rain in #Zanzibar"]) == {analysis.terms[0]: "zanzibar"}


def test_copies_share_a_key(model):
    copies = ["Gates open at 5!", "RT @ana: gates open at 5 http://x.example/1", "@bo GATES, open at 5"]
    assert len(set(analyse(model, copies).copy_key)) == 1
    assert len(set(analyse(model, ["http://x.example/1", "RT @ana: http://x.example/1"]).copy_key)) == 1


def test_different_posts_do_not(model):
    texts = ["2-1", "1-2", "it is", "it is not", "ana beat bo", "bo beat ana", "😱", "😂", "???", "!!!"]
    texts += ["http://x.example/1", "http://x.example/2", NOTICE + "Eastholm", NOTICE + "Westmere"]
    assert len(set(analyse(model, texts).copy_key)) == len(texts)


def test_a_cut_repost_joins_its_original_only_if_there_is_no_doubt():
    east, west = NOTICE + "Eastholm", NOTICE + "Westmere"
    cuts = [f"RT @{name}: {east}"[:139] + "…" for name in ("ana", "weather_office")]
    assert len(set(analyse(train(frame([east, *cuts])), [east, *cuts]).copy_key)) == 1
    assert len(set(analyse(train(frame([east, west, cuts[0]])), [east, west, cuts[0]]).copy_key)) == 3


def test_the_kernel_agrees_with_the_dense_equations():
    counts = np.array([[30, 20, 4, 0, 0], [0, 6, 20, 30, 0], [1, 0, 0, 2, 40]], np.float32)
    terms, amounts = np.array([0, 1, 2, 3]), np.array([9.0, 4, 5, 7])
    weights = np.exp(digamma(counts + BETA) - digamma((counts + BETA).sum(axis=1, keepdims=True)))[:, terms]
    wanted = np.ones(3)
    for _ in range(100):
        phi = np.exp(digamma(wanted))[:, None] * weights
        phi *= amounts / phi.sum(axis=0)
        wanted = ALPHA + phi.sum(axis=1)

    gamma, expected = np.full((1, 3), ALPHA, np.float32), np.zeros_like(counts)
    best, probability = infer(
        sparse_topics(counts), 3, ALPHA, np.array([0, 4]), terms, amounts, gamma=gamma, expected=expected
    )
    assert gamma[0] == pytest.approx(wanted, abs=0.15)
    assert expected[:, terms] == pytest.approx(phi, abs=0.15)
    assert (best[0], probability[0]) == (
        wanted.argmax(),
        pytest.approx(wanted.max() / wanted.sum(), abs=0.01),
    )


@pytest.mark.parametrize(("module", "unwanted"), [("assignment", "gensim polars"), ("folder", "numba scipy")])
def test_the_stream_does_not_import_the_trainer(module, unwanted):
    code = f"import sys, offline.model.{module}; sys.exit(any(map(sys.modules.get, {unwanted.split()})))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
