"""The posts that bear on a few plain words, whether or not they have them all.

relevance = Σ idf of the words that a post has / Σ idf of all the words
"""

import sys
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from offline.base.kernels import Floats
from offline.model.model import Model
from offline.text.terms import word_terms
from offline.text.words import split
from stream_app.engine.grid.columns import Columns, Trait
from stream_app.engine.summaries.moments.shortlist import highest
from stream_app.engine.summaries.moments.support import Rows
from stream_app.engine.summaries.moments.voices import report_scores
from stream_app.engine.summaries.moments.weights import STEM_LETTERS, Stems

KIN = 0.6
"""A term that begins like a word for one letter less than a stem counts for so much of it."""
MOST_POSTS = 16_000
MOST_WORDS = 32
REPOST_WEIGHT = 0.3
LIFT = 2.5
EMPHASIS = {"specific mass": 0.8, "surprise": -0.3, "surge": -0.4}
"""Added to the weights of the signals: what is particular to the subject matters more than what surged."""
LEANING = 1.5
"""The weight of the logarithm of relevance in a candidate's score."""


class Subject:
    """What some posts say about a few words. `posts` are the most relevant, in their order; each counts as
    a report as far as it is relevant. In `stems`, specific means specific to the subject.
    """

    def __init__(self, text: str, runs: Iterable[Columns], model: Model, stems: Stems) -> None:
        words = split([text])
        terms = word_terms(words, model.lexicon, len(model.terms))
        at = np.flatnonzero(terms >= 0)
        asked = dict(list(zip(words.spell(at), terms[at].tolist(), strict=True))[:MOST_WORDS])
        self._matches = [_matches(word, term, model) for word, term in asked.items()]
        idf = np.array([max(-np.log((row * np.exp(-model.idf)).sum()), 0.5) for row in self._matches])
        self._weights = idf / idf.sum()

        kept, totals, uses = list[Columns](), np.zeros(2), np.zeros((2, model.term_space))
        for run in runs:
            relevance = self.relevance(run)
            reports = report_scores(run) * np.where(run.has(Trait.REPOST), REPOST_WEIGHT, 1)
            for way, weights in enumerate((reports * relevance**2, reports)):
                totals[way] += weights.sum()
                uses[way] += np.bincount(
                    stems.ids[run.terms], np.repeat(weights, run.term_count), model.term_space
                )
            kept.append(run.where(relevance > 0))
            if sum(map(len, kept)) > 4 * MOST_POSTS:
                kept = [self._best(Columns.joined(kept))]
        posts = self._best(Columns.joined(kept))
        relevance = self.relevance(posts)
        self.posts = replace(
            posts, report=(posts.report * relevance / relevance.max(initial=1e-9)).astype(np.uint8)
        )
        specific = _specific(uses, max(totals[0], 1e-9) / max(totals[1], 1e-9))[stems.ids]
        self.stems = replace(stems, specific=specific, names=stems.names * specific)

    def relevance(self, posts: Columns) -> Floats:
        total = np.zeros(len(posts))
        for weight, by_term in zip(self._weights.tolist(), self._matches, strict=True):
            total += weight * Rows(posts.term_offsets, posts.terms, by_term[posts.terms]).largest()
        return total

    def leaning(self, candidates: Columns) -> Floats:
        return LEANING * np.log(self.relevance(candidates))

    def _best(self, posts: Columns) -> Columns:
        return posts.take(np.sort(highest(self.relevance(posts) ** 2 * report_scores(posts), MOST_POSTS)))


def _specific(uses: Floats, usual: float) -> Floats:
    """Rate stems from 0, if their reports are as relevant as any, to 1 if they are far more so."""
    lift = (uses[0] + usual) / (uses[1] + 1) / usual
    rated: Floats = LIFT * np.log(lift) / max(-np.log(usual), 1)
    return rated.clip(0, 1)


def _matches(word: str, term: int, model: Model) -> Floats:
    """Return how far each term stands for a word."""
    matches = np.zeros(model.term_space, np.float32)
    stem, root = word[:STEM_LETTERS], word[: STEM_LETTERS - 1]
    if word.isalpha():
        start = root[: STEM_LETTERS - 2]
        for other, at in _beginning(model, start):
            if other.startswith(root) and (len(root) == STEM_LETTERS - 1 or len(other) <= len(word) + 1):
                matches[at] = 1 if other[:STEM_LETTERS] == stem else KIN
            elif len(word) == STEM_LETTERS - 1 and other == start:  # "dog" for "dogs"
                matches[at] = KIN
    matches[term] = 1
    return matches


def _beginning(model: Model, letters: str) -> list[tuple[str, int]]:
    terms = _alphabetical(model)
    return terms[bisect_left(terms, (letters,)) : bisect_left(terms, (letters + chr(sys.maxunicode),))]


@lru_cache(maxsize=2)
def _alphabetical(model: Model) -> list[tuple[str, int]]:
    return sorted(zip(model.terms, range(len(model.terms)), strict=True))
