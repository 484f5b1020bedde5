"""A name for a topic that a person can read, such as "Marlow Bridge, closed, heavy traffic"."""

from collections.abc import Callable
from itertools import chain

from offline.model.model import Model

PHRASES, WORDS = 3, 5
"""A name ends with the phrase that reaches either."""
_FIRST_UNSPACED, _LAST_UNSPACED = "\u3005", "\u9fff"


def topic_name(model: Model, topic: int, is_used: Callable[[int], bool]) -> str:
    """Join a topic's phrases, or its top terms where it has too few. Only terms that `is_used` may show."""
    phrases = (
        [term for term in row if term >= 0]
        for row in model.phrases[model.phrases[:, 0] == topic, 1:].tolist()
    )
    parts, shown = list[str](), set[int]()
    for phrase in chain(phrases, ([int(term)] for term in model.ranked_terms(topic))):
        if shown.isdisjoint(phrase) and all(model.terms[term] and is_used(term) for term in phrase):
            parts.append(_spell(model, phrase))
            shown.update(phrase)
            if len(parts) == PHRASES or len(shown) >= WORDS:
                break
    return ", ".join(parts)


def _spell(model: Model, phrase: list[int]) -> str:
    words = [model.terms[term].capitalize() if model.names[term] else model.terms[term] for term in phrase]
    unspaced = all(_FIRST_UNSPACED <= word[0] <= _LAST_UNSPACED for word in words)
    return ("" if unspaced else " ").join(words)
