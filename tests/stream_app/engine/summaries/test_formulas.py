"""The paper's selection and the baselines on examples small enough to work out on paper."""

from itertools import islice
from math import sqrt

import numpy as np
import pytest

from stream_app.engine.summaries import baselines
from stream_app.engine.summaries.merged import MergedVectors
from stream_app.engine.summaries.paper import paper
from tests.columns import columns, frame_of

A, B, C, D = range(4)


def chosen(method, frame, length):
    return [int(pick.posts.id_key[pick.post]) for pick in islice(method(frame, length), length)]


def test_post_weights_sum_the_merged_vector():
    # Group 0: "a a b" and "b c", so tf = a 1, b 1/2 + 1, c 1, and with idf 1, 2, 3: W = 1, 3, 3.
    frame = frame_of(columns([0, 0, 0], [[A, A, B], [B, C], [B]]), idf=[1, 2, 3])
    merged, groups = MergedVectors(frame.model), np.array([0, 0, 1])
    merged.add(frame.posts, groups)
    assert merged.weights(frame.posts, groups).tolist() == [4, 6, 2]


def test_lexrank_equals_the_row_sums_of_the_cosine_matrix():
    frame = frame_of(columns([0] * 4, [[A], [A, B], [B, C], []]), idf=[1, 1, 1])
    sums = [pick.score for pick in baselines.lexrank(frame, 4)]
    assert sums == pytest.approx([sqrt(0.5) + 0.5, sqrt(0.5), 0.5, 0])
    assert chosen(baselines.lexrank, frame, 3) == [1, 0, 2]


def test_the_paper_trades_importance_for_redundancy():
    # All burst in minute 6. Topic 0 has 3 posts "a b", topic 1 has 2 "a b", topic 2 has 1 "c".
    # Significance 3/6, 2/6, 1/6 times W = 6, 4, 1 gives 3, 4/3, 1/6; scaled, 1, 4/9, 1/18.
    # After topic 0, topic 1 scores 2/9 − 1/2, topic 2 scores 1/36; then topic 1 has 2/9 − 1/4.
    terms = [[D], *[[A, B]] * 5, [C]]
    frame = frame_of(columns([0] + [6] * 6, terms, topic=[-1, 0, 0, 0, 1, 1, 2]), idf=[1] * 4, topic_count=3)
    picks = list(paper(frame, 7))
    assert [pick.posts.id_key[pick.post] for pick in picks[:3]] == [1, 6, 4]
    assert [pick.score for pick in picks[:3]] == pytest.approx([1 / 2, 1 / 36, 2 / 9 - 1 / 4])
    # The topics' other posts, then the unassigned.
    assert [pick.posts.id_key[pick.post] for pick in picks[3:]] == [2, 3, 5, 0]
    assert picks[0].burst.posts == 3 and picks[-1].burst is None


def test_popular_counts_copies_where_the_export_has_no_counts():
    posts = {"minutes": range(6), "copy_key": [1, 2, 3, 3, 2, 3]}
    assert chosen(baselines.popular, frame_of(columns(**posts), [1]), 3) == [2, 1, 0]
    counted = columns(**posts, reposts=[40, 0, 0, 0, 9, 0])
    assert chosen(baselines.popular, frame_of(counted, [1]), 3) == [0, 1, 2]


def test_tfidf_takes_the_heaviest_assigned_or_not():
    frame = frame_of(columns([0] * 3, [[A], [A, B], [C]], topic=[0, -1, 1]), idf=[1, 1, 2.5])
    assert chosen(baselines.tfidf, frame, 3) == [1, 2, 0]


def test_kmeans_takes_the_heaviest_of_each_cluster():
    frame = frame_of(columns([0] * 6, [[A], [A, B], [A], [C], [C], [C, D]]), idf=[3, 1, 3, 1])
    assert sorted(chosen(baselines.kmeans, frame, 2)) == [1, 5]


def test_random_is_seeded():
    frame = frame_of(columns(range(50)), idf=[1])
    assert chosen(baselines.random, frame, 5) == chosen(baselines.random, frame, 5) != [0, 1, 2, 3, 4]
