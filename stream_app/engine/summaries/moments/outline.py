"""A frame as the method sees it: its digest, and its steps after those of the posts just before."""

from dataclasses import dataclass

import numpy as np

from offline.model.model import Model
from stream_app.engine.grid.columns import Columns
from stream_app.engine.summaries.digest import Digest, count_terms
from stream_app.engine.summaries.moments.steps import VOICES, Steps, coarsen

STEPS, STEP_VOICES = 120, 20
BACKGROUND_POSTS = 2000


@dataclass(frozen=True, eq=False)
class Outline:
    digest: Digest
    steps: Steps
    first_step: int
    """The steps before this one are background: they show what was being said already."""
    model: Model


def outline(digest: Digest, before: Columns, model: Model) -> Outline:
    """Cut a frame that has posts into steps of equal voices. At its peaks they are of equal time instead,
    so that a moment which draws a crowd does not become its own background.
    """
    own = digest.steps
    heard = np.cumsum(own.totals[:, VOICES], dtype=np.float64)
    low_us, high_us = own.first_us[np.searchsorted(heard, [heard[-1] / 4, heard[-1] * 3 / 4])].tolist()
    least_voices, least_us = max(STEP_VOICES, heard[-1] / STEPS), 2 * (high_us - low_us) // STEPS + 1
    parts = [count_terms(before, model)[1], own] if len(before) else [own]
    parts = [coarsen(part, model.term_space, least_voices, least_us) for part in parts]
    steps = Steps.joined(parts)
    return Outline(digest, steps, len(steps) - len(parts[-1]), model)
