"""Rankings that go through a frame a block at a time, beside plain ones that see it whole."""

from collections import Counter
from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stream_app.engine.event import Event
from stream_app.engine.grid.blocks import Block
from stream_app.engine.selection import Selection
from stream_app.engine.summaries import baselines, ranking
from stream_app.engine.summaries.frame import Frame
from stream_app.engine.summaries.merged import MergedVectors
from stream_app.engine.summaries.methods import SELECTORS
from stream_app.engine.summaries.ranking import Scored, best, best_of_tiers, ranked
from stream_app.engine.summaries.repeats import Repeats
from tests.columns import MINUTE, Held, columns, frame_of, model_of

IDF = [1, 2, 0.3, 4, 1.7]
small = st.integers(0, 3)
rows = st.lists(st.tuples(small, st.integers(0, 9), small), max_size=40)
"""Scores, copy keys and tiers."""
posts = st.lists(
    st.tuples(st.integers(0, 12), st.lists(st.integers(0, 4), max_size=4), st.integers(0, 15), small, small),
    min_size=1,
    max_size=40,
).map(lambda posts: columns_of(*zip(*sorted(posts), strict=True)))


def columns_of(minutes, terms, keys, topics, reposts):
    return columns(minutes, terms, copy_key=keys, topic=np.array(topics) - 1, reposts=np.array(reposts) - 1)


class ByMinute(Held):
    def __init__(self, posts, model):
        super().__init__(posts, model)
        times = Counter(self._posts.time_us.tolist())
        self.blocks = [Block(time, count, time, time, next(self._serials)) for time, count in times.items()]

    def posts(self, block):
        return self._posts.between(block.start_us, block.start_us + 1)


def in_blocks(posts):
    event = Event(stored := ByMinute(posts, model_of(IDF, 3)))
    return Frame(*event.default_frame, MINUTE, event, Selection(stored))


def batches(rows, size):
    score, key, tier = np.array(rows, np.int64).reshape(-1, 3).T
    whole = Scored(np.arange(len(rows)), score * 1.0, key.astype(np.uint64), tier.astype(np.uint8))
    return [whole.take(slice(low, low + size)) for low in range(0, len(rows), size)]


def plain_order(rows, fold=False):
    order = sorted(range(len(rows)), key=lambda rank: (rows[rank][2], -rows[rank][0]))
    keys = [rows[rank][1] for rank in order]
    return [rank for at, rank in enumerate(order) if not (fold and keys[at] in keys[:at])]


@settings(max_examples=300)
@given(rows, st.integers(1, 9), st.integers(1, 6), st.booleans(), st.sampled_from([1, -1]))
def test_the_best_are_the_first_of_a_plain_sort(rows, size, count, fold, way):
    parts, order = batches(rows, size)[::way], plain_order(rows, fold)
    assert best(parts, count, fold=fold).rank.tolist() == order[:count]
    assert [rank for part in ranked(lambda: parts, count, fold=fold) for rank in part.rank] == order
    tiers = ([rank for rank in plain_order(rows) if rows[rank][2] == tier] for tier in range(4))
    assert best_of_tiers(parts, count).rank.tolist() == [rank for own in tiers for rank in own[:count]]


@given(rows.filter(len), st.integers(1, 9))
def test_each_text_keeps_its_best_copy(rows, size):
    repeats = Repeats(frame_of(columns([0] * len(rows), copy_key=[key for _, key, _ in rows])))
    kept = Scored.joined(list(repeats.best_copies(batches(rows, size))))
    wanted = plain_order([(score, key, 0) for score, key, _ in rows], fold=True)
    assert sorted(zip(kept.rank, kept.tier, strict=True)) == sorted((rank, rows[rank][2]) for rank in wanted)


@given(posts, st.booleans())
def test_a_texts_earliest_post_has_its_reposts(posts, unfold):
    keys, own, wanted = posts.copy_key.tolist(), posts.reposts.clip(0), {}
    for rank, key in enumerate(keys):
        if keys.index(key) == rank:
            wanted[rank] = max(keys.count(key) - 1, *own[posts.copy_key == key])
        elif unfold:
            wanted[rank] = own[rank]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ranking, "HELD_POSTS", 0)
        found = Scored.joined(list(Repeats(frame := in_blocks(posts)).by_reposts(frame, unfold=unfold)))
    assert sorted(zip(found.rank, found.score, strict=True)) == sorted(wanted.items())


@given(posts)
def test_weights_are_sums_over_the_merged_vectors(posts):
    merged, plain = MergedVectors(model := model_of(IDF, 3)), Counter()
    alone = [posts.slice(post, post + 1) for post in range(len(posts))]
    for post in alone:
        merged.add(post, post.topic)
        for term, count in zip(post.terms, post.term_counts, strict=True):
            plain[post.topic[0], term] += count / post.term_counts.max() * model.idf[term]
    wanted = [sum(plain[post.topic[0], term] for term in post.terms) for post in alone]
    assert merged.weights(posts, posts.topic) == pytest.approx(wanted)


@pytest.mark.parametrize("method", sorted(SELECTORS.keys() - {"moments"}))
@settings(max_examples=25)
@given(posts, st.integers(1, 4))
def test_a_method_picks_alike_however_the_frame_is_read(method, posts, length):
    def picked(frame):
        picks = islice(SELECTORS[method](frame, length), len(posts) + 1)
        return [(pick.posts.id_key[pick.post], pick.score, pick.burst) for pick in picks]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(baselines, "MAX_FITTED_POSTS", 12)
        whole = picked(frame_of(posts, IDF, 3))
        patch.setattr(ranking, "HELD_POSTS", 0)
        patch.setattr(baselines, "_DRAWN_POSTS", 7)
        assert picked(in_blocks(posts)) == whole
    folds = method in ("paper", "popular", "kmeans")
    assert (
        len({pick[0] for pick in whole}) == len(whole) == len(set(posts.copy_key if folds else posts.id_key))
    )
