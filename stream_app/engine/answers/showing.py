"""Picks and bursts as a reply shows them: with text, named terms and times in the asker's zone."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from zoneinfo import ZoneInfo

import numpy as np

from offline.base.times import MINUTE_US, show_time
from offline.model.model import UNASSIGNED
from stream_app.engine.bodies import Body
from stream_app.engine.grid.blocks import Place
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
        stream = self.frame.stream
        shown = self.places([stream.place_of(pick.posts, pick.post) for pick in picks], first_rank)
        for post, pick in zip(shown, picks, strict=True):
            post.score, post.copies = round(pick.score, 4), pick.copies or post.copies
            post.burst = self.burst(pick.burst) if pick.burst else None
            if pick.challenges:
                post.challenges = self._body(pick.challenges).id
            if pick.picture_key is not None:
                post.picture, post.digest = self._body(pick).pictures()[pick.picture_key]
        return shown

    def places(self, places: Sequence[Place], first_rank: int = 1) -> list[RankedPost]:
        """Show the posts at some places, in that order, without a score."""
        frame, zone, event = self.frame, self.zone, self.frame.event
        shown, keys, held = [], [], None
        for rank, (block, row) in enumerate(places, first_rank):
            if block is not held:
                posts, bodies, held = event.stored.posts(block), event.stored.bodies(block), block
            body, topic, reposts = bodies.one(row), posts.topic.item(row), posts.reposts.item(row)
            keys.append(posts.copy_key.item(row))
            shown.append(
                RankedPost(
                    id=body.id,
                    time=show_time(posts.time_us.item(row), zone),
                    text=body.text,
                    author=body.author,
                    media=body.media or [],
                    url=body.url,
                    language=language_of(posts.language.item(row)),
                    sensitive=bool(body.sensitive),
                    topic=None if topic == UNASSIGNED else topic,
                    topic_terms=event.top_terms(topic, TOPIC_TERMS),
                    topic_name=event.topic_name(topic),
                    rank=rank,
                    score=0.0,
                    copies=0,
                    reposts=None if reposts < 0 else reposts,
                )
            )
        copies = frame.selection.copies(keys, frame.start_us, frame.end_us)
        for post, key in zip(shown, keys, strict=True):
            post.copies = copies[key]
        return shown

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

    def _body(self, pick: Pick) -> Body:
        return self.frame.stream.bodies(picked([pick]))[0]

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
