"""From a frame's outline to its picks."""

from collections.abc import Callable, Iterator

import numpy as np

from offline.base.kernels import Ints
from stream_app.engine.grid.columns import Columns
from stream_app.engine.summaries.moments.choice import Scorer, choose
from stream_app.engine.summaries.moments.figures import latest_telling
from stream_app.engine.summaries.moments.story import Untold

Read = Callable[[Columns], list[str]]


def pick_posts(scorer: Scorer, read: Read, *, lead: bool = False) -> Iterator[tuple[int, float]]:
    """Yield candidates with their scores, the best first. With `lead`, the first says what happened.

    A pick gives way to a later telling of its figures. The lead stays, and that telling follows it.
    """
    story, untold = scorer.story, Untold(scorer.story)

    def texts(candidates: Ints) -> list[str]:
        return read(story.candidates.posts.take(candidates))

    for best, scores, leads in choose(scorer, untold, lead=lead):
        latest = latest_telling(best, untold, scores, texts)
        for pick in dict.fromkeys([best, latest] if leads and not untold.picks else [latest]):
            if untold.free[pick]:
                yield pick, float(np.exp(scores[pick]))
                untold.tell(pick)
