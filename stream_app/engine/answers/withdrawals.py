"""Published messages whose posts have since been removed or edited, and what is left of them."""

from collections.abc import Iterable
from typing import NamedTuple, Self
from zoneinfo import ZoneInfo

import msgspec
from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from offline.base.times import parse_time
from stream_app.engine.bodies import Body
from stream_app.engine.keys import id_key
from stream_app.engine.search.folding import words_of
from stream_app.engine.search.query import Phrase
from stream_app.engine.selection import Selection
from stream_app.protocol import Alert, BurstNotice, RankedPost, Summary

Message = Alert | BurstNotice | Summary
_UTC = ZoneInfo("UTC")


class Shown(NamedTuple):
    """A post as a message shows it."""

    time_us: int
    id_key: int
    content: int

    @classmethod
    def of(cls, post: RankedPost) -> Self:
        return cls(parse_time(post.time, _UTC), id_key(post.id), _content(post))

    def stands(self, posts: Selection) -> bool:
        then = posts.between(self.time_us, self.time_us + 1)
        return self.content in map(_content, posts.bodies(then.where(then.id_key == self.id_key)))


def posts_of(message: Message) -> list[RankedPost]:
    return message.posts if isinstance(message, Summary) else [message.post] if message.post else []


def without_withdrawn(message: BurstNotice | Summary, posts: Selection) -> BurstNotice | Summary:
    """Leave out the posts that no longer stand as they are shown, and a burst's terms that went with them."""
    gone = [post for post in posts_of(message) if not Shown.of(post).stands(posts)]
    if not gone:
        return message
    if isinstance(message, Summary):
        ids, kept = {post.id for post in gone}, [post for post in message.posts if post not in gone]
        ranks = sorted(post.rank for post in kept)
        kept = [replace(post, challenges=None) if post.challenges in ids else post for post in kept]
        return replace(message, posts=[replace(post, rank=ranks.index(post.rank) + 1) for post in kept])
    frame = parse_time(message.start, _UTC), parse_time(message.end, _UTC)

    def said(terms: Iterable[str]) -> list[str]:
        phrases = {term: tuple(words_of(term)) for term in terms}
        return [
            term
            for term, words in phrases.items()
            if words and posts.narrowed(query=Phrase(words)).parts(*frame)
        ]

    return replace(message, post=None, terms=said(message.terms), topic_terms=said(message.topic_terms))


def _content(post: RankedPost | Body) -> int:
    return xxh3_64_intdigest(msgspec.msgpack.encode([post.id, post.text, post.media or []]))
