"""Text to words, for training and for the stream alike.

A word is known by its key, a 64-bit hash of its spelling. Models store keys, so any change to
what this module makes of a text needs a new `offline.text.lexicon.TEXT_RULES`.
"""

import html
import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from offline.base.kernels import Ints, Mask
from offline.text.scanner import Keys, alphabet, classify, scan

MAX_CHARACTERS = 10_000
"""A text's words are those of its beginning."""

_ENTITY = re.compile(r"&(?:amp;)*(#?\w{1,30};)")
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30ff\u3400-\u9fff]+")
_SIGN = re.compile(r"(?<!\w)[#@]\Z")
"""Opens a hashtag or a mention, which stays in one piece."""
_STRETCH = re.compile(r"(.)\1{2,}")


class Words(NamedTuple):
    """The words of some texts, in order. Those of text i are `indptr[i]:indptr[i + 1]`."""

    indptr: Ints
    keys: Keys
    tagged: Mask
    """Written as a hashtag."""
    prefixes: Keys
    """A hash of the text's words up to and including this one."""
    letters: NDArray[np.uint32]
    letter_ends: Ints
    copy_keys: Keys
    """For each text: a hash of all its words, or of its characters if it has none."""
    cut: Mask
    """For each text: whether a length limit seems to have cut it off."""

    def spell(self, positions: Ints) -> list[str]:
        letters = self.letters.tobytes().decode("utf-32-le")
        starts, ends = self.letter_ends[positions].tolist(), self.letter_ends[positions + 1].tolist()
        return [letters[start:end] for start, end in zip(starts, ends, strict=True)]


def split(texts: Iterable[str]) -> Words:
    """Find the words, numbers and emoji; leave out links, mentions and repost marks.

    >>> words = split(["RT @ana: Marlow's GOOOAL, 2 - 1! #Cup 😱 http://t.co/x"])
    >>> words.spell(np.arange(len(words.keys)))
    ['marlow', 'goal', '2-1', 'cup', '😱']
    """
    heads = (text[:MAX_CHARACTERS] for text in texts)
    folded = [text.lower() if text.isascii() and "&" not in text else _fold(text) for text in heads]
    # The line breaks end every word and let the scanner look ahead without checking bounds.
    joined = "\n".join([*folded, "\n\n\n"]).encode("utf-32-le", "replace")
    ends = np.cumsum(np.fromiter(map(len, folded), np.int64, len(folded)) + 1)
    size = len(joined) // 4
    indptr, letter_ends = np.zeros(len(ends) + 1, np.int64), np.empty(size, np.int64)
    keys, prefixes, tagged = np.empty(size, np.uint64), np.empty(size, np.uint64), np.empty(size, np.bool_)
    letters = np.empty(size, np.uint32)
    copy_keys, cut = np.empty(len(ends), np.uint64), np.empty(len(ends), np.bool_)
    chars = np.frombuffer(joined, np.uint32)
    kinds = np.empty(size, np.uint8)
    classify(chars, alphabet(), kinds)
    scan(chars, kinds, ends, Words(indptr, keys, tagged, prefixes, letters, letter_ends, copy_keys, cut))
    count = indptr[-1]
    return Words(
        indptr,
        keys[:count],
        tagged[:count],
        prefixes[:count],
        letters[: letter_ends[count]],
        letter_ends[: count + 1],
        copy_keys,
        cut,
    )


def _fold(text: str) -> str:
    """Resolve entities, normalise, fold case, and put spaces between the words of unspaced scripts."""
    if "&" in text:
        text = _ENTITY.sub(lambda match: html.unescape("&" + match[1]), text)
    text = text.replace("…", "...")  # by far the commonest reason to normalise, and much quicker so
    if text.isascii():
        return text.lower()
    return _UNSPACED.sub(_segment, unicodedata.normalize("NFKC", text).casefold())


def _segment(match: re.Match[str]) -> str:
    from icu4py.breakers import WordBreaker

    # NFKC takes apart a Thai and a Lao vowel that the word breaker's dictionaries spell whole.
    run = _STRETCH.sub(r"\1\1", match[0]).replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")
    if _SIGN.search(match.string[max(match.start() - 2, 0) : match.start()]):
        return run
    return f" {' '.join(WordBreaker(run, 'en'))} "
