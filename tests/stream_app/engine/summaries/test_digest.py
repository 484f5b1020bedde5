from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offline.base.arrays import offsets_of
from stream_app.engine.grid.columns import Trait
from stream_app.engine.summaries import digest as digests
from stream_app.engine.summaries.digest import decode_digest, encode_digest, make_digest, merge_digests
from stream_app.engine.summaries.moments.shortlist import CANDIDATES, SAMPLE
from stream_app.engine.summaries.moments.steps import POSTS, coarsen, single_steps
from stream_app.engine.summaries.moments.support import Rows, backing, unit_rows
from stream_app.engine.summaries.moments.voices import find_texts
from tests.columns import columns

SURGE = [1, 2, 3]


class Model:
    term_space = 5000
    idf = np.full(term_space, 5, np.float32)
    names = np.zeros(term_space, bool)


MODEL = Model()


@pytest.fixture(scope="module")
def posts():
    """30,000 different posts in 300 minutes. Forty of minute 200 have SURGE."""
    random = np.random.default_rng(0)
    terms = random.integers(10, 5000, (30_000, 6)).tolist()
    for post in range(20_000, 20_040):
        terms[post][:3] = SURGE
    keys = random.integers(2**63, size=30_000)
    return columns(np.arange(30_000) // 100, terms, copy_key=keys, report=random.integers(0, 256, 30_000))


@pytest.fixture(scope="module")
def merged(posts):
    parts = [make_digest(posts.slice(low, low + 5000), MODEL) for low in range(0, 30_000, 5000)]
    return merge_digests([merge_digests(parts[:3], MODEL), merge_digests(parts[3:], MODEL)], MODEL)


def test_a_digest_is_bounded_and_counts_every_post(merged):
    assert (len(merged.candidates), len(merged.sample.texts)) == (CANDIDATES, SAMPLE)
    assert len(merged.steps) <= digests.STEPS + 1 and len(merged.steps.terms) <= digests.ENTRIES
    assert merged.steps.totals[:, POSTS].sum() == 30_000


def test_a_small_surge_survives_merging(merged):
    assert merged.steps.counts[merged.steps.terms == SURGE[0], POSTS].sum() == 40
    assert len(merged.candidates.posts.holders(SURGE[0]))


def test_a_sample_of_samples_stands_for_all_the_reports(posts, merged):
    _, texts = find_texts(posts)
    assert merged.sample.weights.sum() == pytest.approx((texts.voices * texts.reports).sum(), rel=0.1)


@pytest.mark.parametrize("count", [0, 1, 3000])
def test_a_digest_is_the_same_after_storing(posts, count):
    packed = encode_digest(make_digest(posts.slice(0, count), MODEL))
    assert (
        encode_digest(decode_digest(packed))
        == packed
        == encode_digest(make_digest(posts.slice(0, count), MODEL))
    )


def test_copies_in_different_runs_fold_into_the_original():
    def run(minute, traits):
        return make_digest(
            columns(
                [minute] * len(traits),
                [[1, 2, 3, 4]] * len(traits),
                copy_key=[7] * len(traits),
                traits=traits,
            ),
            MODEL,
        )

    texts = merge_digests(
        [run(0, [Trait.REPOST] * 2), run(1, [0, Trait.REPOST]), run(2, [Trait.REPOST] * 4)], MODEL
    ).candidates
    assert (texts.posts.traits.tolist(), texts.reposts.tolist()) == ([0], [7])


def test_a_template_and_an_author_count_for_less_each_time():
    _, template = find_texts(columns([0] * 4, [[1, 2, 3, 4, 50 + n] for n in range(4)]))
    _, author = find_texts(
        columns([0] * 4, [[n * 5 + k for k in range(5)] for n in range(4)], author_key=[2**60] * 4)
    )
    assert template.voices == pytest.approx([1, 1 / 2, 1 / 3, 1 / 4]) == author.voices


def test_a_chant_is_a_campaign_but_a_headline_with_its_excerpt_is_not():
    _, texts = find_texts(
        columns([0] * 3, [[1, 2] * 4, [3, 4, 5, 6] * 2, [7, 8, 9, 9]], traits=[0, Trait.LINK, 0])
    )
    assert texts.campaigning().tolist() == [True, False, False]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.integers(0, 9), st.lists(st.integers(0, 5), max_size=4)), min_size=1),
    st.integers(1, 6),
)
def test_steps_agree_with_plain_counting(made, least):
    minutes, terms = zip(*sorted(made), strict=True)
    posts = columns(minutes, terms)
    steps = coarsen(single_steps(posts, np.ones((len(posts), 3), np.float32)), 6, least)
    assert (steps.first_us[1:] > steps.last_us[:-1]).all() and (steps.totals[:-1] >= least).all()
    for step, (low, high) in enumerate(pairwise(steps.offsets)):
        own = posts.between(steps.first_us[step], steps.last_us[step] + 1)
        counted = dict(
            zip(steps.terms[low:high].tolist(), steps.counts[low:high, POSTS].tolist(), strict=True)
        )
        assert counted == Counter(own.terms.tolist())


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 3)), max_size=5), min_size=2, max_size=6)
)
def test_backing_agrees_with_dense_vectors(made):
    made = [dict(row) for row in made]
    dense = np.array([[row.get(column, 0) for column in range(6)] for row in made], float)
    rows = Rows(
        offsets_of(np.array([len(row) for row in made])),
        np.array([column for row in made for column in row], np.uint32),
        np.array([value for row in made for value in row.values()], np.float32),
    )
    unit = unit_rows(rows, np.ones(6))
    dense /= np.maximum(np.linalg.norm(dense, axis=1, keepdims=True), 1e-9)
    cosines, shared = dense @ dense.T, (dense > 0) * 1 @ (dense > 0).T
    found = np.array([backing(unit, unit, 6).dense(row, len(made)) for row in range(len(made))])
    clear = abs(cosines - 0.2) > 1e-4
    assert found[clear] == pytest.approx((cosines * (cosines > 0.2) * (shared >= 2))[clear], abs=1e-5)
