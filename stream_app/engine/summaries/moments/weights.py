"""What `scripts/fit.py` fitted, and what it means for the terms of one model."""

from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import msgspec
import numpy as np

from offline.base.kernels import Floats, Ints, Mask
from offline.model.model import Model

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
STEM_LETTERS = 5
"""Terms that begin alike for so long count as one, which works in any language that inflects its endings."""
UNKNOWN_SHARE = 1e-4
SPECIFIC = 4.0
"""A term is wholly specific to the event if its share of the posts is e to this times that of others."""


class Weights(msgspec.Struct, frozen=True, kw_only=True, eq=False):
    signals: dict[str, float]
    """The weight of each feature of `signals.py`."""
    form: dict[str, float]
    """The weight of each mark of form in the report score."""
    stems: dict[str, tuple[float, float]]
    """For stems that several events use: their weight in the report score, and their share of posts."""


@cache
def shipped() -> Weights:
    return msgspec.json.decode(WEIGHTS_FILE.read_bytes(), type=Weights)


@dataclass(frozen=True, slots=True)
class Stems:
    """One value for each term id. A stem is known by the id of its most frequent term."""

    ids: Ints
    idf: Floats
    specific: Floats
    """From 0 for a stem that other events use as much, to 1 for one of this event alone."""
    names: Floats
    numbers: Mask
    own: Mask
    """The weights do not know it, so it is a word of this event or of its language."""


@lru_cache(maxsize=4)
def stems_of(model: Model, weights: Weights) -> Stems:
    first: dict[str, int] = {}
    ids = np.arange(model.term_space)
    ids[: len(model.terms)] = [
        first.setdefault(term[:STEM_LETTERS], at) for at, term in enumerate(model.terms)
    ]
    usual = np.full(model.term_space, UNKNOWN_SHARE)
    for stem in first.keys() & weights.stems.keys():
        usual[first[stem]] += weights.stems[stem][1]
    shares = np.bincount(ids, np.exp(-model.idf))[ids]
    specific = np.clip(np.log(shares / usual[ids]) / SPECIFIC, 0, 1)
    numbers = np.zeros(model.term_space, np.bool_)
    numbers[[at for stem, at in first.items() if stem[:1].isdigit()]] = True
    own = np.zeros(model.term_space, np.bool_)
    own[[first[stem] for stem in first.keys() - weights.stems.keys()]] = True
    idf = np.maximum(-np.log(shares), 0.01)
    return Stems(ids, idf, specific, model.names.astype(np.float64), numbers, own & ~numbers)
