"""A digest: what the default method needs of a run of posts, in a size that does not grow with them.

Digests of consecutive runs merge into one of the same kind, so a frame of any size is answered from a few.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from offline.base.arrays import Arrays, pack_arrays, unpack_arrays
from offline.base.kernels import Floats
from offline.model.model import Model
from stream_app.engine.grid.columns import FIELDS, Columns
from stream_app.engine.summaries.moments.shortlist import Sample, draw, merge_samples, shortlist
from stream_app.engine.summaries.moments.steps import (
    POSTS,
    REPORTS,
    VOICES,
    Steps,
    coarsen,
    prune,
    single_steps,
)
from stream_app.engine.summaries.moments.voices import Texts, find_texts, merge_texts

CANDIDATES = 500
STEPS, STEP_VOICES, ENTRIES = 300, 10, 40_000


@dataclass(frozen=True, eq=False)
class Digest:
    steps: Steps
    sample: Sample
    candidates: Texts


def make_digest(posts: Columns, model: Model, candidates: int = CANDIDATES) -> Digest:
    """Digest posts that stand by time and then id."""
    texts, steps = count_terms(posts, model)
    sample = draw(texts)
    return Digest(steps, sample, shortlist(texts, sample, steps, model, candidates))


def count_terms(posts: Columns, model: Model) -> tuple[Texts, Steps]:
    at, texts = find_texts(posts)
    weights: Floats = np.zeros((len(posts), 3), np.float32)
    weights[:, POSTS], weights[at, VOICES], weights[at, REPORTS] = (
        1,
        texts.voices,
        texts.voices * texts.reports,
    )
    return texts, _bounded(single_steps(posts, weights), model)


def merge_digests(parts: Sequence[Digest], model: Model, candidates: int = CANDIDATES) -> Digest:
    """Merge the digests of consecutive runs of posts."""
    if len(parts) <= 1:
        return parts[0] if parts else make_digest(Columns.joined([]), model)
    steps = _bounded(Steps.joined([part.steps for part in parts]), model)
    sample = merge_samples([part.sample for part in parts])
    texts = merge_texts([part.candidates for part in parts])
    return Digest(steps, sample, shortlist(texts, sample, steps, model, candidates))


def encode_digest(digest: Digest) -> bytes:
    arrays = {"threshold": np.array([digest.sample.threshold])} | _named("steps", digest.steps)
    for name, texts in (("sample", digest.sample.texts), ("candidates", digest.candidates)):
        arrays |= _named(name, texts) | {
            f"{name}.posts.{field}": getattr(texts.posts, field) for field in FIELDS
        }
    return pack_arrays(arrays)


def decode_digest(data: bytes) -> Digest:
    arrays = {
        name: array.copy() for name, array in unpack_arrays(data).items()
    }  # kernels are compiled for these
    sample, candidates = (
        Texts(Columns.of(_under(f"{name}.posts", arrays)), **_under(name, arrays))
        for name in ("sample", "candidates")
    )
    return Digest(Steps(**_under("steps", arrays)), Sample(sample, float(arrays["threshold"][0])), candidates)


def _bounded(steps: Steps, model: Model) -> Steps:
    least_voices = max(STEP_VOICES, steps.totals[:, VOICES].sum(dtype=np.float64) / STEPS)
    return prune(coarsen(steps, model.term_space, least_voices), ENTRIES)


def _named(prefix: str, part: Steps | Texts) -> dict[str, Any]:
    return {
        f"{prefix}.{field.name}": getattr(part, field.name) for field in fields(part) if field.name != "posts"
    }


def _under(prefix: str, arrays: Arrays) -> dict[str, Any]:
    return {
        name.rpartition(".")[2]: array for name, array in arrays.items() if name.rpartition(".")[0] == prefix
    }
