"""Words to term ids: look each word up, and drop the stop words of the post's own language."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from offline.base.kernels import Ints, kernel
from offline.text.lexicon import BUCKETS, Lexicon
from offline.text.scanner import STRETCHED, Chars, Keys, spelling_key
from offline.text.words import Words

FIRST_IDEOGRAPH, LAST_IDEOGRAPH = 0x3400, 0x9FFF

_FIRST_SYMBOL, _LAST_SYMBOL = 0x2000, 0x2FFF
_FIRST_HIRAGANA, _LAST_HIRAGANA = 0x3041, 0x309F
_NINE = ord("9")
_LANGUAGES = 16
_TOP_BITS, _ONE, _BUCKETS = np.uint64(48), np.uint64(1), np.uint64(BUCKETS)
_UNKNOWN, _JOINED = -1, -2


class Bags(NamedTuple):
    """Each post's distinct terms, ascending, with how often it has them (at most 255)."""

    indptr: NDArray[np.int64]
    terms: NDArray[np.int32]
    counts: NDArray[np.uint8]


def word_terms(words: Words, lexicon: Lexicon, vocabulary_size: int) -> NDArray[np.int32]:
    """The term id of each word, or -1: a stop word, a lone letter, a Japanese ending or half a compound."""
    terms = np.empty(len(words.keys), np.int32)
    _look_up(
        words.indptr,
        words.keys,
        words.letters,
        words.letter_ends,
        lexicon.index,
        lexicon.keys,
        lexicon.terms,
        lexicon.homes,
        lexicon.stops,
        vocabulary_size,
        np.empty(_LANGUAGES, np.int32),
        terms,
    )
    return terms


def bags(indptr: Ints, terms: NDArray[np.int32]) -> Bags:
    """Count the terms of each post, given one for each of its words. Negative ones are left out."""
    result = Bags(np.zeros(len(indptr), np.int64), np.empty_like(terms), np.empty(len(terms), np.uint8))
    _count(indptr, terms, *result)
    size = result.indptr[-1]
    return Bags(result.indptr, result.terms[:size], result.counts[:size])


@kernel
def _find(key: np.uint64, index: Ints, known_keys: Keys) -> int:
    """A stretched word that training never met falls back on its squeezed spelling, the key just before."""
    found = _UNKNOWN
    for entry in range(index[key >> _TOP_BITS], index[(key >> _TOP_BITS) + _ONE]):
        if known_keys[entry] == key or known_keys[entry] == key & ~STRETCHED:
            found = entry
    return found


@kernel
def _look_up(
    indptr: Ints,
    keys: Keys,
    letters: Chars,
    letter_ends: Ints,
    index: Ints,
    known_keys: Keys,
    known_terms: Ints,
    homes: Ints,
    stops: Ints,
    vocabulary_size: int,
    votes: Ints,
    terms: Ints,
) -> None:
    for post in range(len(indptr) - 1):
        for language in range(_LANGUAGES):
            votes[language] = 0
        loose, meant = False, 0
        for word in range(indptr[post], indptr[post + 1]):
            start = letter_ends[word]
            follows_loose = loose
            loose = letter_ends[word + 1] == start + 1 and FIRST_IDEOGRAPH <= letters[start] <= LAST_IDEOGRAPH
            if loose and follows_loose:
                compound = _find(spelling_key(letters, start - 1, start + 1), index, known_keys)
                if compound != _UNKNOWN and known_terms[compound] >= 0:
                    terms[word - 1], terms[word], loose = _JOINED, compound, False
                    continue
            found = terms[word] = _find(keys[word], index, known_keys)
            if found != _UNKNOWN and homes[found] >= 0:
                votes[homes[found]] += 1
                meant |= (1 << homes[found]) & ~np.int64(stops[found])

        # The winner's list applies. In a mixed post so does that of another well-supported language, unless
        # its only votes are from that list: "die" and "war" do not make an English post German.
        winner = 0
        for language in range(_LANGUAGES):
            if votes[language] > votes[winner]:
                winner = language
        spoken = 1 << winner
        for language in range(_LANGUAGES):
            if votes[language] >= 2 and 3 * votes[language] >= votes[winner]:
                spoken |= (1 << language) & meant

        for word in range(indptr[post], indptr[post + 1]):
            found, start = terms[word], letter_ends[word]
            length, letter = letter_ends[word + 1] - start, letters[start]
            lone_letter = length == 1 and _NINE < letter < FIRST_IDEOGRAPH
            lone_letter &= not _FIRST_SYMBOL <= letter <= _LAST_SYMBOL
            ending = length == 2 and _FIRST_HIRAGANA <= letter <= _LAST_HIRAGANA
            ending = ending and _FIRST_HIRAGANA <= letters[start + 1] <= _LAST_HIRAGANA
            if lone_letter or ending or found == _JOINED or (found >= 0 and stops[found] & spoken):
                terms[word] = -1
            elif found >= 0 and known_terms[found] >= 0:
                terms[word] = known_terms[found]
            else:
                terms[word] = vocabulary_size + np.int64((keys[word] >> _ONE) % _BUCKETS)


@kernel
def _count(word_indptr: Ints, word_terms: Ints, indptr: Ints, terms: Ints, counts: Ints) -> None:
    size = 0
    for post in range(len(indptr) - 1):
        first = size
        for word in range(word_indptr[post], word_indptr[post + 1]):
            term, place = word_terms[word], size
            if term < 0:
                continue
            while place > first and terms[place - 1] > term:
                place -= 1
            if place > first and terms[place - 1] == term:
                counts[place - 1] += counts[place - 1] < 255
                continue
            for later in range(size, place, -1):
                terms[later], counts[later] = terms[later - 1], counts[later - 1]
            terms[place], counts[place] = term, 1
            size += 1
        indptr[post + 1] = size
