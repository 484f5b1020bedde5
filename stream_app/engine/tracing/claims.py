"""A post as a claim: how like it other posts are, and which of them go against it."""

from collections.abc import Callable, Sequence

import numpy as np

from offline.base.arrays import offsets_of
from offline.base.kernels import Floats, Ints, Mask, kernel
from offline.model.model import Model
from stream_app.engine.grid.columns import Columns, Trait
from stream_app.engine.search.folding import words_of
from stream_app.engine.summaries.vectors import best_first, first_of_each
from stream_app.engine.tracing.denials import STEM_LETTERS, Stance, denied_stems, stem, strength

READ_POSTS = 150
"""The texts of so many of the likest posts are read, to see what their words of denial are about."""
USUAL_LENGTH = 16.0
FEW_TERMS = 2.0
REPLY = 0.15
"""Added to the bearing of a post that is addressed to the claim's author soon after it."""
BEFOREHAND, QUESTION = 0.6, 0.7
"""What a post is worth if it came before the claim was first told, and if it asks."""
SPREAD = 0.08
"""The weight of the logarithm of its reposts."""


class Claim:
    """likeness = the cosine of two posts' sets of terms, each term weighing its idf

    With `kin`, a term that has the stem of one of the claim's stands for it.
    """

    def __init__(self, post: Columns, text: str, model: Model, *, kin: bool = True) -> None:
        self.post, self._text = post, text
        self._stance, self._idf = Stance.of(text), model.idf
        self._weights, spelt = _unit_weights(post, model), _spelt(post, text, model)
        self._stems = {stem(word): float(model.idf[t]) for t, own in spelt.items() for word in words_of(own)}
        self._common = {stem(word) for t, own in spelt.items() if model.common[t] for word in words_of(own)}
        self._places = np.full(model.term_space, -1, np.int32)
        """For each term, the place among the claim's of the one that it stands for."""
        if kin:
            places = {stem(word): at for at, word in enumerate(spelt.values()) if len(word) >= STEM_LETTERS}
            self._places[: len(model.terms)] = [places.get(word[:STEM_LETTERS], -1) for word in model.terms]
        self._places[post.terms] = np.arange(len(post.terms))

    def likeness(self, posts: Columns) -> Floats:
        return self._compare(posts, 0.0)[0]

    def bearing(self, posts: Columns) -> Floats:
        """Like `likeness`, but a short post gains nothing by that, and one shared term counts for little."""
        cosines, shared = self._compare(posts, USUAL_LENGTH)
        return cosines * shared / (shared + FEW_TERMS)

    def _compare(self, posts: Columns, least_length: float) -> tuple[Floats, Floats]:
        return _cosines(posts.term_offsets, posts.terms, self._places, self._weights, self._idf, least_length)

    def strengths(self, texts: Sequence[str]) -> Floats:
        """Tell how clearly each text goes against the claim, from 0 to 1."""
        return np.array([strength(Stance.of(text), self._stance, self._stems) for text in texts])

    def denial_by(self, text: str) -> float:
        """Return 1 if what a text denies is mostly the claim's words, 1/2 if it disputes them, and else 0.

        This asks more than `strengths` does, since nobody asked. A claim that is itself a denial gets 0.
        """
        if self._stance.disputes or denied_stems(self._text):
            return 0.0
        own = self._stems.keys() - self._common
        if any(len(denied & own) >= max(2, len(denied) / 2) for denied in denied_stems(text)):
            return 1.0
        stance = Stance.of(text)
        shared = sum(self._stems[own] for own in stance.stems & self._stems.keys())
        return 0.5 * (stance.disputes and 2 * shared > sum(self._stems.values()))

    def challenges(
        self,
        posts: Columns,
        reposts: Ints,
        replies: Mask,
        since_us: int,
        texts: Callable[[Columns], list[str]],
    ) -> tuple[Ints, Floats]:
        """Return those of some posts with a word of denial that go against the claim, and their scores.

        score = bearing · strength · (1 + SPREAD · ln(1 + reposts)), the highest first and each text once.
        """
        scores = self.bearing(posts) + REPLY * replies
        scores *= posts.copy_key != self.post.copy_key[0]
        scores *= np.where(posts.time_us < since_us, BEFOREHAND, 1) * (1 + SPREAD * np.log1p(reposts.clip(0)))
        scores *= np.where(posts.has(Trait.QUESTION), QUESTION, 1)
        order = first_of_each(posts.copy_key, best_first(scores)[: np.count_nonzero(scores)])[:READ_POSTS]
        scores = scores[order] * self.strengths(texts(posts.take(order)))
        ranks = best_first(scores)[: np.count_nonzero(scores)]
        return order[ranks], scores[ranks]


def plain_likeness(posts: Columns, post: Columns, model: Model) -> Floats:
    """Return the likeness of some posts to another, without kin. It needs no text."""
    places = np.full(model.term_space, -1, np.int32)
    places[post.terms] = np.arange(len(post.terms))
    return _cosines(posts.term_offsets, posts.terms, places, _unit_weights(post, model), model.idf, 0.0)[0]


def shared_terms(posts: Columns, post: Columns, model: Model) -> Ints:
    """Count each post's terms that another has too, but for the common ones."""
    wanted = np.zeros(model.term_space, bool)
    wanted[post.terms] = ~model.common[post.terms]
    return np.diff(offsets_of(wanted[posts.terms])[posts.term_offsets])


def _unit_weights(post: Columns, model: Model) -> Floats:
    idf = model.idf[post.terms]
    return idf / np.float32(max(float(np.linalg.norm(idf)), 1e-9))


def _spelt(post: Columns, text: str, model: Model) -> dict[int, str]:
    names = {}
    if post.terms.max(initial=0) >= len(model.terms):
        from offline.model.assignment import term_names

        names = term_names(model, [text])
    return {term: names.get(term) or "".join(model.terms[term : term + 1]) for term in post.terms.tolist()}


@kernel
def _cosines(
    offsets: Ints, terms: Ints, places: Ints, weights: Floats, idf: Floats, least_length: float
) -> tuple[Floats, Floats]:
    cosines = np.zeros(len(offsets) - 1)
    counts = np.zeros(len(cosines))
    counted_for = np.full(len(weights), -1)
    for post in range(len(cosines)):
        dot = square = shared = 0.0
        for at in range(offsets[post], offsets[post + 1]):
            place = places[terms[at]]
            square += idf[terms[at]] ** 2
            if place >= 0 and counted_for[place] != post:
                counted_for[place], shared = post, shared + 1
                dot += weights[place] * idf[terms[at]]
        cosines[post] = dot / max(np.sqrt(square), least_length) if dot else 0.0
        counts[post] = shared
    return cosines, counts
