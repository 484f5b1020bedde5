"""Posts about something else, which an export has because they share a word with the event.

Most reports of an event have one of its chief names. A stray has only names that are seldom used with those.
"""

import numpy as np

from offline.base.kernels import Floats, Mask
from stream_app.engine.summaries.moments.support import Rows

CHIEF_SHARE = 0.2
"""A chief name has this share of the reports of the most used one."""
BELONGING, LEAST_BELONGING = 0.4, 0.04
"""A name belongs if its reports have a chief name so often, as a share of how often all reports do."""
STORY_SHARE = 0.05
"""A name that has this share of all the reports belongs by itself."""
UNITY = (0.4, 0.7)
"""Nothing strays unless the first share of the reports has a chief name, and not fully below the second."""


def straying(posts: Rows, reports: Rows, weights: Floats, names: Floats, own: Mask, slight: float) -> Floats:
    """Rate posts from 0 upwards. `posts` and `reports` hold stems; `own` are those that other events lack."""
    proper = (names > 0) | own
    held = reports.by_column(weights, len(names)) * proper
    with_chief = weights * (reports.dot(held > CHIEF_SHARE * held.max(initial=0)) > 0)
    usual = float(with_chief.sum() / max(weights.sum(), 1e-9))
    if usual <= UNITY[0]:
        return np.zeros(len(posts))
    belonging = (reports.by_column(with_chief, len(names)) / usual + slight / 2) / (held + slight / 2)
    belonging = np.maximum(belonging, BELONGING * held / (STORY_SHARE * weights.sum())) * proper
    best = posts.holding(belonging[posts.columns]).largest().clip(LEAST_BELONGING, BELONGING)
    rated: Floats = np.log(BELONGING / best) * (posts.dot(names) > 0) * np.interp(usual, UNITY, (0, 1))
    return rated
