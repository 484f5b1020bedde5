"""The lead: the post that says the most of what an event's first reports said."""

import numpy as np

from offline.base.kernels import Floats
from stream_app.engine.grid.columns import Trait
from stream_app.engine.summaries.moments.story import COPY_COSINE, Story

EARLINESS, BACKING, SCORE, CUT = 0.15, 0.15, 0.03, 0.1
"""Beside what a post says: the weights of how early and how well backed it is, of its score and of a cut."""
NEWS_REPORT = 0.18
"""An opening is news if its posts have this mean report score,"""
NEWS_BACKING, NEWS_LIFT = 0.08, 3.0
"""or if this share of it is like the lead, and that is so many times the share of all the reports."""
ENOUGH_GREATNESS = 0.5
"""An event that opens with idle talk, such as a match, needs no lead if it has a moment so great."""
GIST_STEMS, GIST_SHARE = 2, 0.04
"""Otherwise a post leads if it gives the gist: it has so many stems that such a share of all reports has."""


def lead_scores(story: Story, scores: Floats) -> Floats | None:
    """Rate the candidates as the lead of a frame that opens its event; or return None, if it needs none."""
    sample, posts = story.sample, story.candidates.posts
    first = sample.opening
    if not first.any():
        return None
    by_stem, like = story.by_stem(first), story.cosines.holding(story.cosines.values < COPY_COSINE)
    backing, usual = (like.dot(weights) / weights.sum() for weights in (first, sample.weights))
    before = np.append(0, sample.progress)[sample.texts.posts.time_us.searchsorted(posts.time_us)]
    rated: Floats = _said(story, by_stem) + _said(story, np.sqrt(by_stem)) + SCORE * scores
    rated += BACKING * np.log(backing + 0.01) - EARLINESS * np.log(before + 0.03) - CUT * posts.has(Trait.CUT)
    best = np.argmax(rated)
    news = first.sum() >= NEWS_REPORT * (first / sample.texts.reports).sum()
    news |= backing[best] > max(NEWS_BACKING, NEWS_LIFT * usual[best])
    common = story.by_stem(sample.weights) > GIST_SHARE * sample.weights.sum()
    gist = story.stems.dot(common)[best] >= GIST_STEMS and story.greatness.max() < ENOUGH_GREATNESS
    return rated if news or gist else None


def _said(story: Story, by_stem: Floats) -> Floats:
    said = story.stems.dot(by_stem)
    shares: Floats = said / said.max(initial=1e-9)
    return np.log(shares + np.float64(0.05))
