"""Exact search for `--match`: a query, an index of one block of posts, and the words to mark on a page."""

from stream_app.engine.search.index import WordIndex, search_for
from stream_app.engine.search.parsing import parse_query
from stream_app.engine.search.query import Query, matches_text, spans

__all__ = ["Query", "WordIndex", "matches_text", "parse_query", "search_for", "spans"]
