"""The report score: how much a post reads as the report of a fact, whatever the event.

It is a logistic regression on the stems of a post's words and on its form. A stem that the weights do not
know counts for nothing, so a post in another language is scored by its form.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from offline.base.arrays import offsets_of
from offline.base.kernels import Floats, Ints, kernel
from offline.text.words import Words
from stream_app.engine.grid.columns import Trait
from stream_app.engine.summaries.moments.weights import STEM_LETTERS, Weights

FEWEST_WORDS = 6
"""The stems' weights are summed and divided by the root of the number of words, or of this."""
WORD_MARKS = ("words", "numbers", "short")
TRAIT_MARKS = (*(str(trait.name).lower() for trait in Trait), "tags")

_ZERO, _NINE = ord("0"), ord("9")


def word_logits(words: Words, weights: Weights) -> Floats:
    """Return each text's share of the logit that comes from its words."""
    keys, values = _table(weights)
    texts, stems, shares = known_stems(words, keys)
    marks = word_marks(words) * np.array([weights.form[mark] for mark in WORD_MARKS])
    logits: Floats = np.bincount(texts, shares * values[stems], len(marks)) + marks.sum(axis=1)
    return logits


def report_column(logits: Floats, traits: Ints, tags: Ints, weights: Weights) -> Ints:
    """Add the traits' share to the words', and return the probability in 256ths."""
    by_traits, by_tags = _form_tables(weights)
    scaled: Floats = 128 + 128 * np.tanh((logits + by_traits[traits] + by_tags[tags]) / 2)
    return np.minimum(scaled, 255).astype(np.uint8)


def word_marks(words: Words) -> Floats:
    sizes = np.diff(words.indptr)
    initials = words.letters[words.letter_ends[:-1]]
    numbers = np.diff(np.flatnonzero((initials >= _ZERO) & (initials <= _NINE)).searchsorted(words.indptr))
    return np.column_stack([np.log1p(sizes), np.log1p(numbers), sizes < 5])


def trait_marks(traits: Ints, tags: Ints) -> Floats:
    return np.column_stack([*(traits & trait.value > 0 for trait in Trait), np.log1p(tags, dtype=np.float64)])


def known_stems(words: Words, keys: Ints) -> tuple[Ints, Ints, Floats]:
    """Find the stems with these ascending keys. Return texts, places among the keys, and feature values."""
    texts, stems = _find(words.indptr, _stem_keys(words.letters, words.letter_ends), keys)
    return texts, stems, np.maximum(np.diff(words.indptr), FEWEST_WORDS)[texts] ** -0.5


def stem_keys(spellings: Sequence[str]) -> Ints:
    letters = np.frombuffer("".join(spellings).encode("utf-32-le"), np.uint32).copy()
    return _stem_keys(letters, offsets_of(np.array([len(spelling) for spelling in spellings], np.int64)))


@lru_cache(maxsize=2)
def _table(weights: Weights) -> tuple[Ints, Floats]:
    keys = stem_keys(list(weights.stems))
    order = np.argsort(keys)
    return keys[order], np.array([weight for weight, _ in weights.stems.values()])[order]


@lru_cache(maxsize=2)
def _form_tables(weights: Weights) -> tuple[Floats, Floats]:
    every = np.arange(1 << len(Trait))
    by_traits = trait_marks(every, every * 0) @ np.array([weights.form[mark] for mark in TRAIT_MARKS])
    return by_traits + weights.form["bias"], weights.form["tags"] * np.log1p(np.arange(256))


@kernel
def _stem_keys(letters: Ints, ends: Ints) -> Ints:
    """Hash each word's first letters. All digits are alike."""
    keys = np.zeros(len(ends) - 1, np.uint64)
    for word in range(len(keys)):
        key = np.uint64(0)
        for at in range(ends[word], min(ends[word + 1], ends[word] + STEM_LETTERS)):
            letter = _ZERO if _ZERO <= letters[at] <= _NINE else letters[at]
            key = (key + np.uint64(letter)) * np.uint64(0x9E3779B97F4A7C15)
        keys[word] = key
    return keys


@kernel
def _find(indptr: Ints, wanted: Ints, keys: Ints) -> tuple[Ints, Ints]:
    """Return the text and the place of each known key, once for each text."""
    shift = np.uint64(64 - 14)
    starts = np.zeros(2**14 + 1, np.int32)  # where the keys with each value of the top bits start
    for key in keys:
        starts[np.int64(key >> shift) + 1] += 1
    for top in range(2**14):
        starts[top + 1] += starts[top]
    texts, places = np.empty(len(wanted), np.int64), np.empty(len(wanted), np.int64)
    latest, size = np.full(len(keys), -1), 0
    for text in range(len(indptr) - 1):
        for key in wanted[indptr[text] : indptr[text + 1]]:
            for place in range(starts[np.int64(key >> shift)], starts[np.int64(key >> shift) + 1]):
                if keys[place] == key and latest[place] != text:
                    texts[size], places[size], latest[place] = text, place, text
                    size += 1
    return texts[:size], places[:size]
