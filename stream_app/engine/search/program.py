"""A query as arrays that a kernel can follow: its steps in postfix order, and the words that they name."""

from typing import NamedTuple, Self

import numpy as np

from offline.base.kernels import Ints
from stream_app.engine.search.folding import UNSPACED
from stream_app.engine.search.query import And, Not, Phrase, Query

ANY_ENDING = b"\xff"
"""It ends a prefix. No word has this byte, so it sorts after every word that begins so."""
PHRASE, PHRASE_OR_FAR, NOT, AND, OR = range(5)
"""The first two push a set of texts on a stack, and the others replace the top one or two.

PHRASE_OR_FAR also takes the texts that have all the words and are too long for the index to know their order.
"""


class Program(NamedTuple):
    """A step is a row: what to do, its phrase's first word, and the word after its last.

    Word i is `letters[letter_ends[i]:letter_ends[i + 1]]`.
    """

    steps: Ints
    letters: Ints
    letter_ends: Ints

    @classmethod
    def of(cls, query: Query, *, generous: bool = False) -> Self:
        """Select the texts that surely match; if `generous`, all that may."""
        steps: list[int] = []
        letters, letter_ends = bytearray(), [0]

        def add(part: Query, generous: bool) -> None:
            if isinstance(part, Phrase):
                first = len(letter_ends) - 1
                for word in _index_words(part):
                    letters.extend(word)
                    letter_ends.append(len(letters))
                steps.extend((PHRASE_OR_FAR if generous else PHRASE, first, len(letter_ends) - 1))
            elif isinstance(part, Not):
                add(part.part, not generous)
                steps.extend((NOT, 0, 0))
            else:
                add(part.parts[0], generous)
                for other in part.parts[1:]:
                    add(other, generous)
                    steps.extend((AND if isinstance(part, And) else OR, 0, 0))

        add(query, generous)
        return cls(
            np.array(steps, np.int64).reshape(-1, 3),
            np.frombuffer(letters, np.uint8),
            np.array(letter_ends, np.int64),
        )


def _index_words(phrase: Phrase) -> list[bytes]:
    """The index's words that must stand in a row."""
    words, follows_unspaced = list[bytes](), False
    for word in phrase.words:
        unspaced = bool(UNSPACED.match(word))
        words += [own.encode() for own in [""] * follows_unspaced + [*word]] if unspaced else [word.encode()]
        follows_unspaced = unspaced
    if phrase.prefix and not follows_unspaced:
        words[-1] += ANY_ENDING
    return words
