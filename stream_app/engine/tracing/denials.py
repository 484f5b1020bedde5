"""The words with which people deny or correct, and how clearly a text does so about a claim."""

import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple, Self

from stream_app.engine.search.folding import words_of
from stream_app.engine.search.query import Phrase

DISPUTING = {
    "en": "false*, fake*, hoax*, untrue, debunk*, deny, denies, denied, denying, refut*, retract*, "
    "correction, corrects, incorrect*, inaccurate, erroneous*, mistaken*, misidentif*, misreport*, wrongly, "
    "unfounded, baseless, bogus, photoshop*, rumor*, rumour*, contrary, disput*, conflicting, clarif*, "
    "not true, no evidence, no proof, despite reports, ruled out, rules out",
    "es": "falso*, falsa*, bulo*, mentira*, desmient*, desmint*, desmenti*, niega*, negaron, rectific*, "
    "descart*, no es cierto, no es verdad",
    "pt": "boato*, desment*, nega, negam, negou, nao e verdade",
    "fr": "faux, fausse*, intox, dement*, rumeur*, rectificatif, contrairement",
    "de": "falsch*, gerucht*, widerleg*, korrektur, bestreit*, stimmt nicht",
    "it": "bufala, smenti*, rettific*",
    "nl": "onjuist*, nep, nepnieuws, ontken*, klopt niet",
    "ja": "デマ, 誤報, 否定, 訂正, 誤り, 事実無根",
    "zh": "谣言, 謠言, 辟谣, 闢謠, 否认, 否認, 不实, 不實, 更正, 假消息",
}
"""These dispute whatever the post is about."""
NEGATING = {
    "en": "no, not, never, nobody, none, nothing, isn't, wasn't, aren't, weren't, didn't, doesn't, hasn't, "
    "haven't, ain't, isnt, wasnt, arent, werent, didnt, doesnt",
    "es": "nunca, ningun*",
    "pt": "nao, nenhum*",
    "fr": "pas, aucun*",
    "de": "nicht, kein*",
    "it": "non, nessun*",
    "nl": "niet, geen",
    "ja": "ではない, ありません",
    "zh": "没有, 沒有, 并非, 並非, 不是",
}
"""These deny only the words beside them."""
NARROWING = {"en": "only, still, actually, instead, wrong"}
"""These may do so, as in "only one boat" and "still afloat"."""

STEM_LETTERS = 5
BEFORE, AFTER = 2, 4
"""A negation reaches so many words on each side, within its clause."""
WORD_LETTERS = 4
"""It plainly denies the words of this length that follow it in its clause."""
ELSEWHERE, BESIDE = 0.3, 0.6
"""The strength of a negation that reaches none of the claim's words, and of one that reaches the least."""

_ADDRESSES = re.compile(r"https?://\S*|@\w+")
_CLAUSES = re.compile(r"[.,;:!?()|\n]| [-–—] ")
_ACCENTED = {"a": "[aãá]", "e": "[eé]", "u": "[uúü]"}


def _phrases(*tables: dict[str, str]) -> list[Phrase]:
    entries = (entry for table in tables for listed in table.values() for entry in listed.split(", "))
    return [Phrase(tuple(words_of(entry.rstrip("*"))), entry.endswith("*")) for entry in entries]


@cache
def cue_pattern() -> str:
    """Return a pattern for polars that finds any of the words in a text as it was typed."""

    def pattern(phrase: Phrase) -> str:
        typed = "[ '’]".join(
            "".join(_ACCENTED.get(letter, letter) for letter in word) for word in phrase.words
        )
        return typed + r"(?-u:\b)" * phrase.needle.endswith(" ")

    phrases = _phrases(DISPUTING, NEGATING, NARROWING)
    spaced, unspaced = (
        "|".join(pattern(phrase) for phrase in phrases if phrase.needle.startswith(" ") == opens)
        for opens in (True, False)
    )
    return rf"(?i)(?-u:\b)(?:{spaced})|{unspaced}"  # twice as fast as with a boundary before each word


@cache
def _finders() -> list[re.Pattern[str]]:
    """Return patterns for a line of folded words: for disputing words, the other two kinds, and negations."""
    kinds = (_phrases(DISPUTING), _phrases(NEGATING, NARROWING), _phrases(NEGATING))
    return [re.compile("|".join(re.escape(phrase.needle) for phrase in phrases)) for phrases in kinds]


def denied_stems(text: str) -> list[set[str]]:
    """Return for each negation the stems that it plainly denies.

    >>> denied_stems("The crew did not send a call. No word yet") == [{"send", "call"}, {"word"}]
    True
    """
    rests = (line[found.end() :].split() for line in _clauses(text) for found in _finders()[2].finditer(line))
    return [{stem(word) for word in rest if len(word) >= WORD_LETTERS} for rest in rests]


class Stance(NamedTuple):
    stems: set[str]
    disputes: bool
    negated: set[str]
    """The stems within reach of a negation."""

    @classmethod
    def of(cls, text: str) -> Self:
        disputing, negating, _ = _finders()
        stems, reached, lines = set[str](), set[str](), _clauses(text)
        for line in lines:
            own = [stem(word) for word in line.split()]
            stems.update(own)
            for at in (line.count(" ", 0, found.end() - 1) - 1 for found in negating.finditer(line)):
                reached.update(own[max(at - BEFORE, 0) : at + AFTER + 1])
        return cls(stems, any(map(disputing.search, lines)), reached)


def _clauses(text: str) -> list[str]:
    """Return each clause's folded words, with a space on each side of each."""
    return [f" {' '.join(words_of(clause))} " for clause in _CLAUSES.split(_ADDRESSES.sub(" ", text))]


def stem(word: str) -> str:
    return word[:STEM_LETTERS]


def strength(stance: Stance, claim: Stance, weights: Mapping[str, float]) -> float:
    """Tell, from 0 to 1, how clearly a text goes against a claim whose stems have these weights.

    >>> claim, weights = Stance.of("The boat sank"), {"boat": 1, "sank": 3}
    >>> texts = ["Sank? A hoax", "The boat never sank", "Boat sank, and I have not had tea", "Boat sank"]
    >>> [strength(Stance.of(text), claim, weights) for text in texts]
    [1.0, 1.0, 0.3, 0.0]
    """
    if stance.disputes and not claim.disputes:
        return 1.0
    newly = stance.negated - claim.negated
    shared = sum(weight for own, weight in weights.items() if own in stance.stems)
    if denied := sum(weight for own, weight in weights.items() if own in newly):
        return BESIDE + (1 - BESIDE) * denied / shared
    return ELSEWHERE if newly else 0.0
