"""Figures that change, such as a toll: a summary should give the latest that the frame has."""

import re
from collections.abc import Callable

import numpy as np

from offline.base.kernels import Floats, Ints
from stream_app.engine.grid.columns import Trait
from stream_app.engine.summaries.moments.story import MOMENT_STEPS, Untold
from stream_app.engine.summaries.moments.weights import STEM_LETTERS

LEAST_COSINE = 0.3
"""A later post can update a pick if their other words are so much alike,"""
MOST_LOSS = 1.5
"""and its score is at most so much lower."""
MOST_READ = 6

_COUNTED = re.compile(r"(?<![^\s(])(\d{1,3}(?:[,.]\d{3})+|\d+) ((?:[^\W\d_]+ ?){1,2})")
_SHORTEST_WORD = 4


def figures(text: str) -> dict[str, int]:
    """Return each whole number under the stems of the words that it counts.

    >>> figures("At least 1,200 homes flooded and 3 dead at 10:45 today")
    {'homes': 1200, 'flood': 1200, 'dead': 3}
    """
    return {
        word[:STEM_LETTERS]: int(re.sub(r"\D", "", number)[:18])
        for number, words in _COUNTED.findall(text.casefold())
        for word in words.split()
        if len(word) >= _SHORTEST_WORD
    }


def latest_telling(pick: int, untold: Untold, scores: Floats, read: Callable[[Ints], list[str]]) -> int:
    """Return the latest candidate that gives another figure for what the pick counts, or else the pick."""
    story = untold.story
    numbered = story.candidates.posts.has(Trait.NUMBER)
    if not numbered[pick]:
        return pick
    later = numbered & untold.free & (story.steps > story.steps[pick] + MOMENT_STEPS)
    later &= scores >= scores[pick] - MOST_LOSS
    if not later.any():
        return pick
    rivals = np.flatnonzero(later & (story.wording_cosines(pick) >= LEAST_COSINE))[::-1][:MOST_READ]
    own = figures(read(np.array([pick]))[0]) if len(rivals) else {}
    for rival, text in zip(rivals.tolist(), read(rivals) if own else (), strict=False):
        theirs = figures(text)
        changes = [own[stem] != theirs[stem] for stem in own.keys() & theirs.keys()]
        if changes and all(changes):
            return int(rival)
    return pick
