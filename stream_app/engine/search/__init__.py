"""Exact search for `--match`: a query, an index of one block of posts, and the words to mark on a page."""

from stream_app.engine.search.index import Search, WordIndex
from stream_app.engine.search.parsing import parse_query
from stream_app.engine.search.query import Query, matches_text, spans

__all__ = ["Query", "Search", "WordIndex", "matches_text", "parse_query", "spans"]
