"""The posts that bear on a few plain words, whether or not they have them all.

relevance = Σ idf of the words that a post has / Σ idf of all the words
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from offline.base.kernels import Floats
from offline.model.model import Model
from offline.text.terms import word_terms
from offline.text.words import split
from stream_app.engine.grid.columns import Columns
from stream_app.engine.summaries.moments.shortlist import highest
from stream_app.engine.summaries.moments.support import Rows
from stream_app.engine.summaries.moments.voices import report_scores
from stream_app.engine.summaries.moments.weights import STEM_LETTERS

KIN = 0.6
"""A term that begins like a word for one letter less than a stem counts for so much of it."""
MOST_POSTS = 16_000
MOST_WORDS = 32
RELEVANCE_POWER = 1.0
LEANING = 1.0
"""The weight of the logarithm of relevance in a candidate's score."""


class Subject:
    def __init__(self, text: str, model: Model) -> None:
        words = split([text])
        terms = word_terms(words, model.lexicon, len(model.terms))
        at = np.flatnonzero(terms >= 0)
        asked = dict(list(zip(words.spell(at), terms[at].tolist(), strict=True))[:MOST_WORDS])
        self._matches = np.array([_matches(word, term, model) for word, term in asked.items()])
        """Words × terms."""
        shares = np.array([(row * np.exp(-model.idf)).sum() for row in self._matches])
        idf = np.maximum(-np.log(shares), 0.5)
        self._weights = idf / idf.sum()

    def relevance(self, posts: Columns) -> Floats:
        total = np.zeros(len(posts))
        for weight, by_term in zip(self._weights.tolist(), self._matches, strict=True):
            total += weight * Rows(posts.term_offsets, posts.terms, by_term[posts.terms]).largest()
        return total

    def gather(self, runs: Iterable[Columns]) -> Columns:
        """Return the most relevant posts, in their order. A post is a report as far as it is relevant."""
        kept: list[Columns] = []
        for run in runs:
            kept.append(run.where(self.relevance(run) > 0))
            if sum(map(len, kept)) > 4 * MOST_POSTS:
                kept = [self._best(Columns.joined(kept))]
        posts = self._best(Columns.joined(kept))
        relevance = self.relevance(posts)
        share = (relevance / relevance.max(initial=1e-9)) ** RELEVANCE_POWER
        return replace(posts, report=(posts.report * share).astype(np.uint8))

    def leaning(self, candidates: Columns) -> Floats:
        return LEANING * np.log(self.relevance(candidates))

    def _best(self, posts: Columns) -> Columns:
        return posts.take(np.sort(highest(self.relevance(posts) ** 2 * report_scores(posts), MOST_POSTS)))


def _matches(word: str, term: int, model: Model) -> Floats:
    """Return how far each term stands for a word."""
    matches = np.zeros(model.term_space, np.float32)
    stem, root = word[:STEM_LETTERS], word[: STEM_LETTERS - 1]
    if word.isalpha():
        for at, other in enumerate(model.terms):
            if other.startswith(root) and (len(root) == STEM_LETTERS - 1 or len(other) <= len(word) + 1):
                matches[at] = 1 if other[:STEM_LETTERS] == stem else KIN
        if len(word) == STEM_LETTERS - 1 and word[:-1] in model.terms:  # "dog" for "dogs"
            matches[model.terms.index(word[:-1])] = KIN
    matches[term] = 1
    return matches
