"""What a frame's reports say, what the picks have told of it, and what is left.

mass(stem) = (Σ voice · report score² over the texts that have it)^0.6 · idf
"""

import numpy as np

from offline.base.kernels import Floats, Ints
from offline.base.lazy import lazy
from stream_app.engine.summaries.moments.finding import find_moments, moments_told
from stream_app.engine.summaries.moments.groups import distinct
from stream_app.engine.summaries.moments.outline import Outline
from stream_app.engine.summaries.moments.shortlist import MASS_POWER, worth
from stream_app.engine.summaries.moments.support import Rows, backing, stem_rows, unit_rows
from stream_app.engine.summaries.moments.surprise import term_surprises
from stream_app.engine.summaries.moments.weights import Stems

SPENT = 0.1
"""What is left of a stem's mass after a pick has used it."""
NEAR_STEPS = 4.0
"""Two posts d steps apart are as near as exp(−d / this)."""
MOMENT_STEPS, FADING_STEPS = 2, 6.0
"""A pick spends its terms' surprise wholly within the first, and ever less over the second."""
COPY_COSINE, TOLD_COSINE = 0.7, 0.3
"""A report more like a post than the first is no independent one. From the second, the post tells it."""
SPREAD = 1.3
"""It spends another term's surprise too, by this times the share of its reports nearby that are like it."""
GREAT_MOMENT = 80.0
"""The strength of a moment that no summary should miss."""
IN_PASSING = 0.3
"""A post with just one of a moment's terms, such as a tag, tells so much of it."""
REPEAT_JACCARD = 0.5
"""A post that shares this much of its stems with a pick is never taken."""


class Story:
    """What does not change as posts are picked. Stems are numbered from 0, and reports are the sample's."""

    def __init__(self, outline: Outline, stems: Stems) -> None:
        model, steps, sample = outline.model, outline.steps, outline.sample
        self.candidates, self.sample = outline.candidates, sample
        self.opens_event = not outline.first_step
        posts, said, weights = self.candidates.posts, sample.texts, sample.weights
        self.stem_ids, numbers = distinct(stems.ids[np.concatenate([posts.terms, said.posts.terms])])
        self.stems = stem_rows(posts, numbers[: len(posts.terms)])
        """Candidates × stems."""
        self.report_stems = stem_rows(said.posts, numbers[len(posts.terms) :])
        self.sizes = self.stems.sums

        idf, voices = stems.idf[self.stem_ids], self.by_stem(weights / said.reports)
        self.mass = self.by_stem(weights * said.reports) ** MASS_POWER * idf
        self.names, self.specific = stems.names[self.stem_ids], stems.specific[self.stem_ids]
        self.own = stems.own[self.stem_ids]
        self.rare, self._numbers = voices < 2.5, stems.numbers[self.stem_ids]
        self.masses = self.stems.dot(self.mass)
        self.most_mass = self.masses.max(initial=1e-9)
        self.most_specific_mass = self.stems.dot(self.mass * self.specific).max(initial=1e-9)

        self.steps, self.report_steps = steps.at(posts.time_us), steps.at(said.posts.time_us)
        surprises = term_surprises(posts, steps, outline.surprises, model.term_space)
        self.surprise = self.stems.holding(worth(surprises, posts.terms, model))
        self.moments = find_moments(outline)
        self.moment, fully = moments_told(posts, self.moments)
        strengths = np.array([*(moment.strength for moment in self.moments), 0])
        self.greatness = np.minimum(strengths / GREAT_MOMENT, 1)[self.moment] * np.where(fully, 1, IN_PASSING)
        """Of the moment that each candidate tells, from 0 to 1."""
        self.surge = self.stems.holding(surprises).largest()
        self.nearness = np.exp(-np.arange(len(steps)) / NEAR_STEPS).round(2)
        """By the number of steps between two posts."""

        # A stem that one text alone has can be shared with no other, so it says nothing of likeness.
        shareable = idf * (voices > 1.5)
        self.vectors = unit_rows(self.stems, shareable)
        self.cosines = like = backing(self.vectors, unit_rows(self.report_stems, shareable), len(idf))
        """Candidates × reports, as are the next two."""
        self.support = like.holding(like.values * (like.values < COPY_COSINE) * weights[like.columns])
        apart = np.abs(self.steps[like.rows] - self.report_steps[like.columns])
        self.support_nearby = like.holding(self.support.values * self.nearness[apart])
        self.slight = float(weights.sum() / 3000 + 0.1 * said.reports.mean()) if len(said) else 1.0
        """Support that is next to none, in a frame of this size."""

    def by_stem(self, by_report: Floats) -> Floats:
        """Add up a value of the reports for each stem that they have."""
        return self.report_stems.by_column(by_report, len(self.stem_ids))

    @lazy
    def centrality(self) -> Floats:
        """How much each candidate uses the stems that most reports use, as a share of the median."""
        used = self.stems.dot(self.by_stem(self.sample.weights) * (self.specific + 0.1))
        return used / max(float(np.median(used)), 1e-9)

    def cosines_to(self, candidate: int) -> Floats:
        return self.vectors.dot(self.vectors.dense(candidate, len(self.stem_ids)))

    def wording_cosines(self, candidate: int) -> Floats:
        """Like `cosines_to`, as if no post had numbers."""
        return self._wordings.dot(self._wordings.dense(candidate, len(self.stem_ids)))

    @lazy
    def _wordings(self) -> Rows:
        return unit_rows(self.vectors, 1.0 - self._numbers)


class Untold:
    """What is left of a story after some picks."""

    def __init__(self, story: Story) -> None:
        self.story = story
        self.picks: list[int] = []
        self.free = np.ones(len(story.candidates), np.bool_)
        """Which candidates may still be taken."""
        self.stems, self.reports = np.ones(len(story.stem_ids)), np.ones(len(story.sample.texts))
        """The share that is left of each."""
        self.retellings = np.zeros(len(self.free))
        """How many picks tell each candidate's moment."""
        self.mass, self.surprise = story.mass, story.surprise
        self.likeness, self.likeness_nearby, self.echo = np.zeros((3, len(self.free)))
        """Each candidate's highest, to any pick. Its echo is the share of its support that a pick has."""
        self.support = story.support.sums
        """What is left of each candidate's."""

    def tell(self, pick: int) -> None:
        """Take a candidate, and spend what it tells."""
        story, stems = self.story, self.story.stems
        self.picks.append(pick)
        told = stems.dense(pick, len(self.stems))
        shared = stems.dot(told)
        self.free &= shared < REPEAT_JACCARD * np.maximum(story.sizes + story.sizes[pick] - shared, 1e-9)
        self.free[pick] = False
        self.retellings = self.retellings + (story.moment == story.moment[pick]) * (story.moment[pick] >= 0)
        self.stems = np.where(told, SPENT * self.stems, self.stems)
        self.mass = story.mass * self.stems

        apart: Ints = np.abs(story.steps - story.steps[pick])
        spent = np.exp(-np.maximum(apart - MOMENT_STEPS, 0) / FADING_STEPS)
        like = story.cosines.dense(pick, len(self.reports))
        nearby = story.sample.weights * story.nearness[np.abs(story.report_steps - story.steps[pick])]
        implied = story.by_stem(nearby * (like > 0)) / (story.by_stem(nearby) + story.slight)
        told = np.maximum(told, np.minimum(SPREAD * implied, 1))
        self.surprise = self.surprise.less(spent, told)

        self.reports = np.minimum(self.reports, np.maximum(1 - like / TOLD_COSINE, 0))
        self.support = story.support.dot(self.reports)
        cosines, near = story.cosines_to(pick), story.nearness[apart]
        echo = story.support.dot(like > 0) / (story.support.sums + story.slight)
        self.likeness = np.maximum(self.likeness, cosines)
        self.likeness_nearby = np.maximum(self.likeness_nearby, cosines * near)
        self.echo = np.maximum(self.echo, echo * near)
