"""Which texts a digest keeps: the candidates for a summary, and a fair sample of the reports."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from offline.base.kernels import Floats, Ints, kernel
from offline.model.model import Model
from stream_app.engine.summaries.moments.groups import best_of_each, groups_of
from stream_app.engine.summaries.moments.steps import REPORTS, Steps
from stream_app.engine.summaries.moments.surprise import rises, term_surprises
from stream_app.engine.summaries.moments.voices import Texts, merge_texts
from stream_app.engine.summaries.vectors import best_first

SAMPLE = 1500
MASS_POWER = 0.6
LENGTH_POWER = 0.35
"""A sum over a post's terms is divided by their number to this power."""
KEY_MASS = 1.3
"""A post's key term is its rarest among those that have about so much mass, before their idf."""
OPENING, OPENING_REPORTS = 0.03, 70
"""The share of the reports that opens a story, and the fewest that can."""
NAME_FACTOR, MOST_SURPRISE = 3.0, 30.0


@dataclass(frozen=True, eq=False)
class Sample:
    """A priority sample: a text is in it if its weight, voice · report score, over a number from 0 to 1
    that is drawn from its key, exceeds `threshold`. Samples of samples are then as good as direct ones.
    """

    texts: Texts
    threshold: float

    @property
    def weights(self) -> Floats:
        """The weight that each text stands for, with those that were left out."""
        return np.maximum(self.texts.voices * self.texts.reports, np.float32(self.threshold))

    def opening(self, share: float) -> Floats:
        """Return the weights, fading by e with each such share of the reports."""
        progress = np.cumsum(self.weights * self.texts.reports, dtype=np.float64)
        share = max(share, OPENING_REPORTS / max(len(progress), 1))
        fading: Floats = np.exp(-progress / (share * progress.max(initial=1e-30)))
        return self.weights * fading


def priorities(texts: Texts) -> Floats:
    draws = (texts.keys.view(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(40)) + 1.0
    return texts.voices * texts.reports * (2.0**24 / draws)


def draw(texts: Texts) -> Sample:
    ranks = priorities(texts) * ~texts.campaigning()
    threshold = _threshold(ranks, SAMPLE)
    return Sample(texts.take(np.flatnonzero(ranks > threshold)), threshold)


def merge_samples(parts: Sequence[Sample]) -> Sample:
    """Sample the samples of consecutive runs. A text that several have takes one place."""
    ranks = [priorities(part.texts) for part in parts]
    keys, every = np.concatenate([part.texts.keys for part in parts]), np.concatenate(ranks)
    distinct = every[best_of_each(groups_of(keys), every)]
    threshold = max(_threshold(distinct, SAMPLE), *(part.threshold for part in parts))
    kept = (part.texts.take(np.flatnonzero(own > threshold)) for part, own in zip(parts, ranks, strict=True))
    return Sample(merge_texts(list(kept)), threshold)


def _threshold(ranks: Floats, size: int) -> float:
    return float(np.partition(ranks, -size - 1)[-size - 1]) if len(ranks) > size else 0.0


def worth(surprises: Floats, terms: Ints, model: Model) -> Floats:
    """Level surprises off, so that a small moment can compete, and favour those of names."""
    factors = np.where(model.names[terms], np.float32(NAME_FACTOR), np.float32(1))
    return factors * surprises / (1 + surprises / np.float32(MOST_SURPRISE))


def shortlist(texts: Texts, sample: Sample, steps: Steps, model: Model, size: int) -> Texts:
    """Keep up to `size` texts, taking turns among five rankings. Campaigns stay only if there is no other."""
    spam = texts.campaigning()
    if spam.any() and not spam.all():
        texts = texts.take(np.flatnonzero(~spam))
    if len(texts) <= size:
        return texts
    posts, said = texts.posts, sample.texts.posts

    def by_term(by_report: Floats) -> Floats:
        """For each term of each text, add up a value of the reports that have it."""
        sums = np.bincount(said.terms, np.repeat(by_report, said.term_count), model.term_space)
        return sums[posts.terms].astype(np.float32)

    def sum_and_top(values: Floats) -> tuple[Floats, Ints]:
        return _sum_and_top(posts.term_offsets, posts.terms, values.astype(np.float32, copy=False))

    idf, merit = model.idf[posts.terms], texts.reports / np.maximum(posts.term_count, 1) ** LENGTH_POWER
    reported = by_term(sample.weights * sample.texts.reports) ** np.float32(MASS_POWER)
    mass, key_terms = sum_and_top(reported * idf)[0], sum_and_top(np.minimum(reported, KEY_MASS) * idf)[1]
    surprises = term_surprises(posts, steps, rises(steps, REPORTS, model).surprise, model.term_space)
    risen, top_terms = sum_and_top(worth(surprises, posts.terms, model))
    rankings = (  # each with its share of the turns
        (_best_by(key_terms, mass * merit), 3),
        (_best_by(top_terms + (steps.at(posts.time_us) << 32), risen * merit), 2),
        (highest(mass * merit, size), 1),
        (highest(texts.reposts * texts.reports, size), 1),
        (highest(sum_and_top(np.sqrt(by_term(sample.opening(OPENING))))[0] * np.sqrt(merit), size), 0.3),
    )
    turns = np.full(len(texts), np.inf)
    for order, share in rankings:
        turns[order] = np.minimum(turns[order], np.arange(len(order)) / share)
    return texts.take(np.sort(np.argsort(turns, kind="stable")[:size]))


def highest(scores: Floats, count: int) -> Ints:
    """Rank up to so many of the positive scores."""
    least = np.partition(scores, -count)[-count] if len(scores) > count else 0
    at = np.flatnonzero((scores >= least) & (scores > 0))
    return at[best_first(scores[at])[:count]]


def _best_by(keys: Ints, scores: Floats) -> Ints:
    """Rank the best of each key."""
    best = best_of_each(groups_of(keys), scores)
    return best[best_first(scores[best])]


@kernel
def _sum_and_top(offsets: Ints, terms: Ints, values: Floats) -> tuple[Floats, Ints]:
    """Return the sum of each post's values, and its term with the highest."""
    sums, tops = np.zeros(len(offsets) - 1), np.zeros(len(offsets) - 1, np.int64)
    for post in range(len(sums)):
        highest = -1.0
        for entry in range(offsets[post], offsets[post + 1]):
            sums[post] += values[entry]
            if values[entry] > highest:
                highest, tops[post] = values[entry], terms[entry]
    return sums, tops
