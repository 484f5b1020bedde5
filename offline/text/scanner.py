"""The compiled loop under `offline.text.words.split`: one pass over the characters of folded texts."""

import unicodedata
from functools import cache

import numpy as np
from numpy.typing import NDArray

from offline.base.kernels import Ints, Mask, kernel

Keys = NDArray[np.uint64]
Chars = NDArray[np.uint32]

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
def alphabet() -> NDArray[np.uint8]:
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
def _mix(value: np.uint64) -> np.uint64:
    value = (value ^ (value >> _HALF)) * _MIX
    return value ^ (value >> _HALF)


@kernel
def spelling_key(chars: Chars, start: int, end: int) -> np.uint64:
    """FNV-1a over code points, mixed so that all bits are usable."""
    value = _FNV_START
    for i in range(start, end):
        value = (value ^ np.uint64(chars[i])) * _FNV_PRIME
    return _mix(value) & ~STRETCHED


@kernel
def _link_end(chars: Chars, kinds: NDArray[np.uint8], start: int, end: int) -> int:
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


@kernel
def scan(
    chars: Chars,
    ends: Ints,
    kinds: NDArray[np.uint8],
    indptr: Ints,
    keys: Keys,
    tagged: Mask,
    prefixes: Keys,
    letters: Chars,
    letter_ends: Ints,
    copy_keys: Keys,
    cut: Mask,
) -> None:
    """Fill `Words`. `kinds` runs beside `chars`. Each text ends with a line break; three more follow."""
    count = i = letter_ends[0] = 0
    for text in range(len(ends)):
        begin = body = i
        first, word_end, ellipsis = count, -2, -1
        repost_mark = False
        while i < ends[text]:
            start, kind = i, kinds[i]
            i += 1
            if kind < _EMOJI:
                if chars[start] == _AT and (kinds[i] >= _DIGIT or chars[i] == _UNDERSCORE):
                    # A mention, with its server if it has one: @ana, @ana.bsky.social, @ana@example.org
                    while (
                        kinds[i] >= _DIGIT
                        or chars[i] == _UNDERSCORE
                        or ((chars[i] == _DOT or chars[i] == _AT) and kinds[i + 1] == _LETTER)
                    ):
                        i += 1
                    if repost_mark:
                        body, repost_mark = i + (chars[i] == _COLON), False
                elif chars[start] == _DOT and chars[i] == _DOT and chars[i + 1] == _DOT and ellipsis < 0:
                    ellipsis = start
                continue

            base = letter_ends[count]
            letters[base] = chars[start]
            out = base + 1
            stretched = False
            if kind == _FLAG and kinds[i] == _FLAG:
                letters[out] = chars[i]
                out += 1
                i += 1
            tag = kind >= _DIGIT and start > begin and chars[start - 1] == _HASH
            while kind >= _DIGIT:
                char, following = chars[i], kinds[i]
                if following >= _DIGIT:
                    kind = following
                    if char == letters[out - 1] and char == chars[i + 1] and kind == _LETTER:
                        stretched = True
                elif following == _IGNORED:
                    i += 1
                    continue
                elif following == _APOSTROPHE and letters[out - 1] == _N and chars[i + 1] == _T:
                    i += 1  # "won't" is not "won"
                    continue
                elif following == _APOSTROPHE and kind == _LETTER and chars[i + 1] == _S:
                    if kinds[i + 2] < _DIGIT:
                        i += 2
                    break
                elif tag and char == _UNDERSCORE:
                    pass
                elif kind != _DIGIT or i + 1 == ends[text]:
                    break
                elif kinds[i + 1] == _DIGIT and following == _DASH:
                    char = _MINUS
                elif kinds[i + 1] == _DIGIT and (char == _DOT) | (char == _COMMA) | (char == _COLON):
                    pass
                elif (
                    out - base <= 2
                    and following == _SPACE
                    and kinds[i + 1] == _DASH
                    and i + 3 < ends[text]
                    and kinds[i + 2] == _SPACE
                    and kinds[i + 3] == _DIGIT
                ):
                    char = _MINUS  # 2 - 1
                    i += 2
                else:
                    break
                letters[out] = char
                out += 1
                i += 1

            if chars[i] == _COLON or chars[i] == _DOT:
                after = _link_end(chars, kinds, start, i) if kind >= _DIGIT and not tag else start
                if after > start:
                    i = after
                    if chars[i - 1] == _DOT and chars[i - 2] == _DOT and ellipsis < 0:
                        ellipsis = i - 3
                    continue
            if out - base == 2 and (letters[base] == _R or letters[base] == _M) and letters[base + 1] == _T:
                repost_mark = chars[i] == _AT or (i + 1 < ends[text] and chars[i + 1] == _AT)
                if repost_mark:
                    continue
            if stretched:
                end, out = out, base + 1
                for j in range(base + 1, end):
                    if letters[j] != letters[out - 1] or _ZERO <= letters[j] <= _NINE:
                        letters[out] = letters[j]
                        out += 1
            elif kind == _DIGIT and out - base >= 5:
                run = 1
                while base + run < out and letters[base + run] == letters[base]:
                    run += 1
                if base + run == out:
                    out = base + 3  # a chat's 8888888 is no number
            keys[count] = spelling_key(letters, base, out) | np.uint64(stretched)
            before = prefixes[count - 1] if count > first else _FNV_START
            prefixes[count] = _mix(before * _FNV_PRIME ^ keys[count])
            tagged[count] = tag
            count += 1
            letter_ends[count] = out
            word_end, ellipsis = i, -1

        cut[text] = count > first + 1 and _CUT_FROM <= ellipsis - begin <= _CUT_TO
        if cut[text] and ellipsis - word_end <= 1:
            count -= 1
        indptr[text + 1] = count
        if count > first:
            copy_keys[text] = prefixes[count - 1]
        else:
            base = out = letter_ends[count]
            for j in range(body, i):
                letters[out] = chars[j]
                out += kinds[j] != _SPACE
            copy_keys[text] = spelling_key(letters, base, out)
