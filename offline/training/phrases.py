"""The phrases that name each topic: runs of up to three terms that its posts use, and others do not.

score = p · ln(p / q) · LENGTH_FACTORS[length], for a phrase in a share p of the topic's texts and q of all.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from offline.base.kernels import Ints
from offline.model.inference import infer
from offline.model.model import PHRASE_TERMS, Model
from offline.text.terms import bags

LENGTH_FACTORS = (1.0, 2.0, 2.6)
NAME_FACTOR = 1.5
LEAST_SHARE = 0.08
"""A run of terms in fewer of a topic's texts is one post's wording, and no phrase."""
PHRASES, RIVALS = 5, 40
"""Each topic keeps the first many, of the second many with the best scores."""

_TERM_BITS = 16  # the vocabulary is smaller


class Wordings(NamedTuple):
    """The term of each word of some distinct texts, or -1. Those of text i are `indptr[i]:indptr[i + 1]`."""

    indptr: Ints
    terms: NDArray[np.int32]


def find_phrases(texts: Wordings, model: Model) -> NDArray[np.int32]:
    """Return `Model.phrases`. No term is in two phrases of one topic."""
    topics, probability = infer(model.topics, model.topic_count, model.settings.alpha, *bags(*texts))
    topics = np.where(probability > model.settings.threshold, topics, model.topic_count).astype(np.int64)
    owners, keys = _runs(texts, len(model.terms))
    phrases, numbers, everywhere = np.unique(keys, return_inverse=True, return_counts=True)
    pairs, counts = np.unique(topics[owners] * len(phrases) + numbers, return_counts=True)
    topic, phrase = np.divmod(pairs[counts > 1], max(len(phrases), 1))
    terms = (phrases[phrase, None] >> _TERM_BITS * np.arange(PHRASE_TERMS) & (1 << _TERM_BITS) - 1) - 1

    share = np.minimum(counts[counts > 1] / np.bincount(topics)[topic], 1)
    lengths = (terms >= 0).sum(axis=1)
    scores = (
        share * np.log(0.1 + share * len(topics) / everywhere[phrase]) * np.array(LENGTH_FACTORS)[lengths - 1]
    )
    scores *= np.where((model.names[terms] & (terms >= 0)).any(axis=1), NAME_FACTOR, 1)
    lone_numbers = (lengths == 1) & np.array([term.isdigit() for term in model.terms], np.bool_)[terms[:, 0]]
    order = np.lexsort((-scores, topic))
    rare_runs = (lengths > 1) & (share < LEAST_SHARE)
    order = order[((scores > 0) & ~lone_numbers & ~rare_runs)[order]]
    starts = np.searchsorted(topic[order], np.arange(model.topic_count + 1)).tolist()
    rows = [
        [number, *chosen]
        for number in range(model.topic_count)
        for chosen in _distinct(terms[order[starts[number] : starts[number + 1]][:RIVALS]].tolist())
    ]
    return np.array(rows, np.int32).reshape(-1, 1 + PHRASE_TERMS)


def _runs(texts: Wordings, known: int) -> tuple[Ints, Ints]:
    """Return the text and the key of every run of adjacent, different terms of the vocabulary."""
    owners = np.repeat(np.arange(len(texts.indptr) - 1), np.diff(texts.indptr))
    digits = np.where(texts.terms < known, texts.terms + 1, 0).astype(np.int64)
    starts = np.flatnonzero(digits)
    found = [(starts, digits[starts])]
    for length in range(1, PHRASE_TERMS):
        starts, keys = (array[found[-1][0] + length < len(digits)] for array in found[-1])
        following = digits[starts + length]
        goes_on = (following > 0) & (owners[starts + length] == owners[starts])
        goes_on &= (following != digits[starts]) & (following != digits[starts + length - 1])
        found.append((starts[goes_on], (keys | following << _TERM_BITS * length)[goes_on]))
    starts, keys = map(np.concatenate, zip(*found, strict=True))
    return owners[starts], keys


def _distinct(phrases: list[list[int]]) -> list[list[int]]:
    chosen, used = [], set[int]()
    for phrase in phrases:
        if used.isdisjoint(phrase):
            chosen.append(phrase)
            used.update(term for term in phrase if term >= 0)
    return chosen[:PHRASES]
