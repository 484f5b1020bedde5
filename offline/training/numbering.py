"""Topic numbers that last when an event's model is trained again."""

from dataclasses import replace

import msgspec
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array

from offline.base.kernels import Floats
from offline.model.model import Model, Topics

_CARRIED_OVER = 0.3
"""The least cosine between the terms' weights in a new topic and in the old one that it continues."""


def keep_numbers(new: Model, old: Model) -> Model:
    """Return `new` with each topic under the number of the old topic whose terms it carries over.

    The other topics take numbers that `old` did not have, and then those that fell free. If a number to keep
    lies past the new model's last, empty topics fill the gap.
    """
    cosines = _cosines(new, old)
    cosines[cosines < _CARRIED_OVER] = 0
    heirs, kept = linear_sum_assignment(cosines, maximize=True)
    paired = cosines[heirs, kept] > 0
    heirs, kept = heirs[paired], kept[paired]
    count = max(new.topic_count, int(kept.max(initial=0)) + 1)
    free = np.setdiff1d(np.arange(count), kept)
    free = free[np.argsort(np.isin(free, old.topics.topics), kind="stable")]
    numbers = np.empty(new.topic_count, np.int16)
    numbers[heirs] = kept
    numbers[np.setdiff1d(np.arange(new.topic_count), heirs)] = free[: new.topic_count - len(heirs)]

    renamed = numbers[new.topics.topics]
    order = np.lexsort((renamed, new.topics.terms))
    return replace(
        new,
        settings=msgspec.structs.replace(new.settings, topics=count),
        topics=Topics(new.topics.indptr, renamed[order], new.topics.weights[order]),
        phrases=np.column_stack([numbers[new.phrases[:, 0]], new.phrases[:, 1:]]),
    )


def _cosines(new: Model, old: Model) -> Floats:
    """New topics × old topics. Terms are paired by their spelling, since their ids differ."""
    columns = {term: column for column, term in enumerate(dict.fromkeys([*new.terms, *old.terms]))}

    def directions(model: Model) -> csr_array:
        matrix = model.topics
        weights = matrix.weights.astype(np.float64)
        lengths = np.sqrt(np.bincount(matrix.topics, weights**2))
        places = np.array([columns[term] for term in model.terms], np.int64)[matrix.terms]
        shape = (model.topic_count, len(columns))
        return csr_array((weights / lengths[matrix.topics], (matrix.topics, places)), shape)

    return np.asarray((directions(new) @ directions(old).T).toarray())
