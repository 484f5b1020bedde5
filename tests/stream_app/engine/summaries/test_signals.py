"""Each signal on a small story in which it alone tells two posts apart."""

import numpy as np
import pytest

from stream_app.engine.grid.columns import Columns, Trait
from stream_app.engine.summaries.digest import join_digests
from stream_app.engine.summaries.moments.outline import outline
from stream_app.engine.summaries.moments.scoring import Scorer
from stream_app.engine.summaries.moments.signals import AGAINST, CHANGING, EDITING, FIXED, SIGNALS
from stream_app.engine.summaries.moments.story import Story, Untold
from stream_app.engine.summaries.moments.weights import Stems, shipped
from tests.columns import columns

SPACE = 3000
TAG, NAME, USUAL = 0, 20, 30
STORY, BIG, SLOW, NAMED, PLAIN, FOREIGN = ([*range(at, at + 6)] for at in (1, 10, 40, NAME, USUAL, 50))
MINUTE = 50


class Model:
    term_space = SPACE
    idf = np.full(SPACE, 4, np.float32)
    names = np.zeros(SPACE, bool)


def rare(number, count=4):
    return [*range(2000 + 10 * number, 2000 + 10 * number + count)]


PROBES = {
    "plain": (5, [TAG, *rare(0)], {}),
    "reporting": (5, [TAG, *rare(1)], {"report": 240}),
    "reply": (5, [TAG, *rare(3)], {"traits": Trait.REPLY}),
    "question": (5, [TAG, *rare(4)], {"traits": Trait.QUESTION}),
    "quotation": (5, [TAG, *rare(5)], {"traits": Trait.QUOTE}),
    "cut": (5, [TAG, *rare(6)], {"traits": Trait.CUT}),
    "reposted": (5, [TAG, *rare(7)], {"reposts": 90}),
    "retyped": (5, [TAG, *rare(8)], {}),
    "aside": (5, rare(9, 5), {}),
    "foreign": (40, FOREIGN[:4], {}),
    "chatter": (5, [TAG, 100, 200, 300, 400], {}),
    "teller": (MINUTE, [TAG, *STORY[:4]], {}),
    "reteller": (MINUTE, [TAG, *STORY[:2], *STORY[4:], *rare(10, 2)], {}),
    "latecomer": (95, [TAG, *STORY[:2], *STORY[4:], *rare(11, 2)], {}),
    "bystander": (MINUTE, [TAG, *rare(12)], {}),
    "big": (70, [TAG, *BIG[:4]], {}),
    "slow": (MINUTE, [TAG, *SLOW[:4]], {}),
    "named": (20, [TAG, *NAMED[:4]], {}),
    "usual": (30, [TAG, *PLAIN[:4]], {}),
}
CASES = {
    # The signal is higher for the first post than for the second, once the third is picked.
    "report": ("reporting", "plain", None),
    "reply": ("reply", "plain", None),
    "question": ("question", "plain", None),
    "quotation": ("quotation", "plain", None),
    "cut off": ("cut", "plain", None),
    "reposts": ("reposted", "plain", None),
    "template": ("retyped", "plain", None),
    "rare stems": ("plain", "chatter", None),
    "timely": ("teller", "slow", None),
    "off the subject": ("aside", "plain", None),
    "stray": ("foreign", "named", None),
    "routine": ("slow", "teller", None),
    "specific mass": ("teller", "usual", None),
    "name mass": ("named", "teller", None),
    "support": ("slow", "plain", None),
    "support nearby": ("reteller", "latecomer", None),
    "support left": ("big", "reteller", "teller"),
    "surprise": ("teller", "slow", None),
    "surge": ("big", "teller", None),
    "moment": ("big", "reteller", "teller"),
    "moment told": ("reteller", "bystander", "teller"),
    "said already": ("latecomer", "big", "teller"),
    "likeness": ("latecomer", "big", "teller"),
    "likeness nearby": ("reteller", "latecomer", "teller"),
    "echo": ("reteller", "bystander", "teller"),
}


@pytest.fixture(scope="module")
def story():
    random = np.random.default_rng(0)

    def idle(count):
        return [TAG, *random.choice(np.arange(100, 700), count, replace=False).tolist()]

    posts = [(*probe, at) for at, probe in enumerate(PROBES.values())]
    crowd = [(minute // 12, idle(5)) for minute in range(1200)]
    for minutes, terms in (
        ([MINUTE] * 25, STORY),
        ([70] * 90, BIG),
        (range(0, 100, 4), SLOW),
        ([20] * 25, NAMED),
        ([30] * 25, PLAIN),
    ):
        crowd += [
            (minute, [*random.choice(terms, 4, replace=False).tolist(), *idle(2)]) for minute in minutes
        ]
    crowd += [(40, [*random.choice(FOREIGN, 4, replace=False).tolist(), *idle(2)[1:]]) for _ in range(12)]
    posts += [(minute, terms, {}, 100 + at) for at, (minute, terms) in enumerate(crowd)]
    posts += [(*PROBES["retyped"], list(PROBES).index("retyped"))] * 6
    minutes, terms, given, keys = zip(*sorted(posts, key=lambda post: post[0]), strict=True)
    defaults = {"report": 100, "traits": 0, "reposts": -1}
    fields = {name: [int(own.get(name, usual)) for own in given] for name, usual in defaults.items()}
    made, model = columns(minutes, terms, copy_key=keys, **fields), Model()
    ids = np.arange(SPACE)
    idf, names = np.where(ids == TAG, 0.1, 4.0), np.isin(ids, NAMED + FOREIGN) * 1.0
    stems = Stems(ids, idf, 1.0 - np.isin(ids, PLAIN), names, numbers=ids < 0, own=ids == TAG)
    return Story(outline(join_digests([made], model), Columns.joined([]), model, 2000), stems)


def place(story, probe):
    return story.candidates.posts.copy_key.tolist().index(list(PROBES).index(probe))


def test_every_signal_has_a_case_and_a_weight():
    assert set(CASES) == set(SIGNALS) == set(shipped().signals) >= set(EDITING)


@pytest.mark.parametrize("name", SIGNALS)
def test_a_signal_measures_what_it_says_and_moves_the_score_its_way(story, name):
    higher, lower, picked = (probe and place(story, probe) for probe in CASES[name])
    untold = Untold(story)
    if CASES[name][2]:
        untold.tell(picked)
    values = FIXED[name](story) if name in FIXED else CHANGING[name](story, untold)
    assert values[higher] > values[lower] + 0.02

    weight = shipped().signals[name] + EDITING.get(name, 0)
    effect = Scorer(story, shipped())(untold) - Scorer(story, shipped(), emphasis={name: -weight})(untold)
    assert np.sign(effect[higher] - effect[lower]) == (-1 if name in AGAINST else 1)


def test_a_pick_spends_its_mass_everywhere_and_its_surprise_nearby(story):
    untold, late, near = Untold(story), place(story, "latecomer"), place(story, "reteller")
    untold.tell(place(story, "teller"))
    assert story.stems.dot(untold.mass)[late] < 0.7 * story.masses[late]
    assert untold.surprise.sums[near] < 0.3 * story.surprise.sums[near]
    assert untold.surprise.sums[place(story, "big")] > 0.9 * story.surprise.sums[place(story, "big")]


def test_the_cosines_are_those_of_plain_vectors(story):
    candidates, reports = story.vectors, story.cosines
    for row in range(0, len(candidates), 97):
        dense = candidates.dense(row, len(story.stem_ids))
        assert story.cosines_to(row) == pytest.approx(
            [candidates.dense(other, len(dense)) @ dense for other in range(len(candidates))], abs=1e-5
        )
    assert 0.2 < reports.values.min() <= reports.values.max() < 1.0001
