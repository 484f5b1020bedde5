"""A post's language: from its script if that tells, else from the words that the model knows."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from offline.base.kernels import Ints, kernel
from offline.text.words import Words

_NAMES = """
af ar bg bn br ca cs da de el en eo es et eu fa fi fr ga gl gu ha he hi hr hu hy id it ja ko ku la lt lv
mr ms nl no pl pt ro ru sk sl so st sv sw th tl tr uk ur vi yo zh zu am ka km kn lo ml my or pa si ta te
"""
LANGUAGES = ("", *_NAMES.split())
"""The ISO 639-1 name of each code. Code 0 is for an unknown language. Codes are stored: only append."""

_CODES = {name: code for code, name in enumerate(LANGUAGES)}
_SCRIPTS = {
    "ar fa ur ku": [(0x0600, 0x06FF)],
    "ru uk bg": [(0x0400, 0x052F)],
    "hi mr": [(0x0900, 0x097F)],
    "zh": [(0x3400, 0x9FFF)],
    "ja": [(0x3041, 0x30FF)],
    "ko": [(0xAC00, 0xD7A3), (0x1100, 0x11FF)],
    "el": [(0x0370, 0x03FF)],
    "hy": [(0x0530, 0x058F)],
    "he": [(0x0590, 0x05FF)],
    "bn": [(0x0980, 0x09FF)],
    "pa": [(0x0A00, 0x0A7F)],
    "gu": [(0x0A80, 0x0AFF)],
    "or": [(0x0B00, 0x0B7F)],
    "ta": [(0x0B80, 0x0BFF)],
    "te": [(0x0C00, 0x0C7F)],
    "kn": [(0x0C80, 0x0CFF)],
    "ml": [(0x0D00, 0x0D7F)],
    "si": [(0x0D80, 0x0DFF)],
    "th": [(0x0E00, 0x0E7F)],
    "lo": [(0x0E80, 0x0EFF)],
    "my": [(0x1000, 0x109F)],
    "ka": [(0x10A0, 0x10FF)],
    "am": [(0x1200, 0x137F)],
    "km": [(0x1780, 0x17FF)],
}
"""The ranges of each script, by the languages that are written in it. All other languages are in Latin."""
_NO_SCRIPT, _LATIN, _FIRST = 0, 1, 2
_HAN, _KANA = (_FIRST + list(_SCRIPTS).index(name) for name in ("zh", "ja"))


def post_languages(words: Words, spoken: Ints, names: list[str]) -> NDArray[np.uint8]:
    """Return a code for each text. `spoken` is the place in `names` of the language of its words, or -1."""
    by_letter, by_language, only_language = _tables()
    scripts = np.empty(len(spoken), np.uint8)
    _main_scripts(words, by_letter, np.zeros(len(only_language), np.int64), scripts)
    codes = np.array([*(_CODES.get(name, 0) for name in names), 0], np.uint8)[spoken]
    scripts[(scripts == _HAN) & (codes == _CODES["ja"])] = _KANA
    return np.where(by_language[codes] == scripts, codes, only_language[scripts])


@cache
def _tables() -> tuple[NDArray[np.uint8], ...]:
    """Each letter's script, each language's script, and the language of each script that has only one."""
    by_letter = np.full(2**16, _NO_SCRIPT, np.uint8)
    by_letter[ord("a") : ord("z") + 1] = by_letter[0xDF:0x250] = by_letter[0x1E00:0x1F00] = _LATIN
    by_language = np.full(len(LANGUAGES), _LATIN, np.uint8)
    only_language = np.zeros(_FIRST + len(_SCRIPTS), np.uint8)
    for script, (names, ranges) in enumerate(_SCRIPTS.items(), _FIRST):
        for first, last in ranges:
            by_letter[first : last + 1] = script
        by_language[[_CODES[name] for name in names.split()]] = script
        only_language[script] = _CODES.get(names, 0)
    return by_letter, by_language, only_language


@kernel
def _main_scripts(words: Words, by_letter: Ints, tally: Ints, scripts: Ints) -> None:
    """The script of most words. Latin ones count half, as names and tags in any language are often Latin.

    Hashtags do not count, nor do the lone foreign letters of emoticons. Ideographs beside kana are Japanese.
    """
    for text in range(len(scripts)):
        tally[:] = lone_kana = 0
        for word in range(words.indptr[text], words.indptr[text + 1]):
            if words.tagged[word]:
                continue
            start = words.letter_ends[word]
            script = by_letter[min(words.letters[start], len(by_letter) - 1)]
            if words.letter_ends[word + 1] > start + 1 or script == _HAN:
                tally[script] += 1 if script == _LATIN else 2
            else:
                lone_kana += script == _KANA
        if tally[_KANA] or lone_kana:
            tally[_KANA], tally[_HAN] = tally[_KANA] + tally[_HAN], 0
        tally[_NO_SCRIPT] = best = 0
        for script in range(len(tally)):
            if tally[script] > tally[best]:
                best = script
        scripts[text] = best
