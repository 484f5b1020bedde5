"""A parsed query, and its meaning for one text."""

from collections.abc import Iterator
from dataclasses import dataclass

from offline.base.lazy import lazy
from stream_app.engine.search.folding import UNSPACED, traced, words_of


@dataclass(frozen=True)
class Phrase:
    """One or more folded words in a row."""

    words: tuple[str, ...]
    prefix: bool = False
    """Whether the last word may go on."""

    @lazy
    def needle(self) -> str:
        """What to find among a text's words, once they have a space on each side."""
        before = "" if UNSPACED.match(self.words[0]) else " "
        after = "" if self.prefix or UNSPACED.match(self.words[-1]) else " "
        return before + " ".join(self.words) + after


@dataclass(frozen=True)
class Not:
    part: "Query"


@dataclass(frozen=True)
class And:
    parts: tuple["Query", ...]


@dataclass(frozen=True)
class Or:
    parts: tuple["Query", ...]


Query = Phrase | Not | And | Or


def matches_text(query: Query, text: str) -> bool:
    return _holds(query, f" {' '.join(words_of(text))} ")


def spans(query: Query, text: str) -> list[tuple[int, int]]:
    """Return the ascending, disjoint `text[start:end]` that the query asks for, in code points.

    A prefix marks its whole word. Words that the query excludes are not marked.
    """
    line, places = traced(text)
    found = []
    for phrase in _wanted(query, True):
        needle, at = phrase.needle, -1
        while (at := line.find(needle, at + 1)) >= 0:
            first, end = at + needle.startswith(" "), at + len(needle.rstrip())
            if not UNSPACED.match(phrase.words[-1]):
                end = line.index(" ", end)
            found.append((places[first][0], places[end - 1][1]))
    merged: list[tuple[int, int]] = []
    for start, end in sorted(found):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _holds(query: Query, line: str) -> bool:
    if isinstance(query, Phrase):
        return query.needle in line
    if isinstance(query, Not):
        return not _holds(query.part, line)
    return (all if isinstance(query, And) else any)(_holds(part, line) for part in query.parts)


def _wanted(query: Query, positive: bool) -> Iterator[Phrase]:
    if isinstance(query, Phrase):
        if positive:
            yield query
    elif isinstance(query, Not):
        yield from _wanted(query.part, not positive)
    else:
        for part in query.parts:
            yield from _wanted(part, positive)
