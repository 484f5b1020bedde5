"""Names in Chinese and Japanese. No dictionary has them, so the word breaker leaves loose ideographs."""

import numpy as np

from offline.base.kernels import Ints, Mask
from offline.text.scanner import Keys, spelling_keys
from offline.text.terms import FIRST_IDEOGRAPH, LAST_IDEOGRAPH
from offline.text.words import Words


def find_compounds(words: Words, numbers: Ints, stopped: Mask) -> tuple[Keys, list[str]]:
    """Return the keys and spellings of the pairs of ideographs that keep standing together.

    `numbers` tells which distinct word each word is, and `stopped` which of those are stop words. A pair
    occurs at least three times, ten times as often as by chance, and in a fifth of its rarer half's uses.
    """
    letters = words.letters[words.letter_ends[:-1]]
    loose = (np.diff(words.letter_ends) == 1) & (letters >= FIRST_IDEOGRAPH) & (letters <= LAST_IDEOGRAPH)
    loose &= ~stopped[numbers]
    starts = np.flatnonzero(loose[:-1] & loose[1:])
    starts = starts[~np.isin(starts + 1, words.indptr)]
    pairs = np.column_stack([numbers[starts], numbers[starts + 1]])
    pairs, first, together = np.unique(pairs, axis=0, return_index=True, return_counts=True)
    apart = np.bincount(numbers)[pairs]
    bound = (together >= 3) & (5 * together >= apart.min(axis=1))
    bound &= together * len(numbers) >= 10 * apart.prod(axis=1)
    places = words.letter_ends[starts[first[bound]]]
    keys = np.empty(len(places), np.uint64)
    spelling_keys(words.letters, places, 2, keys)
    return keys, ["".join(map(chr, words.letters[place : place + 2])) for place in places]
