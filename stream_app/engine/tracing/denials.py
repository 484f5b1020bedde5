"""The words with which people deny or correct, and how clearly a text does so about a claim."""

import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple, Self, cast

from stream_app.engine.search.folding import words_of
from stream_app.engine.search.query import Or, Phrase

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
    "haven't, ain't, isnt, wasnt, arent, werent, didnt, doesnt, only, still, actually, instead, wrong",
    "es": "nunca, ningun*",
    "pt": "nao, nenhum*",
    "fr": "pas, aucun*",
    "de": "nicht, kein*",
    "it": "non, nessun*",
    "nl": "niet, geen",
    "ja": "ではない, ありません",
    "zh": "没有, 沒有, 并非, 並非, 不是",
}
"""These deny or narrow only the words beside them."""

STEM_LETTERS = 5
BEFORE, AFTER = 2, 4
"""A negation reaches so many words on each side."""
ELSEWHERE, BESIDE = 0.3, 0.6
"""The strength of a negation that reaches none of the claim's words, and of one that reaches the least."""

_ADDRESSES = re.compile(r"https?://\S*|@\w+")


def _query(*tables: dict[str, str]) -> Or:
    entries = dict.fromkeys(
        entry for table in tables for listed in table.values() for entry in listed.split(", ")
    )
    return Or(tuple(Phrase(tuple(words_of(entry.rstrip("*"))), entry.endswith("*")) for entry in entries))


@cache
def any_cue() -> Or:
    return _query(DISPUTING, NEGATING)


@cache
def _finders() -> tuple[re.Pattern[str], ...]:
    """Return patterns for the disputing and the negating words, in a line of folded words."""
    phrases = (cast(tuple[Phrase, ...], _query(table).parts) for table in (DISPUTING, NEGATING))
    return tuple(re.compile("|".join(re.escape(phrase.needle) for phrase in own)) for own in phrases)


class Stance(NamedTuple):
    stems: set[str]
    disputes: bool
    negated: set[str]
    """The stems within reach of a negation."""

    @classmethod
    def of(cls, text: str) -> Self:
        words = words_of(_ADDRESSES.sub(" ", text))
        line, stems = f" {' '.join(words)} ", [stem(word) for word in words]
        disputing, negating = _finders()
        places = (line.count(" ", 0, found.end() - 1) - 1 for found in negating.finditer(line))
        reached = {own for at in places for own in stems[max(at - BEFORE, 0) : at + AFTER + 1]}
        return cls(set(stems), bool(disputing.search(line)), reached)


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
