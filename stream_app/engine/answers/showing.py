"""Picks and bursts as a reply shows them: with text, named terms and times in the asker's zone."""

from collections.abc import Sequence
from dataclasses import dataclass
from zoneinfo import ZoneInfo

import numpy as np

from offline.base.times import MINUTE_US, show_time
from offline.model.model import Model
from stream_app.engine.grid.columns import Columns
from stream_app.engine.grid.ledger import Ledger
from stream_app.engine.shelf import Shelf
from stream_app.engine.summaries.frame import BurstSpan, Pick
from stream_app.engine.summaries.rising import rising_terms
from stream_app.protocol import Burst, RankedPost

TOPIC_TERMS = 5


@dataclass(frozen=True, slots=True)
class Showing:
    model: Model
    ledger: Ledger
    shelf: Shelf
    zone: ZoneInfo

    def time(self, time_us: int) -> str:
        return show_time(time_us, self.zone)

    def posts(self, posts: Columns, picks: Sequence[Pick]) -> list[RankedPost]:
        """Show picks that come best first, in that order."""
        return [self._post(posts, pick, rank) for rank, pick in enumerate(picks, 1)]

    def burst(self, burst: BurstSpan) -> Burst:
        terms = rising_terms(burst, self.ledger, self.model) if burst.terms is None else burst.terms
        return Burst(
            start=self.time(burst.start_us),
            end=self.time(burst.end_us),
            posts=burst.posts,
            rate=round(burst.posts * MINUTE_US / (burst.end_us - burst.start_us), 4),
            terms=[name for term in terms if (name := self._name(term, burst))],
            topic=burst.topic,
        )

    def _post(self, posts: Columns, pick: Pick, rank: int) -> RankedPost:
        body, topic = self.shelf.body(posts, pick.post), int(posts.topic[pick.post])
        address, digest = (None, None) if pick.picture_key is None else body.pictures()[pick.picture_key]
        return RankedPost(
            id=body.id,
            time=self.time(posts.time_us[pick.post]),
            text=body.text,
            author=body.author,
            media=body.media or [],
            url=body.url,
            topic=topic if topic >= 0 else None,
            topic_terms=self.model.top_terms(topic, TOPIC_TERMS) if topic >= 0 else [],
            rank=rank,
            score=round(pick.score, 4),
            copies=pick.copies or int(np.count_nonzero(posts.copy_key == posts.copy_key[pick.post])),
            burst=self.burst(pick.burst) if pick.burst else None,
            picture=address,
            digest=digest,
        )

    def _name(self, term: int, burst: BurstSpan) -> str | None:
        """A term that the model never saw is only a number; a post of the burst that has it spells it."""
        if term < len(self.model.terms):
            return self.model.terms[term]
        from offline.model.assignment import term_names

        posts = self.ledger.between(burst.start_us, burst.end_us)
        holders = posts.holders(term)
        if not len(holders):
            return None
        return term_names(self.model, [self.shelf.body(posts, holders[len(holders) // 2]).text]).get(term)
