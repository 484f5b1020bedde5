"""Words to term ids: look each word up, and drop the stop words of the post's own language."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from offline.base.kernels import Ints, kernel, step
from offline.text.lexicon import BUCKETS, EVERYWHERE, Lexicon
from offline.text.scanner import STRETCHED, Keys, spelling_key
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


class _Known(NamedTuple):
    """A `Lexicon`, as kernels take it."""

    starts: Ints
    keys: Keys
    terms: Ints
    homes: Ints
    stops: Ints
    vocabulary_size: int


def word_terms(words: Words, lexicon: Lexicon, vocabulary_size: int) -> NDArray[np.int32]:
    """The term id of each word, or -1: a stop word, a lone letter, a Japanese ending or half a compound."""
    return look_up(words, lexicon, vocabulary_size)[0]


def look_up(words: Words, lexicon: Lexicon, vocabulary_size: int) -> tuple[NDArray[np.int32], Ints]:
    """Return `word_terms`, and which of the lexicon's languages each text is in, or -1."""
    terms, languages = np.empty(len(words.keys), np.int32), np.empty(len(words.cut), np.int8)
    known = _Known(lexicon.index, lexicon.keys, lexicon.terms, lexicon.homes, lexicon.stops, vocabulary_size)
    _look_up(words, known, np.empty(_LANGUAGES, np.int32), terms, languages)
    return terms, languages


def bags(indptr: Ints, terms: NDArray[np.int32]) -> Bags:
    """Count the terms of each post, given one for each of its words. Negative ones are left out."""
    result = Bags(np.zeros(len(indptr), np.int64), np.empty_like(terms), np.empty(len(terms), np.uint8))
    _count(indptr, terms, *result)
    size = result.indptr[-1]
    return Bags(result.indptr, result.terms[:size], result.counts[:size])


@step
def _find(key: np.uint64, known: _Known) -> int:
    """A stretched word that training never met falls back on its squeezed spelling, the key just before."""
    found = _UNKNOWN
    for entry in range(known.starts[key >> _TOP_BITS], known.starts[(key >> _TOP_BITS) + _ONE]):
        if known.keys[entry] == key or known.keys[entry] == key & ~STRETCHED:
            found = entry
    return found


@step
def _find_entries(words: Words, post: int, known: _Known, votes: Ints, entries: Ints) -> int:
    """Look up a post's words, which vote. Return the languages with a vote that is not their stop word."""
    votes[:] = 0
    loose, meant = False, 0
    for word in range(words.indptr[post], words.indptr[post + 1]):
        start, follows_loose = words.letter_ends[word], loose
        loose = words.letter_ends[word + 1] == start + 1
        loose = loose and FIRST_IDEOGRAPH <= words.letters[start] <= LAST_IDEOGRAPH
        if loose and follows_loose:
            compound = _find(spelling_key(words.letters, start - 1, start + 1), known)
            if compound != _UNKNOWN and known.terms[compound] >= 0:
                entries[word - 1], entries[word], loose = _JOINED, compound, False
                continue
        found = entries[word] = _find(words.keys[word], known)
        if found != _UNKNOWN and known.homes[found] >= 0:
            votes[known.homes[found]] += 1
            meant |= (1 << known.homes[found]) & ~np.int64(known.stops[found])
    return meant


@step
def _winner(votes: Ints) -> int:
    winner = 0
    for language in range(_LANGUAGES):
        if votes[language] > votes[winner]:
            winner = language
    return winner


@step
def _stop_lists(votes: Ints, meant: int) -> int:
    """The winner's list applies. In a mixed post so does that of another well-supported language.

    Not so if its only votes are from that list: "die" and "war" do not make an English post German.
    """
    winner = _winner(votes)
    lists = 1 << winner
    for language in range(_LANGUAGES):
        if votes[language] >= 2 and 3 * votes[language] >= votes[winner]:
            lists |= (1 << language) & meant
    return lists


@step
def _language(words: Words, post: int, known: _Known, votes: Ints, entries: Ints) -> int:
    """The language with most stop words and home words in the post, given two and a quarter of its words."""
    votes[:] = 0
    spelt = 0
    for word in range(words.indptr[post], words.indptr[post + 1]):
        found = entries[word]
        if words.tagged[word] or words.letters[words.letter_ends[word]] <= _NINE:
            continue
        spelt += 1
        if found >= 0 and known.stops[found] != EVERYWHERE:
            speaks_for = np.int64(known.stops[found]) | (
                1 << known.homes[found] if known.homes[found] >= 0 else 0
            )
            for language in range(_LANGUAGES):
                votes[language] += (speaks_for >> language) & 1
    winner = _winner(votes)
    return winner if votes[winner] >= 2 and 4 * votes[winner] >= spelt else -1


@step
def _term(words: Words, word: int, found: int, known: _Known, lists: int) -> int:
    start = words.letter_ends[word]
    length, letter = words.letter_ends[word + 1] - start, words.letters[start]
    lone_letter = length == 1 and _NINE < letter < FIRST_IDEOGRAPH
    lone_letter &= not _FIRST_SYMBOL <= letter <= _LAST_SYMBOL
    ending = length == 2 and _FIRST_HIRAGANA <= letter <= _LAST_HIRAGANA
    ending = ending and _FIRST_HIRAGANA <= words.letters[start + 1] <= _LAST_HIRAGANA
    if lone_letter or ending or found == _JOINED or (found >= 0 and known.stops[found] & lists):
        return -1
    if found >= 0 and known.terms[found] >= 0:
        return int(known.terms[found])
    return known.vocabulary_size + int(np.int64((words.keys[word] >> _ONE) % _BUCKETS))


@kernel
def _look_up(words: Words, known: _Known, votes: Ints, terms: Ints, languages: Ints) -> None:
    """`terms` holds a post's entries in the lexicon until they are turned into its terms."""
    for post in range(len(languages)):
        lists = _stop_lists(votes, _find_entries(words, post, known, votes, terms))
        languages[post] = _language(words, post, known, votes, terms)
        for word in range(words.indptr[post], words.indptr[post + 1]):
            terms[word] = _term(words, word, terms[word], known, lists)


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
