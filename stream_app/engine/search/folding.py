"""What search takes for a word. Stored indexes depend on these rules.

A word is a run of letters, digits and underscores, without case or accents, or one emoji or currency sign.
Scripts that are written without spaces, such as Chinese, Japanese and Thai, are searched by substring.
"""

import html
import re
import unicodedata
from collections.abc import Iterator

EDGE = "\t"
"""Stands on each side of a folded character of an unspaced script, so that two of them mean "no gap"."""
NO_GAP = 2 * EDGE

UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3041-\u30ff\u31f0-\u31ff\u3400-\u9fff"
    "\uf900-\ufaff\U00020000-\U0003ffff]"
)
_IGNORED = re.compile(
    "[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff"  # accents
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u065f\u0670\u0640"  # optional marks of Hebrew and Arabic
    "\u00ad\u200c-\u200f\u202a-\u202e\u2060-\u2069\ufeff\ufe00-\ufe0f\U000e0000-\U000e01ef"  # unseen
    "\U0001f3fb-\U0001f3ff]"  # skin tones
)
_PLAIN = str.maketrans("øłđħıʼ", "oldhi ")
"""Letters whose accent Unicode does not take apart, and the apostrophe that it files under letters."""
_CLUSTER = re.compile(r"&(?:amp;)*(#?\w{1,30};)|.[\u3099\u309a\uff9e\uff9f]|[\u1100-\u11ff]+")
"""Several characters that stand for one: an HTML entity, or a kana or Hangul syllable in pieces."""
_PIECE = re.compile("[\u3099\u309a\uff9e\uff9f\u1100-\u11ff]")
_ENTITY = re.compile(r"&(?:amp;)*(#?\w{1,30};)")


class _Folds(dict[int, str]):
    """What each code point becomes, worked out when it is first met."""

    def __missing__(self, code: int) -> str:
        self[code] = folded = _fold_character(chr(code))
        return folded


FOLDS = _Folds()


def _fold_character(character: str) -> str:
    category = unicodedata.category(character)
    if _IGNORED.match(character):
        return ""
    if category in ("So", "Sc") or "\U0001f000" <= character <= "\U0001faff":
        return f" {character} "
    if category[0] not in "LMN" and character != "_":
        return " "
    apart = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    letters = unicodedata.normalize("NFC", _IGNORED.sub("", apart)).translate(_PLAIN)
    spaced = "".join(c if c == "_" or unicodedata.category(c)[0] in "LMN" else " " for c in letters)
    return UNSPACED.sub(rf"{EDGE}\g<0>{EDGE}", spaced)


def _resolve(cluster: re.Match[str]) -> str:
    return html.unescape("&" + cluster[1]) if cluster[1] else unicodedata.normalize("NFKC", cluster[0])


def compose(text: str) -> str:
    """Put one character for each cluster, after which a text can be folded a character at a time."""
    if not text.isascii() and _PIECE.search(text):
        return _CLUSTER.sub(_resolve, text)
    return _ENTITY.sub(_resolve, text) if "&" in text else text


def words_of(text: str) -> list[str]:
    """Return the folded words. A run of an unspaced script is one word.

    >>> words_of("@Zoë_B: Café &amp; #東京タワー2020!")
    ['zoe_b', 'cafe', '東京タワー', '2020']
    """
    return compose(text).translate(FOLDS).replace(NO_GAP, "").split()


def traced(text: str) -> tuple[str, list[tuple[int, int]]]:
    """Return the words with a space around each, and where in the text each of those characters came from."""
    letters, places, gap = [" "], [(0, 0)], ""
    for start, end, characters in _clusters(text):
        folded = characters.translate(FOLDS)
        if not folded and not gap:  # an accent belongs to the letter before it
            places[-1] = (places[-1][0], end)
        for letter in folded:
            if letter.isspace():
                gap += letter
                continue
            if gap.replace(NO_GAP, "") and len(letters) > 1:
                letters.append(" ")
                places.append((start, start))
            letters.append(letter)
            places.append((start, end))
            gap = ""
    return "".join(letters) + " ", places


def _clusters(text: str) -> Iterator[tuple[int, int, str]]:
    done = 0
    for cluster in _CLUSTER.finditer(text):
        yield from ((i, i + 1, text[i]) for i in range(done, cluster.start()))
        yield *cluster.span(), _resolve(cluster)
        done = cluster.end()
    yield from ((i, i + 1, text[i]) for i in range(done, len(text)))
