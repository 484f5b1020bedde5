"""Which of an event's posts a question is about."""

import numpy as np
from msgspec import Struct

from offline.base.errors import StreamGridError
from offline.base.kernels import Mask
from stream_app.engine.grid.columns import Columns
from stream_app.engine.keys import author_keys, language_key
from stream_app.engine.search import Query, parse_query
from stream_app.protocol import Request


class Filter(Struct, frozen=True, kw_only=True):
    query: Query | None = None
    authors: tuple[int, ...] = ()
    not_authors: tuple[int, ...] = ()
    languages: tuple[int, ...] = ()
    topic: int | None = None
    pictures: bool = False

    @property
    def reads_columns(self) -> bool:
        return bool(self.authors or self.not_authors or self.languages or self.pictures) or (
            self.topic is not None
        )

    def passes(self, posts: Columns) -> Mask:
        """Apply all but the query, which needs the word index."""
        keep = posts.picture_count > 0 if self.pictures else np.ones(len(posts), bool)
        if self.topic is not None:
            keep &= posts.topic == self.topic
        if self.authors:
            keep &= np.isin(posts.author_key, np.array(self.authors, np.uint64))
        if self.not_authors:
            keep &= ~np.isin(posts.author_key, np.array(self.not_authors, np.uint64))
        if self.languages:
            keep &= np.isin(posts.language, self.languages)
        return keep


def filter_of(request: Request) -> Filter:
    """Return the request's filter, without its topic and pictures, which only some of an answer obeys."""
    for tag in request.lang:
        if not language_key(tag):
            raise StreamGridError(f"{tag[:60]!r} is not a language code; use one such as en, pt or ja.")
    return Filter(
        authors=_keys(request.author),
        not_authors=_keys(request.not_author),
        query=None if request.match is None else parse_query(request.match),
        languages=tuple(map(language_key, request.lang)),
    )


def _keys(authors: tuple[str, ...]) -> tuple[int, ...]:
    keys = tuple(author_keys(authors).tolist()) if authors else ()
    if 0 in keys:
        raise StreamGridError("An author's name is empty; give it as the posts show it.")
    return keys
