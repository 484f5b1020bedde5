"""Picks and bursts as a reply shows them: with text, named terms and times in the asker's zone."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from zoneinfo import ZoneInfo

import numpy as np

from offline.base.times import MINUTE_US, show_time
from offline.model.model import UNASSIGNED
from stream_app.engine.bodies import Body
from stream_app.engine.grid.columns import Columns
from stream_app.engine.keys import language_of
from stream_app.engine.summaries.frame import BurstSpan, Frame, Pick
from stream_app.engine.summaries.rising import rising_terms
from stream_app.protocol import Burst, RankedPost

TOPIC_TERMS = 5


@dataclass(frozen=True, slots=True)
class Showing:
    frame: Frame
    zone: ZoneInfo

    def time(self, time_us: int) -> str:
        return show_time(time_us, self.zone)

    def posts(self, picks: Sequence[Pick], first_rank: int = 1) -> list[RankedPost]:
        """Show picks that come best first, in that order."""
        frame, posts = self.frame, picked(picks)
        copies = frame.selection.copies(posts.copy_key, frame.start_us, frame.end_us).tolist()
        return [
            self._post(pick, body, rank, pick.copies or count)
            for rank, (pick, body, count) in enumerate(
                zip(picks, frame.stream.bodies(posts), copies, strict=True), first_rank
            )
        ]

    def burst(self, burst: BurstSpan) -> Burst:
        terms = (
            rising_terms(burst, self.frame.stream, self.frame.model) if burst.terms is None else burst.terms
        )
        return Burst(
            start=self.time(burst.start_us),
            end=self.time(burst.end_us),
            posts=burst.posts,
            rate=round(burst.posts * MINUTE_US / (burst.end_us - burst.start_us), 4),
            terms=[name for term in terms if (name := self._name(term, burst))],
            topic=burst.topic,
        )

    def _post(self, pick: Pick, body: Body, rank: int, copies: int) -> RankedPost:
        topic = int(pick.posts.topic[pick.post])
        address, digest = (None, None) if pick.picture_key is None else body.pictures()[pick.picture_key]
        return RankedPost(
            id=body.id,
            time=self.time(pick.posts.time_us[pick.post]),
            text=body.text,
            author=body.author,
            media=body.media or [],
            url=body.url,
            language=language_of(int(pick.posts.language[pick.post])),
            sensitive=bool(body.sensitive),
            topic=None if topic == UNASSIGNED else topic,
            topic_terms=self.frame.event.top_terms(topic, TOPIC_TERMS),
            topic_name=self.frame.event.topic_name(topic),
            rank=rank,
            score=round(pick.score, 4),
            copies=copies,
            challenges=self.frame.stream.bodies(picked([pick.challenges]))[0].id if pick.challenges else None,
            reposts=None if (reposts := int(pick.posts.reposts[pick.post])) < 0 else reposts,
            burst=self.burst(pick.burst) if pick.burst else None,
            picture=address,
            digest=digest,
        )

    def _name(self, term: int, burst: BurstSpan) -> str | None:
        """A term that the model never saw is only a number; a post of the burst that has it spells it."""
        model = self.frame.model
        if term < len(model.terms):
            return model.terms[term]
        from offline.model.assignment import term_names

        for posts in self.frame.stream.runs(burst.start_us, burst.end_us):
            if len(holders := posts.holders(term)):
                return term_names(model, self.frame.texts(posts.take(holders[[len(holders) // 2]]))).get(term)
        return None


def picked(picks: Sequence[Pick]) -> Columns:
    """Return the posts of some picks, in their order."""
    runs = (list(run) for _, run in groupby(picks, lambda pick: id(pick.posts)))
    return Columns.joined([run[0].posts.take(np.array([pick.post for pick in run])) for run in runs])
