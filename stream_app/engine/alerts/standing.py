"""An event's standing posts as alerts see them: with hashed terms, whatever the event's model is."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Self
from zoneinfo import ZoneInfo

import numpy as np

from offline.base.kernels import Ints
from offline.base.times import show_time
from offline.model.assignment import term_names
from offline.text.terms import word_terms
from offline.text.words import split
from offline.training.blank import blank_model
from stream_app.engine.alerts.rule import Surge
from stream_app.engine.assign import assign
from stream_app.engine.bodies import Body
from stream_app.engine.grid.blocks import Stored
from stream_app.engine.grid.columns import RECORDED, Columns
from stream_app.engine.keys import language_of
from stream_app.engine.selection import Selection
from stream_app.engine.summaries.moments.finding import Moment, sharpen
from stream_app.engine.summaries.moments.surges import TERMS
from stream_app.protocol import Alert, RankedPost

_SPELLERS = 500
_PLAIN_WORD = re.compile(r"(?<![#@\w])\w+")


def marks(posts: Columns) -> Ints:
    """Return a number for each post that tells it from every other, and from its own edits."""
    mixed: Ints = posts.id_key * np.uint64(0x9E3779B97F4A7C15) ^ posts.version ^ posts.time_us.view(np.uint64)
    return mixed


@dataclass(frozen=True, slots=True)
class Standing:
    posts: Columns
    bodies: list[Body]

    @classmethod
    def of(cls, event: Stored, posts: Columns) -> Self:
        """Read some of the event's posts again."""
        if not len(posts):
            return cls(posts, [])
        bodies = Selection(event).bodies(posts)
        return cls(assign(blank_model(), {name: getattr(posts, name) for name in RECORDED}, bodies), bodies)

    def names(self) -> list[int]:
        """Return the terms that the latest posts write like "Marlow", and hardly ever like "marlow".

        Training's test for names needs whole sentences, of which a moment's first posts have too few.
        """
        texts = list(dict.fromkeys(body.text for body in self.bodies[-_SPELLERS:]))
        uses = Counter(word for text in texts for word in _PLAIN_WORD.findall(text))
        spelt = term_names(blank_model(), texts).items()
        return [term for term, word in spelt if uses[word.capitalize()] >= 2 + 2 * uses[word]]

    def alert(self, surge: Surge, zone: ZoneInfo) -> Alert:
        """Word a surge, given all the posts of the longest window."""
        posts, told = self.posts, surge.told
        start_us = sharpen(
            Moment(surge.start_us, told.at_us, told.terms, 0, 0, 0),
            [posts.between(surge.start_us, told.at_us)],
        ).start_us
        tellers = posts.holders(told.terms[0])
        row = posts.place_of(surge.post, 0)
        start_us = min(start_us, int(posts.time_us[row]))
        body = self.bodies[row]
        return Alert(
            at=show_time(told.at_us, zone),
            start=show_time(start_us, zone),
            terms=self._spelt(told.terms, tellers)[:TERMS],
            posts=int((posts.time_us[tellers] >= start_us).sum()),
            post=RankedPost(
                id=body.id,
                time=show_time(posts.time_us[row], zone),
                text=body.text,
                author=body.author,
                media=body.media or [],
                url=body.url,
                language=language_of(int(posts.language[row])),
                sensitive=bool(body.sensitive),
                topic=None,
                topic_terms=[],
                rank=1,
                score=round(surge.strength, 2),
                copies=int((posts.copy_key == posts.copy_key[row]).sum()),
            ),
        )

    def _spelt(self, terms: list[int], tellers: Ints) -> list[str]:
        """Name hashes by their commonest spelling in the posts that tell the moment."""
        words = split([self.bodies[row].text for row in tellers[-_SPELLERS:].tolist()])
        hashes = word_terms(words, blank_model().lexicon, 0)
        spellings = (Counter(words.spell(np.flatnonzero(hashes == term))) for term in terms)
        return [found.most_common(1)[0][0] for found in spellings if found]
