"""Which texts a digest keeps: the candidates for a summary, and a fair sample of the reports."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from offline.base.kernels import Floats, Ints, kernel
from offline.base.lazy import lazy
from offline.model.model import Model
from stream_app.engine.summaries.moments.groups import best_of_each, distinct, groups_of
from stream_app.engine.summaries.moments.steps import Steps
from stream_app.engine.summaries.moments.support import Rows
from stream_app.engine.summaries.moments.surprise import term_surprises
from stream_app.engine.summaries.moments.voices import Texts, fold_copies
from stream_app.engine.summaries.vectors import best_first

CANDIDATES, SAMPLE = 400, 1200
MASS_POWER = 0.6
LENGTH_POWER = 0.35
"""A sum over a post's terms is divided by their number to this power."""
KEY_MASS = 1.3
"""A post's key term is its rarest among those that have about so much mass, before their idf."""
OPENING_REPORTS, FEWEST_REPORTS = 70, 800
"""So many reports of a sample open a story. A sample counts as having at least the second number."""
SUBJECT_SHARE = 0.5
"""A term names the subject if it has this share of the reports of the most used one."""
NAME_FACTOR, MOST_SURPRISE = 3.0, 30.0

_LENGTH_FACTORS = np.maximum(np.arange(1000), 1) ** -LENGTH_POWER


@dataclass(frozen=True, eq=False)
class Sample:
    """A priority sample: a text is in it if its weight, voice · report score, over a number from 0 to 1
    that is drawn from its key, exceeds `threshold`. Samples of samples are then as good as direct ones.
    """

    texts: Texts
    threshold: float

    @lazy
    def weights(self) -> Floats:
        """The weight that each text stands for, with those that were left out."""
        return np.maximum(self.texts.voices * self.texts.reports, np.float32(self.threshold))

    @lazy
    def progress(self) -> Floats:
        """The share of the reports on the subject that stands up to each text."""
        running = np.cumsum(self._on_subject * self.texts.reports, dtype=np.float64)
        shares: Floats = running / running.max(initial=1e-30)
        return shares

    @lazy
    def opening(self) -> Floats:
        """The weights of the reports on the subject, fading by e with each opening's share of them."""
        share = OPENING_REPORTS / max(len(self.texts), FEWEST_REPORTS)
        fading: Floats = np.exp(-self.progress / share)
        return self._on_subject * fading

    @lazy
    def _on_subject(self) -> Floats:
        """The weights, less for texts without a much used term: an export may begin before its event."""
        posts = self.texts.posts
        used = np.bincount(posts.terms, np.repeat(self.weights, posts.term_count))
        most = Rows(posts.term_offsets, posts.terms, used[posts.terms].astype(np.float32)).largest()
        shares: Floats = np.minimum(most / (SUBJECT_SHARE * most.max(initial=1e-30)), 1)
        return self.weights * np.square(shares)


def priorities(texts: Texts) -> Floats:
    draws = (texts.keys.view(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(40)) + 1.0
    return texts.voices * texts.reports * (2.0**24 / draws)


def merge_samples(parts: Sequence[Sample]) -> Sample:
    """Sample the samples of consecutive runs. A text that several have takes one place."""
    if len(parts) == 1 and len(parts[0].texts) <= SAMPLE:
        return parts[0]
    texts = Texts.joined([part.texts for part in parts])
    ranks = priorities(texts)
    once = ranks[best_of_each(groups_of(texts.keys), ranks)]
    least = float(np.partition(once, -SAMPLE - 1)[-SAMPLE - 1]) if len(once) > SAMPLE else 0.0
    threshold = max(least, *(part.threshold for part in parts))
    at, folded = fold_copies(texts.take(np.flatnonzero(ranks > threshold)))
    return Sample(folded.take(at) if len(at) < len(folded) else folded, threshold)


def worth(surprises: Floats, terms: Ints, model: Model) -> Floats:
    """Level surprises off, so that a small moment can compete, and favour those of names."""
    factors = model.names.take(terms) * np.float32(NAME_FACTOR - 1) + np.float32(1)
    return factors * surprises / (1 + surprises / np.float32(MOST_SURPRISE))


def shortlist(
    texts: Texts,
    sample: Sample,
    steps: Steps,
    surprises: Floats,
    model: Model,
    size: int = CANDIDATES,
    *,
    opening: bool = True,
) -> Texts:
    """Keep up to `size` texts, taking turns among five rankings. `surprises` run beside the steps' terms.

    The last is of what may lead, and needs texts that may be their event's `opening`.
    """
    if len(texts) <= size:
        return texts
    posts, said = texts.posts, sample.texts.posts
    terms, owners = distinct(said.terms)
    places = np.zeros(model.term_space, np.uint32)
    places[terms] = np.arange(1, len(terms) + 1)
    places = places.take(posts.terms)

    def by_term(by_report: Floats) -> Floats:
        return np.bincount(owners, by_report.repeat(said.term_count)).astype(np.float64, copy=False)

    def sum_and_top(values: Floats) -> tuple[Floats, Ints]:
        """Add up a value of the sample's terms for each text."""
        return _sum_and_top(
            posts.term_offsets, posts.terms, np.append(0, values).astype(np.float32).take(places)
        )

    reported = by_term(sample.weights * sample.texts.reports) ** MASS_POWER
    idf, merit = model.idf[terms], texts.reports * _LENGTH_FACTORS.take(posts.term_count, mode="clip")
    mass, key_terms = sum_and_top(reported * idf)[0], sum_and_top(np.minimum(reported, KEY_MASS) * idf)[1]
    worths = worth(term_surprises(posts, steps, surprises, model.term_space), posts.terms, model)
    risen, top_terms = _sum_and_top(posts.term_offsets, posts.terms, worths)
    rankings = [  # each with its share of the turns
        (_best_by(key_terms, mass * merit, size), 3.0),
        (_best_by(top_terms + (steps.at(posts.time_us) << 32), risen * merit, size), 2.0),
        (highest(mass * merit, size), 1.0),
        (highest(texts.reposts * texts.reports, size // 3), 1.0),
    ]
    if opening:
        first = sum_and_top(np.sqrt(by_term(sample.opening)))[0]
        rankings.append((highest(first * np.sqrt(merit), size // 10), 0.3))
    turns = np.full(len(texts), np.inf)
    for order, share in rankings:
        turns[order] = np.minimum(turns[order], np.arange(len(order)) / share)
    return texts.take(np.sort(highest(1 / (1 + np.minimum(turns, 1e9)), size)))


def highest(scores: Floats, count: int) -> Ints:
    """Rank up to so many of the positive scores."""
    least = np.partition(scores, -count)[-count] if len(scores) > count else 0
    at = np.flatnonzero((scores >= least) & (scores > 0))
    return at[best_first(scores[at])[:count]]


def _best_by(keys: Ints, scores: Floats, count: int) -> Ints:
    """Rank the best of each key."""
    best = best_of_each(groups_of(keys), scores)
    return best[highest(scores[best], count)]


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
