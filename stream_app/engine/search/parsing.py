"""What people type, to a query.

    query  = choice, { ["AND"], choice }
    choice = unit, { "OR", unit }
    unit   = ["-" | "NOT"], ( word | word* | "a phrase" | "(", query, ")" )

OR binds tighter than AND, as in a web search: `ottawa shooter OR gunman` needs "ottawa".
"""

import re
from functools import lru_cache

from offline.base.errors import StreamGridError
from stream_app.engine.search.folding import words_of
from stream_app.engine.search.query import And, Not, Or, Phrase, Query

MAX_CHARACTERS = 2_000
MAX_PHRASES = 100
MAX_DEPTH = 10
RECENT_QUERIES = 8
"""So many stay parsed, since a page asks several questions under one query."""

_QUOTES = str.maketrans(dict.fromkeys("“”„«»＂", '"'))
_TOKEN = re.compile(r'[()]|-\s?|"[^"]*(?:"\*?)?|[^\s()"]+')
_MISPLACED_STAR = re.compile(r"\*.|(?<![^\s#@])\*")


@lru_cache(RECENT_QUERIES)
def parse_query(text: str) -> Query:
    """Raise StreamGridError, pointing at the fault, unless this is a query.

    >>> parse_query("Café -clos*")
    And(parts=(Phrase(words=('cafe',), prefix=False), Not(part=Phrase(words=('clos',), prefix=True))))
    """
    if len(text) > MAX_CHARACTERS:
        raise StreamGridError(f"The query has {len(text):,} characters; shorten it to {MAX_CHARACTERS:,}.")
    if not text.strip():
        raise StreamGridError("The query is empty; give a word to look for.")
    return _Parser(text).whole()


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = list(_TOKEN.finditer(text.translate(_QUOTES)))
        self._next = self._phrases = 0

    def whole(self) -> Query:
        query = self._query(0)
        if self._peek():
            raise self._fault(self._next, "a ) that closes nothing", "remove it")
        return query

    def _peek(self) -> str:
        return self._tokens[self._next][0] if self._next < len(self._tokens) else ""

    def _take(self, *wanted: str) -> bool:
        taken = self._peek() in wanted
        self._next += taken
        return taken

    def _fault(self, token: int, what: str, advice: str) -> StreamGridError:
        place = self._tokens[token].start() + 1
        return StreamGridError(f"The query {self._text!r} has {what} at character {place}; {advice}.")

    def _query(self, depth: int) -> Query:
        parts = [self._choice(depth)]
        while self._take("AND") or self._peek() not in ("", ")"):
            parts.append(self._choice(depth))
        return And(tuple(parts)) if len(parts) > 1 else parts[0]

    def _choice(self, depth: int) -> Query:
        parts = [self._unit(depth)]
        while self._take("OR"):
            parts.append(self._unit(depth))
        return Or(tuple(parts)) if len(parts) > 1 else parts[0]

    def _unit(self, depth: int) -> Query:
        negated = self._take("-", "NOT")
        here, token = self._next, self._peek()
        if token in ("", ")", "AND", "OR", "NOT") or (negated and token == "-"):
            if here:
                before = self._tokens[here - 1][0]
                raise self._fault(here - 1, f"no word after the {before}", "add one, or remove it")
            raise self._fault(here, f"no word before the {token}", "add one, or remove it")
        self._next += 1
        unit = self._group(here, depth + 1) if token == "(" else self._phrase(here, token)
        return Not(unit) if negated else unit

    def _group(self, here: int, depth: int) -> Query:
        if depth > MAX_DEPTH:
            raise self._fault(here, f"brackets over {MAX_DEPTH} deep", "use fewer")
        query = self._query(depth)
        if not self._take(")"):
            raise self._fault(here, "a ( that is never closed", "add the )")
        return query

    def _phrase(self, here: int, token: str) -> Phrase:
        if token.count('"') == 1:
            raise self._fault(here, "a quotation mark that is never closed", "end the phrase with another")
        bare = token.replace('"', "").strip()
        if _MISPLACED_STAR.search(bare):
            raise self._fault(here, f"a misplaced * in {token}", "put it only at the end, as in shoot*")
        words = words_of(bare)
        if not words:
            raise self._fault(
                here, f"{token.strip()}, which holds no word,", "remove it, or join it to its word"
            )
        self._phrases += 1
        if self._phrases > MAX_PHRASES:
            raise StreamGridError(f"The query has over {MAX_PHRASES} words and phrases; use fewer.")
        return Phrase(tuple(words), bare.endswith("*"))
