"""Which languages an event is written in, and which words are stop words in each."""

from functools import cache
from typing import NamedTuple

import numpy as np
import stopwordsiso
from bm25s import stopwords as short
from numpy.typing import NDArray
from scipy.sparse import csr_array

from offline.scanner import Keys
from offline.text import split

MAX_LANGUAGES = 15
EVERYWHERE = 0xFFFF
"""The stop mask of a word that is dropped in every language."""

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


@cache
def _lists() -> dict[str, Keys]:
    lists = {code: set(words) for code, words in _SHORT_LISTS.items()}
    lists["en"] -= _STEMS
    lists |= {code: stopwordsiso.stopwords(code) for code in sorted(stopwordsiso.langs() - lists.keys())}
    keys = {}
    for code, entries in lists.items():
        words = split(entry for entry in entries if not any(map(str.isdigit, entry)))
        keys[code] = np.unique(words.keys[words.indptr[:-1][np.diff(words.indptr) == 1]])
    return keys


def find_languages(posts: csr_array, keys: Keys, telling: NDArray[np.bool_]) -> Languages:
    """Learn the languages from a 0/1 matrix of posts × words, whose columns have these keys.

    A post that holds more `telling` stop words of one language than of any other is a sample of it.
    A word's home is the language in whose samples it is at least four times as frequent as in the rest.
    """
    lists = _lists()
    listed = np.stack([np.isin(keys, stop_keys) & telling for stop_keys in lists.values()], axis=1)
    hits = (posts @ csr_array(listed, dtype=np.int16)).toarray()
    # Ties go to the language with most hits overall, so that a close relative does not take its posts.
    order = np.argsort(-hits.sum(axis=0), kind="stable")
    hits = hits[:, order]
    guess, most = hits.argmax(axis=1), hits.max(axis=1)
    clear = (most >= 3) & (most >= hits[:, 0] + 2)
    sizes = np.bincount(guess[clear], minlength=len(lists))
    sizes[0] = len(guess)
    used = np.flatnonzero(sizes >= min(max(2, len(guess) // 1000), len(guess)))
    used = used[np.argsort(-sizes[used], kind="stable")][:MAX_LANGUAGES]

    hits = hits[:, used]
    samples = hits.max(axis=1) >= 2
    chosen = np.eye(len(used), dtype=np.float32)[hits.argmax(axis=1)] * samples[:, None]
    seen = posts.T @ chosen
    rate = seen / np.maximum(chosen.sum(axis=0), 1)
    homes = (seen / (chosen.sum(axis=0) + 20)).argmax(axis=1)
    own = np.arange(len(keys)), homes
    elsewhere = (seen.sum(axis=1) - seen[own]) / np.maximum(samples.sum() - chosen.sum(axis=0)[homes], 1)
    homes[(seen[own] < 2) | (rate[own] < 4 * elsewhere)] = -1
    codes = [list(lists)[language] for language in order[used]]
    return Languages(codes, homes.astype(np.int8), [lists[code] for code in codes])
