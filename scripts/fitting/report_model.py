"""Fitting the report score: two logistic regressions on the same features, blended.

One tells the posts that tell a fact from the rest; the other, informative posts from the rest.

The judged events are of a few kinds, and would teach that "wins" is idle talk and nothing of "resigns". So
the verbs of `happenings.txt`, a model-written list, share a fitted weight.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from offline.base.kernels import Floats, Ints
from scripts.fitting.events import Judged
from stream_app.engine.report_score import (
    TRAIT_MARKS,
    WORD_MARKS,
    known_stems,
    stem_keys,
    trait_marks,
    word_marks,
)
from stream_app.engine.summaries.moments.weights import STEM_LETTERS, Weights

FEWEST_EVENTS = 3
"""A stem gets a weight if so many unrelated events use it twice, other than as a name or a hashtag."""
INFORMATIVE_SHARE = 0.3
TELLERS, OTHERS = 2500, 4000
"""The most posts of each sort that an event gives."""
MARK_SCALE, ROOT_SCALE = 0.5, 0.7
MOST_WEIGHT = 7.0
"""No word makes a report by itself: in another field it may mean something else, as "booked" does."""
LEAST_HAPPENING = 25
"""No happening weighs less than this percentile of them."""
HAPPENINGS = {
    word[:STEM_LETTERS] for word in Path(__file__).with_name("happenings.txt").read_text("utf-8").split()
}


@dataclass(frozen=True, slots=True)
class _Examples:
    posts: Ints
    labels: Ints
    weights: Floats


def fit_report_score(events: Sequence[Judged]) -> Weights:
    """Return weights that lack those of the signals."""
    users = defaultdict(set)
    for event in events:
        for stem in _plain_stems(event):
            users[stem].add(event.family)
    general = sorted(
        HAPPENINGS | {stem for stem, families in users.items() if len(families) >= FEWEST_EVENTS}
    )
    general = [general[at] for at in np.argsort(stem_keys(general))]
    happening, kinship = np.array([stem in HAPPENINGS for stem in general]), _kinship(general)
    features = {event: _features(event, stem_keys(general), kinship) for event in events}

    def regress(examples: dict[Judged, _Examples], strength: float) -> Floats:
        fitted = LogisticRegression(C=strength, tol=1e-3, max_iter=300).fit(
            sparse.vstack([features[event][own.posts] for event, own in examples.items()]),
            np.concatenate([own.labels for own in examples.values()]),
            np.concatenate([own.weights for own in examples.values()]),
        )
        return np.append(fitted.coef_[0], fitted.intercept_[0] / MARK_SCALE)

    found = regress({event: _tellers(event) for event in events}, 3.0)
    if labelled := {event: _informative(event) for event in events if event.informative is not None}:
        found += INFORMATIVE_SHARE * (regress(labelled, 4.0) - found)
    by_stem, marks = kinship @ found[: kinship.shape[1]], found[kinship.shape[1] :]
    by_stem[happening] = by_stem[happening].clip(np.percentile(by_stem[happening], LEAST_HAPPENING))
    shares = _usual_shares(events)
    form = zip((*WORD_MARKS, *TRAIT_MARKS, "bias"), (marks * MARK_SCALE).tolist(), strict=True)
    stems = sorted(zip(general, by_stem.clip(max=MOST_WEIGHT).tolist(), strict=True))
    return Weights(
        signals={},
        form={mark: round(weight, 3) for mark, weight in form},
        stems={stem: (round(weight, 2), float(f"{shares[stem]:.2g}")) for stem, weight in stems},
    )


@cache
def _plain_stems(event: Judged) -> set[str]:
    words, lexicon = event.words, event.model.lexicon
    keys, first, numbers = np.unique(words.keys, return_index=True, return_inverse=True)
    names = np.isin(keys, lexicon.keys[(lexicon.terms >= 0) & event.model.names[lexicon.terms]])
    plain = ~names & (2 * np.bincount(numbers, words.tagged) <= np.bincount(numbers))
    original = np.isin(np.arange(len(event.posts)), event.originals)
    uses = np.bincount(numbers, np.repeat(original, np.diff(words.indptr)))
    counts = Counter[str]()
    for word, count in zip(words.spell(first[plain]), uses[plain].tolist(), strict=True):
        counts[re.sub("[0-9]", "0", word[:STEM_LETTERS])] += count
    return {stem for stem, count in counts.items() if count >= 2}


def _kinship(stems: Sequence[str]) -> sparse.csr_array:
    """Return stems × weights. A stem has its own, shares one with those like it but for the last letter,
    and another if it is a happening.
    """
    own = sparse.eye_array(len(stems), format="csr")
    roots = np.unique([stem[: STEM_LETTERS - 1] for stem in stems], return_inverse=True)[1]
    by_root = sparse.csr_array((np.full(len(stems), ROOT_SCALE), (np.arange(len(stems)), roots)))
    return sparse.hstack(
        [own, by_root, sparse.csr_array([[float(stem in HAPPENINGS)] for stem in stems])], "csr"
    )


def _features(event: Judged, keys: Ints, kinship: sparse.csr_array) -> sparse.csr_array:
    texts, stems, values = known_stems(event.words, keys)
    marks = np.hstack([word_marks(event.words), trait_marks(event.posts.traits, event.posts.tags)])
    by_stem = sparse.csr_array((values, (texts, stems)), (len(marks), len(keys)))
    return sparse.hstack([by_stem @ kinship, sparse.csr_array(marks * MARK_SCALE)], "csr")


def _tellers(event: Judged) -> _Examples:
    """Weigh each event about equally, and each of its facts too, however many posts tell it."""
    told, random = event.told[:, event.originals], np.random.default_rng(0)
    shares = (told / np.maximum(told.sum(axis=1, keepdims=True), 10) ** 0.85).sum(axis=0)
    tellers = random.permutation(np.flatnonzero(shares > 0))[:TELLERS]
    others = random.permutation(np.flatnonzero(shares == 0))[:OTHERS]
    weights = np.append(
        0.3 * shares[tellers] / shares[tellers].sum(), np.full(len(others), 0.7 / len(others))
    )
    both = np.append(tellers, others)
    return _Examples(
        event.originals[both], (shares[both] > 0).astype(int), weights * min(len(both) / 2, 1000)
    )


def _informative(event: Judged) -> _Examples:
    assert event.informative is not None
    posts = event.originals
    return _Examples(posts, event.informative[posts].astype(int), np.ones(len(posts)))


def _usual_shares(events: Sequence[Judged]) -> defaultdict[str, float]:
    """Return the share of posts that have each stem. Averaging roots keeps one event from deciding it."""
    roots = defaultdict[str, float](float)
    for event in events:
        shares = defaultdict[str, float](float)
        for term, share in zip(event.model.terms, np.exp(-event.model.idf).tolist(), strict=False):
            shares[term[:STEM_LETTERS]] += share
        for stem, share in shares.items():
            roots[stem] += (share > 3e-4) * share**0.5 / len(events)
    return defaultdict(float, {stem: root**2 for stem, root in roots.items()})
