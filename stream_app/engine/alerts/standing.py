"""An event's standing posts as alerts see them: with hashed terms, whatever the event's model is."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from offline.base.kernels import Ints
from offline.model.assignment import analyse, term_names
from offline.text.terms import word_terms
from offline.text.words import split
from offline.training.blank import blank_model
from stream_app.engine.alerts.raised import Raised, Teller, word_key
from stream_app.engine.alerts.rule import Surge
from stream_app.engine.bodies import Body
from stream_app.engine.grid.blocks import Stored
from stream_app.engine.grid.columns import Columns
from stream_app.engine.selection import Selection
from stream_app.engine.summaries.moments.finding import Moment, sharpen
from stream_app.engine.summaries.moments.surges import TERMS

_SPELLERS = 500
_PLAIN_WORD = re.compile(r"(?<![#@\w])\w+")


def marks(posts: Columns) -> Ints:
    """Return a number for each post that tells it from every other, and from its own edits."""
    mixed: Ints = posts.id_key * np.uint64(0x9E3779B97F4A7C15) ^ posts.version ^ posts.time_us.view(np.uint64)
    return mixed


def hashed(posts: Columns, texts: list[str]) -> Columns:
    """Replace the columns that alerts read and a model bears on."""
    if not texts:
        return posts
    found = analyse(blank_model(), texts)
    sizes = np.diff(found.indptr).astype(posts.term_count.dtype)
    return replace(
        posts, copy_key=found.copy_key, term_count=sizes, terms=found.terms, term_counts=found.counts
    )


@dataclass(frozen=True, slots=True)
class Standing:
    posts: Columns
    bodies: list[Body]

    @classmethod
    def of(cls, event: Stored, posts: Columns) -> Self:
        """Read some of the event's posts again."""
        return cls._read(posts, Selection(event).bodies(posts) if len(posts) else [])

    @classmethod
    def between(cls, event: Stored, start_us: int, end_us: int) -> Self:
        """Read all of a frame's, which is quicker."""
        stream, bodies = Selection(event), []
        for block, _ in stream.parts(start_us, end_us):
            bodies += event.bodies(block).read(stream.rows(block, start_us, end_us))
        return cls._read(stream.between(start_us, end_us), bodies)

    @classmethod
    def _read(cls, posts: Columns, bodies: list[Body]) -> Self:
        return cls(hashed(posts, [body.text for body in bodies]), bodies)

    def names(self) -> list[int]:
        """Return the terms that the latest posts write like "Marlow", and hardly ever like "marlow".

        Training's test for names needs whole sentences, of which a moment's first posts have too few.
        """
        texts = list(dict.fromkeys(body.text for body in self.bodies[-_SPELLERS:]))
        uses = Counter(word for text in texts for word in _PLAIN_WORD.findall(text))
        spelt = term_names(blank_model(), texts).items()
        return [term for term, word in spelt if uses[word.capitalize()] >= 2 + 2 * uses[word]]

    def raised(self, surge: Surge) -> Raised:
        """Make an alert of a surge, given all the posts of the longest window."""
        posts, told = self.posts, surge.told
        start_us = sharpen(
            Moment(surge.start_us, told.at_us, told.terms, 0, 0, 0),
            [posts.between(surge.start_us, told.at_us)],
        ).start_us
        best = [posts.place_of(surge.tellers, place) for place in range(len(surge.tellers))]
        start_us = min(start_us, int(posts.time_us[best[0]]))
        holders = posts.holders(told.terms[0])
        spelt = self._spelt(told.terms, holders[-_SPELLERS:])[:TERMS]
        rows = [row for row in best if posts.time_us[row] >= start_us]
        rows += [spellers[-1] for _, spellers in spelt if {*spellers}.isdisjoint(rows)]
        return Raised(
            at_us=told.at_us,
            start_us=start_us,
            words=[word_key(word) for word, _ in spelt],
            posts=int((posts.time_us[holders] >= start_us).sum()),
            strength=round(surge.strength, 2),
            tellers=[self._teller(row) for row in dict.fromkeys(rows)],
        )

    def _teller(self, row: int) -> Teller:
        posts = self.posts
        copies = int((posts.copy_key == posts.copy_key[row]).sum())
        return Teller(int(posts.time_us[row]), int(posts.id_key[row]), int(posts.version[row]), copies)

    def _spelt(self, terms: list[int], rows: Ints) -> list[tuple[str, list[int]]]:
        """Name hashes by their commonest spelling in some posts, each with the posts that spell it so."""
        words = split([self.bodies[row].text for row in rows.tolist()])
        hashes, owners = word_terms(words, blank_model().lexicon, 0), np.repeat(rows, np.diff(words.indptr))
        found = []
        for places in (np.flatnonzero(hashes == term) for term in terms):
            if spellings := words.spell(places):
                ((word, _),) = Counter(spellings).most_common(1)
                found.append((word, owners[places[[each == word for each in spellings]]].tolist()))
        return found
