"""Figures that change, such as a toll: a summary should give the latest that the frame has."""

import re
from collections.abc import Callable

import numpy as np

from offline.base.kernels import Floats, Ints
from stream_app.engine.grid.columns import Trait
from stream_app.engine.summaries.moments.story import MOMENT_STEPS, Untold
from stream_app.engine.summaries.moments.weights import STEM_LETTERS, shipped
from stream_app.engine.summaries.vectors import best_first

LEAST_COSINE = 0.3
"""A later post can update a pick if their other words are so much alike,"""
MOST_LOSS, MOMENT_LOSS = 1.5, 2.0
"""and its score is at most so much lower, or more beside a great moment: an update seldom surges."""
MOST_READ = 4
"""So many of the latest of those are read, and so many of the best."""

_COUNTED = re.compile(r"(?<![^\s(])(\d{1,3}(?:[,.]\d{3})+|\d+) ((?:[^\W\d_]+ ?){1,3})")
_SHORTEST_WORD = 4


def figures(text: str) -> dict[str, int]:
    """Return each whole number under the stems that say what it counts: those after it that read as a report.

    >>> figures("At least 3 people were killed at 10:45, and 1,200 injured")
    {'kille': 3, 'injur': 1200}
    """
    found, known = dict[str, int](), shipped().stems
    for number, words in _COUNTED.findall(text.casefold()):
        stems = [word[:STEM_LETTERS] for word in words.split() if len(word) >= _SHORTEST_WORD]
        weights = {stem: max(known[stem][0], 0) if stem in known else 0 for stem in stems}
        telling = (stem for stem in stems if 2 * weights[stem] >= max(weights.values()))
        found |= dict.fromkeys(telling, int(re.sub(r"\D", "", number)[:18]))
    return found


def latest_telling(
    pick: int, untold: Untold, scores: Floats, read: Callable[[Ints], list[str]], factor: float = 1
) -> int:
    """Return the best candidate with the latest figure for what the pick counts, if it changed so much."""
    story = untold.story
    numbered = story.candidates.posts.has(Trait.NUMBER)
    if not numbered[pick]:
        return pick
    later = numbered & untold.free & (story.steps > story.steps[pick] + MOMENT_STEPS)
    later &= scores >= scores[pick] - MOST_LOSS - MOMENT_LOSS * story.greatness[pick]
    if not later.any():
        return pick
    rivals = np.flatnonzero(later & (story.wording_cosines(pick) >= LEAST_COSINE))
    own = figures(read(np.array([pick]))[0]) if len(rivals) else {}
    if not own:
        return pick
    rivals = np.union1d(rivals[-MOST_READ:], rivals[best_first(scores[rivals])[:MOST_READ]])
    updates = {}
    for rival, text in zip(rivals.tolist(), read(rivals), strict=True):
        theirs = {(stem, figure) for stem, figure in figures(text).items() if stem in own}
        if theirs and all(max(new, own[stem]) > factor * min(new, own[stem]) for stem, new in theirs):
            updates[rival] = theirs
    latest = updates[max(updates)] if updates else set()
    return max(
        (rival for rival in updates if updates[rival] & latest), key=lambda at: scores[at], default=pick
    )
