"""An alert as it is kept: times, counts and hashes. It is worded from the posts that still stand."""

from collections.abc import Iterator
from zoneinfo import ZoneInfo

import msgspec
import numpy as np
from xxhash import xxh32_intdigest

from offline.base.times import show_time
from offline.model.assignment import analyse
from offline.text.languages import LANGUAGES
from offline.text.words import split
from offline.training.blank import blank_model
from stream_app.engine.bodies import Body
from stream_app.engine.keys import language_key, language_of
from stream_app.engine.selection import Selection
from stream_app.protocol import Alert, RankedPost


class Teller(msgspec.Struct, frozen=True, array_like=True):
    time_us: int
    id_key: int
    version: int
    copies: int


class Raised(msgspec.Struct, frozen=True, array_like=True):
    at_us: int
    start_us: int
    words: list[int]
    """The `word_key` of each term, the strongest first."""
    posts: int
    strength: float
    tellers: list[Teller]
    """A few posts that tell it, the best first. Between them they have all its words."""


def word_key(word: str) -> int:
    return xxh32_intdigest(word.encode())


def tell(raised: Raised, posts: Selection, zone: ZoneInfo) -> Alert | None:
    """Word an alert with the best of its tellers among these posts. If none is left, it is withdrawn."""
    standing = list(_standing(raised, posts))
    if not standing:
        return None
    spelt = {key: word for *_, words in standing for key, word in words.items()}
    teller, body, _ = standing[0]
    return Alert(
        at=show_time(raised.at_us, zone),
        start=show_time(raised.start_us, zone),
        terms=[spelt[key] for key in raised.words if key in spelt],
        posts=raised.posts,
        post=RankedPost(
            id=body.id,
            time=show_time(teller.time_us, zone),
            text=body.text,
            author=body.author,
            media=body.media or [],
            url=body.url,
            language=_language(body),
            sensitive=bool(body.sensitive),
            topic=None,
            topic_terms=[],
            rank=1,
            score=raised.strength,
            copies=teller.copies,
        ),
    )


def _language(body: Body) -> str | None:
    """The event's model has no part in it, as in nothing else of an alert."""
    tag = (
        body.language
        if language_key(body.language)
        else LANGUAGES[analyse(blank_model(), [body.text]).language[0]]
    )
    return language_of(language_key(tag))


def _standing(raised: Raised, posts: Selection) -> Iterator[tuple[Teller, Body, dict[int, str]]]:
    """An edited post still tells the moment, in its new wording, if that has one of the words."""
    for teller in raised.tellers:
        then = posts.between(teller.time_us, teller.time_us + 1)
        if not len(rows := np.flatnonzero(then.id_key == teller.id_key)):
            continue
        post = then.take(rows[[(then.version[rows] == teller.version).argmax()]])
        (body,) = posts.bodies(post)
        found = split([body.text])
        words = {word_key(word): word for word in found.spell(np.arange(len(found.keys)))}
        if not words.keys().isdisjoint(raised.words):
            yield teller, body, words
