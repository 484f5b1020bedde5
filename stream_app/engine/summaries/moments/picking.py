"""The greedy choice: take the candidate with the best score, spend what it tells, and score again."""

from collections.abc import Callable, Iterator

import numpy as np

from offline.base.kernels import Floats, Ints
from stream_app.engine.grid.columns import Columns
from stream_app.engine.summaries.moments.figures import latest_telling
from stream_app.engine.summaries.moments.lead import lead_scores
from stream_app.engine.summaries.moments.scoring import Scorer
from stream_app.engine.summaries.moments.story import Untold

Read = Callable[[Columns], list[str]]
LEAD_UPDATE = 1.3
"""A figure of the lead is worth a post of its own once it has changed by this factor."""


def pick_posts(scorer: Scorer, read: Read, *, lead: bool = False) -> Iterator[tuple[int, float]]:
    """Yield candidates with their scores, the best first. With `lead`, the first says what happened.

    A pick gives way to a later telling of its figures. The lead stays, and that telling follows it.
    """
    story, untold = scorer.story, Untold(scorer.story)

    def texts(candidates: Ints) -> list[str]:
        return read(story.candidates.posts.take(candidates))

    while untold.free.any():
        scores = scorer(untold)
        leading = lead_scores(story, scores) if lead and not untold.picks else None
        best = _best(untold, scores if leading is None else leading)
        latest = latest_telling(best, untold, scores, texts, 1 if leading is None else LEAD_UPDATE)
        for pick in [latest] if leading is None else [best, latest]:
            if untold.free[pick]:
                yield pick, float(np.exp(scores[pick]))
                untold.tell(pick)


def _best(untold: Untold, scores: Floats) -> int:
    return int(np.argmax(np.where(untold.free, scores, -np.inf)))
