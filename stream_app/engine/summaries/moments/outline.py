"""A frame as the method sees it: its steps after some background, its reports and its candidates."""

from dataclasses import dataclass

import numpy as np

from offline.base.kernels import Floats
from offline.model.model import Model
from stream_app.engine.grid.columns import Columns
from stream_app.engine.summaries.digest import Digest, steps_of
from stream_app.engine.summaries.moments.shortlist import CANDIDATES, Sample, shortlist
from stream_app.engine.summaries.moments.steps import REPORTS, VOICES, Steps, coarsen
from stream_app.engine.summaries.moments.surprise import rises
from stream_app.engine.summaries.moments.voices import Texts, find_texts

STEPS, STEP_VOICES = 120, 20
BACKGROUND_POSTS = 2000


@dataclass(frozen=True, eq=False)
class Outline:
    model: Model
    steps: Steps
    first_step: int
    """The steps before this one are background: they show what was being said already."""
    surprises: Floats
    """Of each entry of the steps, counting reports."""
    sample: Sample
    candidates: Texts


def outline(digest: Digest, before: Columns, model: Model, size: int = CANDIDATES) -> Outline:
    """Cut a frame that has posts into steps of equal voices, and keep up to `size` candidates.

    At its peaks the steps are of equal time instead, or a moment that draws a crowd would become its own
    background.
    """
    own = digest.steps
    heard = np.cumsum(own.totals[:, VOICES], dtype=np.float64)
    low_us, high_us = own.first_us[np.searchsorted(heard, [heard[-1] / 4, heard[-1] * 3 / 4])].tolist()
    least_voices, least_us = max(STEP_VOICES, heard[-1] / STEPS), 2 * (high_us - low_us) // STEPS + 1
    parts, texts = [own], digest.candidates
    if len(before):
        at, earlier = find_texts(before)
        parts, texts = [steps_of(before, at, earlier, model), own], texts.without_bots_of(earlier)
    parts = [coarsen(part, model.term_space, least_voices, least_us) for part in parts]
    steps = Steps.joined(parts)
    surprises = rises(steps, REPORTS, model).surprise
    candidates = shortlist(texts, digest.sample, steps, surprises, model, size, opening=not len(before))
    return Outline(model, steps, len(steps) - len(parts[-1]), surprises, digest.sample, candidates)
