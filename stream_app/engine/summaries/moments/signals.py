"""The features of a candidate. Its score is their weighted sum: the logarithm of the new facts to expect.

Each is measured against the frame's own size, so that one set of weights suits a thousand posts and millions.
"""

from collections.abc import Callable

import numpy as np

from offline.base.kernels import Floats
from stream_app.engine.grid.columns import Trait
from stream_app.engine.summaries.moments.story import Story, Untold


def _logit(share: Floats) -> Floats:
    return np.log(share / (1 - share))


def _surprise_left(story: Story, untold: Untold) -> Floats:
    return (untold.surprise.sums + 1) / (story.surprise.sums + 1)


def _has(trait: Trait) -> Callable[[Story], Floats]:
    return lambda story: story.candidates.posts.has(trait).astype(np.float64)


FIXED: dict[str, Callable[[Story], Floats]] = {
    # Does it read as a report?
    "report": lambda s: _logit(s.candidates.reports.clip(0.01, 0.99)),
    "length": lambda s: np.log(np.maximum(s.sizes, 2)),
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
}
CHANGING: dict[str, Callable[[Story, Untold], Floats]] = {
    # What do many reports say that no pick has said?
    "specific mass": lambda s, u: np.log(s.stems.dot(u.mass * s.specific) / s.most_specific_mass + 0.05),
    "name mass": lambda s, u: np.log(s.stems.dot(u.mass * s.names) / s.most_mass + 0.03),
    "support": lambda s, u: np.log(s.support.dot(u.reports) + s.slight),
    "support nearby": lambda s, u: np.log(s.support_nearby.dot(u.reports) + s.slight),
    "support left": lambda s, u: (s.support.dot(u.reports) + s.slight) / (s.support.sums + 2 * s.slight),
    # What rose?
    "surprise": lambda s, u: np.log1p(u.surprise.largest()),
    "surge": lambda s, u: np.log1p(s.surge) * (u.retellings == 0) * _surprise_left(s, u),
    "surprise left": _surprise_left,
    # Has a pick told it?
    "moment told": lambda s, u: np.log1p(u.retellings),
    "said already": lambda s, u: 1 - (s.stems.dot(u.mass) + 1e-9) / (s.masses + 1e-9),
    "likeness": lambda s, u: u.likeness,
    "likeness nearby": lambda s, u: u.likeness_nearby,
    "echo": lambda s, u: u.echo,
    "nearness": lambda s, u: u.nearness,
}
SIGNALS = (*FIXED, *CHANGING)
AGAINST = {"length", "reply", "question", "quotation", "cut off", "template", "rare stems", "off the subject"}
AGAINST |= {"moment told", "said already", "likeness", "likeness nearby", "echo", "nearness"}
"""These can only count against a post, and the others only for it, whatever the judged events suggest."""
EDITING = {
    "surge": 0.35,
    "timely": 0.7,
    "said already": -1.0,
    "likeness": -0.3,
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
