"""Which languages an event is written in, and which words are stop words in each."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
import stopwordsiso
from bm25s import stopwords as short
from numpy.typing import NDArray
from scipy.sparse import csr_array

from offline.base.kernels import Floats
from offline.text.lexicon import EVERYWHERE, Lexicon
from offline.text.scanner import Keys
from offline.text.words import split

MAX_LANGUAGES = 15
REPOST_MARKS = ("rt", "via")

_SHORT_LISTS = {
    "en": (*short.STOPWORDS_EN_PLUS, "cant", "im", "ive", "thats", "youre", "ur", "would", "could", "also"),
    "es": short.STOPWORDS_SPANISH,
    "pt": short.STOPWORDS_PORTUGUESE,
    "fr": short.STOPWORDS_FRENCH,
    "de": short.STOPWORDS_GERMAN,
    "it": short.STOPWORDS_ITALIAN,
    "nl": short.STOPWORDS_DUTCH,
    "ru": short.STOPWORDS_RUSSIAN,
    "sv": short.STOPWORDS_SWEDISH,
    "no": short.STOPWORDS_NORWEGIAN,
    "da": short.STOPWORDS_DANISH,
    "tr": short.STOPWORDS_TURKISH,
}
"""Function words only. The broad lists, used for the other languages, also hold "fire", "help" and "home"."""

_STEMS = {"won", "don", "haven", "ain", "ma", "shan"}
"""The English list has these as halves of contractions, which stay whole here."""


class Languages(NamedTuple):
    codes: list[str]
    """The most used first."""
    homes: NDArray[np.int8]
    stop_keys: list[Keys]


def _keys(entries: Iterable[str]) -> Keys:
    """Entries of several words, and numbers, are passed over."""
    words = split(entry for entry in entries if not any(map(str.isdigit, entry)))
    return np.unique(words.keys[words.indptr[:-1][np.diff(words.indptr) == 1]])


@cache
def _lists() -> dict[str, Keys]:
    lists = {code: set(words) for code, words in _SHORT_LISTS.items()}
    lists["en"] -= _STEMS
    lists |= {code: stopwordsiso.stopwords(code) for code in sorted(stopwordsiso.langs() - lists.keys())}
    return {code: _keys(entries) for code, entries in lists.items()}


def _stop_keys(code: str) -> Keys:
    """The Chinese list is in simplified characters, so the traditional ones are added."""
    if code != "zh":
        return _lists()[code]
    from opencc import OpenCC

    return np.union1d(_lists()[code], _keys(map(OpenCC("s2tw").convert, stopwordsiso.stopwords(code))))


def usual_stop_words() -> tuple[list[str], Lexicon]:
    """Return much used languages, and a lexicon of their stop words. A word on one list is at home there."""
    codes = [*_SHORT_LISTS, "ja", "zh", "ar"]
    lists = [*map(_stop_keys, codes), marks := _keys(REPOST_MARKS)]
    keys = np.unique(np.concatenate(lists))
    listed = np.stack([np.isin(keys, stop_keys) for stop_keys in lists[:-1]], axis=1)
    homes = np.where(listed.sum(axis=1) == 1, listed.argmax(axis=1), -1).astype(np.int8)
    stops = (listed @ 2 ** np.arange(len(codes))).astype(np.uint16)
    stops[keys.searchsorted(marks)] = EVERYWHERE
    return codes, Lexicon(keys, np.full(len(keys), -1, np.int32), homes, stops)


def find_languages(posts: csr_array, keys: Keys) -> Languages:
    """Learn the languages from a 0/1 matrix of posts × words, whose columns have these keys.

    A post is a sample of the language whose stop words it has most of, if it has two. A word's home is
    the language in whose samples it is at least four times as frequent as in the other samples.
    """
    lists = _lists()
    listed = np.stack([np.isin(keys, stop_keys) for stop_keys in lists.values()], axis=1)
    hits = (posts @ csr_array(listed, dtype=np.int16)).toarray()
    used = _present(hits)
    hits = hits[:, used]

    samples = np.eye(len(used))[hits.argmax(axis=1)] * (hits.max(axis=1, keepdims=True) >= 2)
    sizes, seen = samples.sum(axis=0), posts.T @ samples
    homes = (seen / (sizes + 20)).argmax(axis=1)  # a few posts of a rare language prove little
    at_home = seen[np.arange(len(keys)), homes]
    elsewhere = (seen.sum(axis=1) - at_home) / np.maximum(sizes.sum() - sizes[homes], 1)
    homes[(at_home < 2) | (at_home < 4 * elsewhere * sizes[homes])] = -1
    codes = [list(lists)[language] for language in used]
    return Languages(codes, homes.astype(np.int8), [*map(_stop_keys, codes)])


def _present(hits: Floats) -> list[int]:
    """Given posts × languages, take the language with most hits, then each that explains posts anew.

    Nearly any short word is on some list. So a post's single hit only counts for English, which also wins
    without evidence; and a further language must beat those taken by two hits, in 3 posts and 0.1% of them.
    """
    totals = (hits * (hits >= 2)).sum(axis=0)
    totals[0] = hits[:, 0].sum() + 1
    used = [int(totals.argmax())]
    while len(used) < MAX_LANGUAGES:
        gain = hits - hits[:, used].max(axis=1, keepdims=True)
        gain[(gain < 2) | (hits < 3)] = 0
        enough = np.count_nonzero(gain, axis=0) >= max(3, len(hits) // 1000)
        if not enough.any():
            break
        used.append(int((gain.sum(axis=0) * enough).argmax()))
    return used
