"""The word index of one block of posts. It depends on no model."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import lru_cache, reduce
from itertools import pairwise
from typing import Self

import numpy as np

from offline.base.arrays import offsets_of, pack_arrays, unpack_arrays
from offline.base.kernels import Ints, Mask
from stream_app.engine.search.folding import NO_GAP, UNSPACED
from stream_app.engine.search.postings import invert
from stream_app.engine.search.query import And, Not, Phrase, Query, matches_text


@dataclass(frozen=True, slots=True, eq=False)
class WordIndex:
    """Each distinct text is indexed once. Word i is `letters[letter_ends[i]:letter_ends[i + 1]]`."""

    letters: Ints
    """The words in UTF-8, ascending."""
    letter_ends: Ints
    indptr: Ints
    postings: Ints
    """The texts that have word i are `postings[indptr[i]:indptr[i + 1]]`."""
    text_numbers: Ints
    """Each post's text."""
    first_posts: Ints
    """Each text's first post."""

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        numbers: dict[str, int] = {}
        text_numbers = np.array([numbers.setdefault(text, len(numbers)) for text in texts], np.int64)
        words, indptr, postings = invert(list(numbers))
        letter_ends = offsets_of(np.fromiter(map(len, words), np.int64, len(words)))
        first_posts = np.flatnonzero(np.diff(np.maximum.accumulate(text_numbers), prepend=-1))
        parts = (letter_ends, indptr, postings, text_numbers, first_posts)
        narrow = (part.astype(np.min_scalar_type(part.max(initial=0))) for part in parts)
        return cls(np.frombuffer(b"".join(words), np.uint8), *narrow)

    def encode(self) -> bytes:
        return pack_arrays({field.name: getattr(self, field.name) for field in fields(self)})

    @classmethod
    def decode(cls, packed: bytes) -> Self:
        """The index is a view of these bytes."""
        return cls(**unpack_arrays(packed))

    def matches(self, query: Query, texts: Callable[[Ints], Sequence[str]]) -> Mask:
        """Return which posts match.

        The index knows no word order, so `texts` is called, at most once, with the ascending positions of
        posts that have all the words of a phrase.
        """
        sure, possible = self._bounds(query)
        if sure is not possible and len(unsure := np.flatnonzero(possible & ~sure)):
            posts = self.first_posts[unsure].astype(np.int64)
            sure[unsure] = [matches_text(query, text) for text in texts(posts)]
        return sure if len(sure) == len(self.text_numbers) else sure.take(self.text_numbers)

    def _bounds(self, query: Query) -> tuple[Mask, Mask]:
        """The texts that surely match, and those that may: the very same array if there is no doubt."""
        if isinstance(query, Phrase):
            ranges, exact = _entries(query)
            found = reduce(np.logical_and, (self._having(*entry) for entry in ranges))
            return (found if exact else np.zeros_like(found)), found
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

    def _having(self, word: bytes, prefix: bool) -> Mask:
        letters, ends = self.letters.data, self.letter_ends.data

        def spell(number: int) -> bytes:
            return letters[ends[number] : ends[number + 1]].tobytes()

        words = range(len(ends) - 1)
        first = bisect_left(words, word, key=spell)
        if prefix:
            last = bisect_left(words, word + b"\xff", first, key=spell)
        else:
            last = first + (first < len(words) and spell(first) == word)
        found = np.zeros(len(self.first_posts), np.bool_)
        found[self.postings[self.indptr[first] : self.indptr[last]].astype(np.intp)] = True
        return found


@lru_cache(maxsize=1024)
def _entries(phrase: Phrase) -> tuple[set[tuple[bytes, bool]], bool]:
    """The entries that a text must have, each with whether it is a prefix, and whether that is enough."""
    entries = []
    for place, word in enumerate(phrase.words, 1):
        if UNSPACED.match(word):
            entries += [(entry.encode(), False) for entry in [*map(NO_GAP.join, pairwise(word))] or [word]]
        else:
            entries.append((word.encode(), phrase.prefix and place == len(phrase.words)))
    return set(entries), len(entries) == 1
