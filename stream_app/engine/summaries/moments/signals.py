"""The features of a candidate. Its score is their weighted sum: the logarithm of the new facts to expect.

Each is measured against the frame's own size, so that one set of weights suits a thousand posts and millions.
"""

from collections.abc import Callable

import numpy as np

from offline.base.kernels import Floats
from stream_app.engine.grid.columns import Trait
from stream_app.engine.summaries.moments.story import Story, Untold
from stream_app.engine.summaries.moments.strays import straying

DOUBT = 0.04
"""No report score is surer than this, or one stock phrase of the news would outweigh all else."""
TIMELY_LIFT = 3.0
"""Support that is so many times as thick near a post as elsewhere is not routine at all."""


def _report(story: Story) -> Floats:
    reports = story.candidates.reports
    return np.log((reports + DOUBT) / (1 - reports + DOUBT))


def _stray(story: Story) -> Floats:
    weights = story.sample.weights
    return straying(story.stems, story.report_stems, weights, story.names, story.own, story.slight)


def _surprise_left(story: Story, untold: Untold) -> Floats:
    return (untold.surprise.sums + 1) / (story.surprise.sums + 1)


def _routine(story: Story) -> Floats:
    """Rate what is said as much at any other time. That is idle talk only beside great moments."""
    by_step = np.bincount(story.report_steps, story.sample.weights, len(story.nearness))
    both_ways = np.append(story.nearness[:0:-1], story.nearness)
    nearby = np.convolve(by_step, both_ways, "valid")[story.steps] / max(by_step.sum(), 1e-9)
    support = story.support.sums
    lift = (story.support_nearby.sums + story.slight) / (support * nearby + story.slight)
    even: Floats = np.clip(1 - np.log(lift) / np.log(TIMELY_LIFT), 0, 1)
    rated: Floats = even * support / (support + 5 * story.slight) * story.greatness.max()
    return rated


def _moment_left(story: Story, untold: Untold) -> Floats:
    return np.where(untold.retellings, 0, story.greatness)


def _said_already(story: Story, untold: Untold) -> Floats:
    """The share of its mass that is spent. A great new moment may well have the names of an earlier one."""
    spent: Floats = 1 - (story.stems.dot(untold.mass) + 1e-9) / (story.masses + 1e-9)
    return spent * (1 - _moment_left(story, untold))


def _has(trait: Trait) -> Callable[[Story], Floats]:
    return lambda story: story.candidates.posts.has(trait).astype(np.float64)


FIXED: dict[str, Callable[[Story], Floats]] = {
    # Does it read as a report?
    "report": _report,
    "reply": _has(Trait.REPLY),
    "question": _has(Trait.QUESTION),
    "quotation": _has(Trait.QUOTE),
    "cut off": _has(Trait.CUT),
    # Do others take it up?
    "reposts": lambda s: np.log1p(np.maximum(s.candidates.posts.reposts, 0)),
    "template": lambda s: np.log(s.candidates.typed),
    "rare stems": lambda s: s.stems.dot(s.rare) / np.maximum(s.sizes, 1),
    "timely": lambda s: (s.support_nearby.sums + s.slight / 2) / (s.support.sums + 2 * s.slight),
    "off the subject": lambda s: -np.log(s.centrality.clip(0.05, 0.5) / 0.5),
    "stray": _stray,
    "routine": _routine,
}
CHANGING: dict[str, Callable[[Story, Untold], Floats]] = {
    # What do many reports say that no pick has said?
    "specific mass": lambda s, u: np.log(s.stems.dot(u.mass * s.specific) / s.most_specific_mass + 0.05),
    "name mass": lambda s, u: np.log(s.stems.dot(u.mass * s.names) / s.most_mass + 0.03),
    "support": lambda s, u: np.log(u.support + s.slight),
    "support nearby": lambda s, u: np.log(s.support_nearby.dot(u.reports) + s.slight),
    "support left": lambda s, u: (u.support + s.slight) / (s.support.sums + 2 * s.slight),
    # What rose?
    "surprise": lambda s, u: np.log1p(u.surprise.largest()),
    "surge": lambda s, u: np.log1p(s.surge) * (u.retellings == 0) * _surprise_left(s, u),
    "moment": _moment_left,
    # Has a pick told it?
    "moment told": lambda s, u: np.log1p(u.retellings),
    "said already": _said_already,
    "likeness": lambda s, u: u.likeness,
    "likeness nearby": lambda s, u: u.likeness_nearby,
    "echo": lambda s, u: u.echo,
}
SIGNALS = (*FIXED, *CHANGING)
AGAINST = {"reply", "question", "quotation", "cut off", "template", "rare stems", "off the subject"}
AGAINST |= {"stray", "routine", "moment told", "said already", "likeness", "likeness nearby", "echo"}
"""These can only count against a post, and the others only for it, whatever the judged events suggest."""
EDITING = {
    "surge": 0.35,
    "moment": 1.7,
    "routine": -2.3,
    "stray": -1.2,
    "timely": 0.7,
    "said already": -1.0,
    "likeness": -1.5,
    "echo": -0.7,
    "likeness nearby": -1.0,
    "moment told": -0.5,
    "reposts": 0.3,
    "off the subject": -0.5,
    "quotation": -0.3,
    "cut off": -0.15,
    "reply": -0.3,
}
"""Added to the fitted weights, for what an editor minds and a count of facts does not: that the greater
moment comes first, and that a post stands on its own, keeps to the subject and does not repeat."""


def fixed_signals(story: Story) -> Floats:
    """Return signals × candidates."""
    return np.array([measure(story) for measure in FIXED.values()])


def changing_signals(untold: Untold) -> Floats:
    return np.array([measure(untold.story, untold) for measure in CHANGING.values()])
