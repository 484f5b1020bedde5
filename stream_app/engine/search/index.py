"""The word index of one block of posts. It depends on no model."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import lru_cache, reduce
from typing import Self

import numpy as np

from offline.base.arrays import pack_arrays, unpack_arrays
from offline.base.kernels import Ints, Mask
from stream_app.engine.search.folding import UNSPACED
from stream_app.engine.search.postings import FAR, invert
from stream_app.engine.search.query import And, Not, Phrase, Query, matches_text


@dataclass(frozen=True, slots=True, eq=False)
class WordIndex:
    """Each distinct text is indexed once. Word i is `letters[letter_ends[i]:letter_ends[i + 1]]`."""

    letters: Ints
    """The words in UTF-8, ascending."""
    letter_ends: Ints
    indptr: Ints
    postings: Ints
    positions: Ints
    """Word i occurs in the texts `postings[indptr[i]:indptr[i + 1]]`, at these positions up to FAR."""
    long_texts: Ints
    """Those that reach FAR."""
    text_numbers: Ints
    """Each post's text."""
    first_posts: Ints
    """Each text's first post."""

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        numbers: dict[str, int] = {}
        text_numbers = np.array([numbers.setdefault(text, len(numbers)) for text in texts], np.int64)
        letters, letter_ends, indptr, postings, positions = invert(list(numbers))
        first_posts = np.flatnonzero(np.diff(np.maximum.accumulate(text_numbers), prepend=-1))
        long_texts = np.unique(postings[positions == FAR])
        parts = (letter_ends, indptr, postings, positions, long_texts, text_numbers, first_posts)
        narrow = (part.astype(np.min_scalar_type(part.max(initial=0))) for part in parts)
        return cls(letters, *narrow)

    def encode(self) -> bytes:
        return pack_arrays({field.name: getattr(self, field.name) for field in fields(self)})

    @classmethod
    def decode(cls, packed: bytes) -> Self:
        """The index is a view of these bytes."""
        return cls(**unpack_arrays(packed))

    def matches(self, query: Query, texts: Callable[[Ints], Sequence[str]]) -> Mask:
        """Return which posts match.

        The index knows the order of a text's first 255 words. `texts` is called, at most once, with the
        ascending numbers of longer posts that may have a phrase.
        """
        sure, possible = self._bounds(query)
        if sure is not possible and len(unsure := np.flatnonzero(possible & ~sure)):
            posts = self.first_posts[unsure].astype(np.int64)
            sure[unsure] = [matches_text(query, text) for text in texts(posts)]
        return sure if len(sure) == len(self.text_numbers) else sure.take(self.text_numbers)

    def _bounds(self, query: Query) -> tuple[Mask, Mask]:
        """The texts that surely match, and those that may: the very same array if there is no doubt."""
        if isinstance(query, Phrase):
            return self._phrase_bounds(query)
        if isinstance(query, Not):
            sure, possible = self._bounds(query.part)
            found = ~possible
            return found, (found if sure is possible else ~sure)
        join = np.logical_and if isinstance(query, And) else np.logical_or
        parts = [self._bounds(part) for part in query.parts]
        found = reduce(join, (sure for sure, _ in parts))
        if all(sure is possible for sure, possible in parts):
            return found, found
        return found, reduce(join, (possible for _, possible in parts))

    def _phrase_bounds(self, phrase: Phrase) -> tuple[Mask, Mask]:
        parts = [self._occurrences(*entry) for entry in _entries(phrase)]
        if len(parts) == 1:
            found = self._mask(self.postings[parts[0]])
            return found, found
        # Each occurrence says where the phrase would have to start: at text · 2¹⁶ + position - offset.
        starts = [
            ((self.postings[part].astype(np.int64) << 16) + self.positions[part] - offset)
            for offset, part in enumerate(parts)
        ]
        if len(self.long_texts):
            starts = [some[self.positions[part] < FAR] for some, part in zip(starts, parts, strict=True)]
        if phrase.prefix:
            starts[-1].sort()
        sure = self._mask(reduce(_shared, sorted(starts, key=len)) >> 16)
        if not len(self.long_texts):
            return sure, sure
        having = map(self._mask, [self.long_texts, *(self.postings[part] for part in parts)])
        return sure, sure | reduce(np.logical_and, having)

    def _mask(self, texts: Ints) -> Mask:
        found = np.zeros(len(self.first_posts), np.bool_)
        found[texts.astype(np.intp, copy=False)] = True
        return found

    def _occurrences(self, word: bytes, prefix: bool) -> slice:
        letters, ends = self.letters.data, self.letter_ends.data

        def spell(number: int) -> bytes:
            return letters[ends[number] : ends[number + 1]].tobytes()

        words = range(len(ends) - 1)
        first = bisect_left(words, word, key=spell)
        if prefix:
            last = bisect_left(words, word + b"\xff", first, key=spell)
        else:
            last = first + (first < len(words) and spell(first) == word)
        return slice(self.indptr[first], self.indptr[last])


def _shared(few: Ints, many: Ints) -> Ints:
    """The values that two ascending arrays both have."""
    return few.compress(many.take(many.searchsorted(few), mode="clip") == few)


@lru_cache(maxsize=1024)
def _entries(phrase: Phrase) -> list[tuple[bytes, bool]]:
    """The index's words that must stand in a row, each with whether it is a prefix."""
    entries, follows_unspaced = [], False
    for place, word in enumerate(phrase.words, 1):
        if unspaced := bool(UNSPACED.match(word)):
            entries += [(entry.encode(), False) for entry in [""] * follows_unspaced + [*word]]
        else:
            entries.append((word.encode(), phrase.prefix and place == len(phrase.words)))
        follows_unspaced = unspaced
    return entries
