"""A digest: what the default method needs of a run of posts, in a size that does not grow with them.

Digests of consecutive runs merge into one of the same kind, so a frame of any size is answered from a few.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from offline.base.arrays import Arrays, pack_arrays, unpack_arrays
from offline.base.kernels import Floats, Ints
from offline.model.model import Model
from stream_app.engine.grid.columns import FIELDS, Columns
from stream_app.engine.summaries.moments.shortlist import Sample, merge_samples, shortlist
from stream_app.engine.summaries.moments.steps import (
    POSTS,
    REPORTS,
    VOICES,
    Steps,
    coarsen,
    prune,
    single_steps,
)
from stream_app.engine.summaries.moments.surprise import rises
from stream_app.engine.summaries.moments.voices import Texts, find_texts, fold_copies

STEPS, STEP_VOICES, ENTRIES = 200, 10, 8000
LEAST_REPORT = 0.15
"""Added to each report score in the steps. Where few posts read as reports, a handful would make a surge."""


@dataclass(frozen=True, eq=False)
class Digest:
    steps: Steps
    sample: Sample
    candidates: Texts


def make_digest(posts: Columns, model: Model) -> Digest:
    """Digest posts that stand by time and then id."""
    return _bounded(join_digests([posts], model), model)


def merge_digests(parts: Sequence[Digest], model: Model) -> Digest:
    """Merge the digests of consecutive runs of posts."""
    if len(parts) <= 1:
        return parts[0] if parts else make_digest(Columns.joined([]), model)
    return _bounded(join_digests(parts, model), model)


def full_digest(posts: Columns, model: Model) -> Digest:
    """Return a digest that leaves out only campaigns, and those only if there is something else."""
    at, texts = find_texts(posts)
    kept = texts.without_campaigns()
    return Digest(steps_of(posts, at, texts, model), Sample(kept, 0.0), kept)


def steps_of(posts: Columns, at: Ints, texts: Texts, model: Model) -> Steps:
    """Count the terms of some posts, given what `find_texts` finds in them."""
    weights: Floats = np.zeros((len(posts), 3), np.float32)
    weights[:, POSTS], weights[at, VOICES] = 1, texts.voices
    weights[at, REPORTS] = texts.voices * (texts.reports + LEAST_REPORT)
    return _fewer(single_steps(posts, weights), model)


def join_digests(pieces: Iterable[Digest | Columns], model: Model) -> Digest:
    """Join consecutive digests or runs of posts: draw one sample, and keep all the steps and candidates."""
    parts = [piece if isinstance(piece, Digest) else full_digest(piece, model) for piece in pieces]
    candidates = parts[0].candidates
    if len(parts) > 1:
        at, folded = fold_copies(Texts.joined([part.candidates for part in parts]))
        candidates = folded.without_campaigns(at)
    steps = Steps.joined([part.steps for part in parts])
    return Digest(steps, merge_samples([part.sample for part in parts]), candidates)


def encode_digest(digest: Digest) -> bytes:
    arrays = {"threshold": np.array([digest.sample.threshold])} | _named("steps", digest.steps)
    for name, texts in (("sample", digest.sample.texts), ("candidates", digest.candidates)):
        arrays |= _named(name, texts) | {
            f"{name}.posts.{field}": getattr(texts.posts, field) for field in FIELDS
        }
    return pack_arrays(arrays)


def decode_digest(data: bytes) -> Digest:
    # Kernels would be compiled anew for arrays that are read-only.
    arrays = {name: array.copy() for name, array in unpack_arrays(data).items()}
    sample, candidates = (
        Texts(Columns.of(_under(f"{name}.posts", arrays)), **_under(name, arrays))
        for name in ("sample", "candidates")
    )
    return Digest(Steps(**_under("steps", arrays)), Sample(sample, float(arrays["threshold"][0])), candidates)


def _bounded(digest: Digest, model: Model) -> Digest:
    steps = prune(_fewer(digest.steps, model), ENTRIES)
    surprises = rises(steps, REPORTS, model).surprise
    return Digest(steps, digest.sample, shortlist(digest.candidates, digest.sample, steps, surprises, model))


def _fewer(steps: Steps, model: Model) -> Steps:
    least_voices = max(STEP_VOICES, steps.totals[:, VOICES].sum(dtype=np.float64) / STEPS)
    return coarsen(steps, model.term_space, least_voices)


def _named(prefix: str, part: Steps | Texts) -> dict[str, Any]:
    return {
        f"{prefix}.{field.name}": getattr(part, field.name) for field in fields(part) if field.name != "posts"
    }


def _under(prefix: str, arrays: Arrays) -> dict[str, Any]:
    return {
        name.rpartition(".")[2]: array for name, array in arrays.items() if name.rpartition(".")[0] == prefix
    }
