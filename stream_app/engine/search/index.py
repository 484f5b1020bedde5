"""The word index of one block of posts. It depends on no model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Self

import numpy as np

from offline.base.arrays import pack_arrays, unpack_arrays
from offline.base.kernels import Ints
from offline.base.lazy import lazy
from stream_app.engine.search.matching import link_posts, matching_posts
from stream_app.engine.search.parsing import RECENT_QUERIES
from stream_app.engine.search.postings import FAR, invert
from stream_app.engine.search.program import Program
from stream_app.engine.search.query import Query, matches_text


class Search:
    """A query, made ready for the indexes of many blocks."""

    def __init__(self, query: Query) -> None:
        self.query = query
        self.sure = Program.of(query)

    @lazy
    def possible(self) -> Program:
        return Program.of(self.query, generous=True)


search_for = lru_cache(RECENT_QUERIES)(Search)


@dataclass(frozen=True, eq=False)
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

    def matches(self, search: Search, texts: Callable[[Ints], Sequence[str]]) -> Ints:
        """Return the ascending posts that match.

        The index knows the order of a text's first 255 words. `texts` is called, at most once, with the
        ascending numbers of longer posts that may have a phrase.
        """
        sure = matching_posts(*self._arrays, *search.sure)
        if not len(self.long_texts):
            return sure
        possible = matching_posts(*self._arrays, *search.possible)
        if len(possible) == len(sure):
            return sure
        doubted = np.unique(self.text_numbers[np.setdiff1d(possible, sure)])
        held = texts(self.first_posts[doubted].astype(np.int64))
        failing = doubted[[not matches_text(search.query, text) for text in held]]
        return possible[~np.isin(self.text_numbers[possible], failing)]

    @lazy
    def _arrays(self) -> tuple[Ints, Ints, Ints, Ints, Ints, Ints, Ints, Ints]:
        """What `matching_posts` takes. Other types compile it anew, so nearly all blocks get the same."""
        number = np.uint16 if len(self.text_numbers) <= 1 << 16 else np.uint32
        next_posts: Ints = np.empty(len(self.text_numbers), number)
        link_posts(_fixed(self.text_numbers, number), next_posts)
        return (
            _fixed(self.letters, np.uint8),
            _fixed(self.letter_ends, np.uint32),
            _fixed(self.indptr, np.uint32),
            _fixed(self.postings, number),
            _fixed(self.positions, np.uint8),
            _fixed(self.long_texts, number),
            _fixed(self.first_posts, number),
            next_posts,
        )


def _fixed(array: Ints, kind: type[np.unsignedinteger]) -> Ints:
    fixed = array.astype(kind, copy=False)
    fixed.setflags(write=False)
    return fixed
