"""The compiled loop under `offline.text.words.split`: one pass over the characters of folded texts."""

import unicodedata
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from offline.base.kernels import Ints, kernel, step

if TYPE_CHECKING:
    from offline.text.words import Words

Keys = NDArray[np.uint64]
Chars = NDArray[np.uint32]
Kinds = NDArray[np.uint8]

STRETCHED = np.uint64(1)
"""This bit of a key marks a word like "gooooal", which is spelt with every run of letters squeezed."""

_SPACE, _OTHER, _APOSTROPHE, _DASH, _IGNORED, _EMOJI, _FLAG, _DIGIT, _LETTER = range(9)
_AT, _HASH, _DOT, _COMMA, _COLON, _SLASH, _MINUS, _UNDERSCORE = map(ord, "@#.,:/-_")
_M, _N, _R, _S, _T, _W, _ZERO, _NINE = map(ord, "mnrstw09")
_FNV_START, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_MIX, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)
_CUT_FROM, _CUT_TO = 100, 300
"""An ellipsis that ends a text between these lengths is taken for a cut."""
_TABLE = 0x20001


@cache
def alphabet() -> Kinds:
    """The kind of each character. Those past the table are of the kind of its last, a letter."""
    by_category = {"Nd": _DIGIT, "Cf": _IGNORED, "Me": _IGNORED, "Cc": _SPACE, "Co": _OTHER}
    by_category |= dict.fromkeys(("Zs", "Zl", "Zp"), _SPACE)
    by_category |= dict.fromkeys(("Lu", "Ll", "Lt", "Lm", "Lo", "Mn", "Mc", "Cn"), _LETTER)
    categories = map(unicodedata.category, map(chr, range(_TABLE)))
    kinds = np.array([by_category.get(category, _OTHER) for category in categories], np.uint8)
    for first, last, kind in (
        (0x2600, 0x27BF, _EMOJI),
        (0x2B50, 0x2B55, _EMOJI),
        (0x231A, 0x231B, _EMOJI),
        (0x23E9, 0x23FA, _EMOJI),
        (0x1F000, 0x1FAFF, _EMOJI),
        (0x1F1E6, 0x1F1FF, _FLAG),
        (0x1F3FB, 0x1F3FF, _IGNORED),  # skin tones
        (0xFE00, 0xFE0F, _IGNORED),  # variation selectors
        (0x0300, 0x036F, _IGNORED),  # accents that compose with no letter
        (0x0591, 0x05BD, _IGNORED),  # optional vowel marks of Hebrew
        (0x064B, 0x0652, _IGNORED),  # and of Arabic
        (0x0640, 0x0640, _IGNORED),  # Arabic's stretching stroke
        (0x200B, 0x200B, _SPACE),
    ):
        kinds[first : last + 1] = kind
    kinds[list(map(ord, "'‘’ʼ`"))] = _APOSTROPHE
    kinds[list(map(ord, "-‐‑‒–—−"))] = _DASH
    return kinds


@kernel
def classify(chars: Chars, table: Kinds, kinds: Kinds) -> None:
    for i in range(len(chars)):
        kinds[i] = table[min(chars[i], np.uint32(_TABLE - 1))]


@step
def _mix(value: np.uint64) -> np.uint64:
    value = (value ^ (value >> _HALF)) * _MIX
    return value ^ (value >> _HALF)


@step
def spelling_key(chars: Chars, start: int, end: int) -> np.uint64:
    """FNV-1a over code points, mixed so that all bits are usable."""
    value = _FNV_START
    for i in range(start, end):
        value = (value ^ np.uint64(chars[i])) * _FNV_PRIME
    return _mix(value) & ~STRETCHED


@kernel
def spelling_keys(chars: Chars, starts: Ints, length: int, keys: Keys) -> None:
    for i in range(len(keys)):
        keys[i] = spelling_key(chars, starts[i], starts[i] + length)


@step
def _link_end(chars: Chars, kinds: Kinds, start: int, end: int) -> int:
    """Where the link ends that begins with the word `start:end`, or `start` if none does."""
    i = end
    if chars[i] == _COLON:
        link = chars[i + 1] == _SLASH and (chars[i + 2] == _SLASH or chars[i + 2] == _DOT)
    else:
        dot = end
        while chars[i] == _DOT and chars[i + 1] < 128 and kinds[i + 1] == _LETTER:
            dot = i
            i += 1
            while chars[i] < 128 and kinds[i] >= _DIGIT:
                i += 1
        www = end - start == 3 and chars[start] == chars[start + 1] == chars[start + 2] == _W
        link = i > end and (www or (chars[i] == _SLASH and 3 <= i - dot <= 5))
    if not link:
        return start
    while kinds[i] != _SPACE and kinds[i] != _EMOJI and kinds[i] != _FLAG:
        i += 1
    return i


@step
def _mention_end(chars: Chars, kinds: Kinds, i: int) -> int:
    """Where the name ends that follows an @, with its server: @ana, @ana.bsky.social, @ana@example.org"""
    while (
        kinds[i] >= _DIGIT
        or chars[i] == _UNDERSCORE
        or ((chars[i] == _DOT or chars[i] == _AT) and kinds[i + 1] == _LETTER)
    ):
        i += 1
    return i


@step
def _number_joint(chars: Chars, kinds: Kinds, i: int, end: int, length: int) -> tuple[int, int]:
    """The sign at `i` that carries on a number of this length, as in 7.4 or 2 - 1, and its width or 0."""
    char = int(chars[i])
    if i + 1 == end:
        return char, 0
    if kinds[i + 1] == _DIGIT:
        if kinds[i] == _DASH:
            return _MINUS, 1
        return char, int((char == _DOT) | (char == _COMMA) | (char == _COLON))
    spaced = length <= 2 and i + 3 < end and kinds[i] == _SPACE and kinds[i + 1] == _DASH
    return _MINUS, 3 if spaced and kinds[i + 2] == _SPACE and kinds[i + 3] == _DIGIT else 0


@step
def _read_word(
    chars: Chars, kinds: Kinds, start: int, end: int, tag: bool, word: Chars
) -> tuple[int, int, bool]:
    """Spell out in `word` the word at `start`. Return its end, its length and whether it is stretched."""
    word[0], kind = chars[start], kinds[start]
    i, length, stretched = start + 1, 1, False
    if kind == _FLAG and kinds[i] == _FLAG:
        word[1] = chars[i]
        return i + 1, 2, False
    while kind >= _DIGIT:
        char, following, width = int(chars[i]), kinds[i], 1
        if following >= _DIGIT:
            kind = following
            if char == word[length - 1] and char == chars[i + 1] and kind == _LETTER:
                stretched = True
        elif following == _IGNORED or (
            following == _APOSTROPHE and word[length - 1] == _N and chars[i + 1] == _T
        ):
            i += 1  # "won't" is not "won"
            continue
        elif following == _APOSTROPHE and kind == _LETTER and chars[i + 1] == _S:
            return i + 2 * (kinds[i + 2] < _DIGIT), length, stretched
        elif not (tag and char == _UNDERSCORE):
            char, width = _number_joint(chars, kinds, i, end, length) if kind == _DIGIT else (char, 0)
            if not width:
                break
        word[length] = char
        length += 1
        i += width
    return i, length, stretched


@step
def _squeeze(word: Chars, length: int) -> int:
    """Leave one of each run of a letter, and return the new length."""
    kept = 1
    for j in range(1, length):
        if word[j] != word[kept - 1] or _ZERO <= word[j] <= _NINE:
            word[kept] = word[j]
            kept += 1
    return kept


@step
def _trim_digits(word: Chars, length: int) -> int:
    """A chat's 8888888 is no number: five or more of one digit count as three."""
    run = 1
    while run < length and word[run] == word[0]:
        run += 1
    return 3 if run == length >= 5 else length


@step
def _wordless_key(chars: Chars, kinds: Kinds, start: int, end: int, spare: Chars) -> np.uint64:
    length = 0
    for i in range(start, end):
        spare[length] = chars[i]
        length += kinds[i] != _SPACE
    return spelling_key(spare, 0, length)


@step
def _add_word(words: "Words", count: int, first: bool, length: int, stretched: bool, digit: bool) -> None:
    """Key the word that has been spelt out after `count` others. `first` is whether it opens its text."""
    base = words.letter_ends[count]
    if stretched:
        length = _squeeze(words.letters[base:], length)
    elif digit:
        length = _trim_digits(words.letters[base:], length)
    words.keys[count] = spelling_key(words.letters, base, base + length) | np.uint64(stretched)
    before = _FNV_START if first else words.prefixes[count - 1]
    words.prefixes[count] = _mix(before * _FNV_PRIME ^ words.keys[count])
    words.letter_ends[count + 1] = base + length


@step
def _scan_text(
    chars: Chars, kinds: Kinds, begin: int, end: int, words: "Words", first: int
) -> tuple[int, int, bool]:
    """Add a text's words. Return the new count, where it starts after any "RT @ana:", and if it is cut."""
    count, i, body, word_end, ellipsis, repost_mark = first, begin, begin, -2, -1, False
    while i < end:
        start = i
        if kinds[start] < _EMOJI:
            i += 1
            if chars[start] == _AT and (kinds[i] >= _DIGIT or chars[i] == _UNDERSCORE):
                i = _mention_end(chars, kinds, i)
                if repost_mark:
                    body, repost_mark = i + (chars[i] == _COLON), False
            elif chars[start] == _DOT and chars[i] == _DOT and chars[i + 1] == _DOT and ellipsis < 0:
                ellipsis = start
            continue
        word, spelt = words.letters[words.letter_ends[count] :], kinds[start] >= _DIGIT
        tag = spelt and start > begin and chars[start - 1] == _HASH
        i, length, stretched = _read_word(chars, kinds, start, end, tag, word)
        if (chars[i] == _COLON or chars[i] == _DOT) and spelt and not tag:
            link_end = _link_end(chars, kinds, start, i)
            if link_end > start:
                i = link_end
                if chars[i - 1] == _DOT and chars[i - 2] == _DOT and ellipsis < 0:
                    ellipsis = i - 3
                continue
        if length == 2 and (word[0] == _R or word[0] == _M) and word[1] == _T:
            repost_mark = chars[i] == _AT or (i + 1 < end and chars[i + 1] == _AT)
            if repost_mark:
                continue
        _add_word(words, count, count == first, length, stretched, kinds[start] == _DIGIT)
        words.tagged[count] = tag
        count, word_end, ellipsis = count + 1, i, -1
    cut = count > first + 1 and _CUT_FROM <= ellipsis - begin <= _CUT_TO
    return count - (cut and ellipsis - word_end <= 1), body, cut


@kernel
def scan(chars: Chars, kinds: Kinds, ends: Ints, words: "Words") -> None:
    """Fill `words`. `kinds` runs beside `chars`. Each text ends with a line break; three more follow."""
    first = begin = words.letter_ends[0] = 0
    for text in range(len(ends)):
        count, body, words.cut[text] = _scan_text(chars, kinds, begin, ends[text], words, first)
        if count > first:
            words.copy_keys[text] = words.prefixes[count - 1]
        else:
            spare = words.letters[words.letter_ends[count] :]
            words.copy_keys[text] = _wordless_key(chars, kinds, body, ends[text], spare)
        words.indptr[text + 1] = first = count
        begin = ends[text]
