"""The latest texts, and how far each of their terms has risen above the texts before them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from offline.base.kernels import Floats, Ints, Mask, kernel
from offline.text.lexicon import BUCKETS
from stream_app.engine.grid.columns import Columns
from stream_app.engine.summaries.moments.finding import LEAST_RISE
from stream_app.engine.summaries.moments.surges import FEWEST_POSTS
from stream_app.engine.summaries.moments.surprise import CROWD_VOICES, LEAST_EXPECTED, surprise
from stream_app.engine.summaries.moments.voices import Texts, find_texts

RENEWAL = 1.5
"""A term rises anew if so many times as many texts have it as in the previous window, and a few more."""


@dataclass(frozen=True, slots=True)
class Window:
    """A slot is a place in `terms`. An entry is one term of one text."""

    start_us: int
    texts: Columns
    voices: Floats
    reports: Floats
    holders: Ints
    """The text of each entry."""
    slots: Ints
    """The slot of each entry."""
    terms: Ints
    heard: Floats
    surprise: Floats
    previous_us: int
    previous: Columns
    """As many texts again, just before the window."""

    @classmethod
    def of(cls, texts: Texts, voices: Floats, start_us: int) -> Self:
        """Part texts with hashed terms at a time. Those before it are the background."""
        low = int(texts.posts.time_us.searchsorted(start_us))
        own = texts.posts.slice(low, len(texts))
        terms, slots = np.unique(own.terms, return_inverse=True)
        heard, surprises = _rises(texts.posts.term_offsets, texts.posts.terms, voices, low, terms)
        holders = np.repeat(np.arange(len(own)), own.term_count)
        previous = texts.posts.slice(max(0, low - len(own)), low)
        previous_us = int(previous.time_us[0]) if len(previous) else start_us
        reports = texts.reports[low:]
        return cls(
            start_us,
            own,
            voices[low:],
            reports,
            holders,
            slots,
            terms,
            heard,
            surprises,
            previous_us,
            previous,
        )

    def by_slot(self, values: Floats) -> Floats:
        """Sum a value of each text over the texts that have each term."""
        return np.bincount(self.slots, values[self.holders], len(self.terms)).astype(np.float64)

    def by_text(self, values: Floats) -> Floats:
        """Sum a value of each slot over each text's terms."""
        return np.bincount(self.holders, values[self.slots], len(self.voices)).astype(np.float64)

    def having(self, terms: Sequence[int]) -> Mask:
        return self.by_text(np.isin(self.terms, terms).astype(np.float64)) > 0

    def is_rising(self, term: int) -> bool:
        now, before = (int((part.terms == term).sum()) for part in (self.texts, self.previous))
        return now >= RENEWAL * before + FEWEST_POSTS


def texts_of(posts: Columns) -> Texts:
    """Fold the copies. Templates are found by their commonest terms, and hashes are in no such order."""
    return find_texts(replace(posts, terms=_commonest_first(posts.term_offsets, posts.terms)))[1]


@kernel
def _commonest_first(offsets: Ints, terms: Ints) -> Ints:
    uses, ordered = np.zeros(BUCKETS, np.int32), np.empty_like(terms)
    for term in terms:
        uses[np.uint32(term)] += 1
    keys = np.empty(len(terms), np.int64)
    for entry, term in enumerate(terms):
        keys[entry] = term - (np.int64(uses[np.uint32(term)]) << 32)
    for post in range(len(offsets) - 1):
        low, high = np.uint64(offsets[post]), np.uint64(offsets[post + 1])
        for entry in range(low, high):
            place = low
            for other in range(low, high):  # counting has no branch to mispredict, as sorting has
                place += np.uint64(keys[other] < keys[entry])
            ordered[place] = terms[entry]
    return ordered


@kernel
def _rises(offsets: Ints, terms: Ints, voices: Floats, low: int, wanted: Ints) -> Floats:
    """Return two rows: each wanted term's voices from text `low` on, and their surprise."""
    sums, totals = np.zeros((2, BUCKETS), np.float32), np.full(2, 1e-9)
    for text in range(len(voices)):
        part = int(text >= low)
        totals[part] += voices[text]
        for entry in range(offsets[text], offsets[text + 1]):
            sums[part, terms[entry]] += voices[text]
    unit, found = min(1.0, CROWD_VOICES / totals[1]), np.zeros((2, len(wanted)))
    for slot, term in enumerate(wanted):
        heard, expected = unit * sums[1, term], unit * sums[0, term] * totals[1] / totals[0] + LEAST_EXPECTED
        found[0, slot] = sums[1, term]
        found[1, slot] = surprise(heard, expected) if heard >= LEAST_RISE * expected else 0.0
    return found
