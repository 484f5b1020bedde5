"""Term vectors of posts, and orders of posts."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from offline.base.kernels import Floats, Ints
from offline.model.model import Model
from stream_app.engine.grid.columns import Columns


@dataclass(frozen=True, slots=True)
class Vectors:
    """Each post's tf·idf vector at unit length, as sparse rows. Common terms weigh nothing."""

    offsets: Ints
    owners: Ints
    terms: Ints
    values: Floats
    width: int

    @classmethod
    def of(cls, posts: Columns, model: Model) -> Self:
        owners = np.repeat(np.arange(len(posts)), posts.term_count)
        values = content_idf(model)[posts.terms] * posts.term_counts.astype(np.float64)
        lengths = np.sqrt(np.bincount(owners, values**2, len(posts)))
        values /= np.maximum(lengths, 1e-12)[owners]
        return cls(posts.term_offsets, owners, posts.terms, values, model.term_space)

    def cosines(self, post: int) -> Floats:
        """Return every post's cosine to this one."""
        own = slice(self.offsets[post], self.offsets[post + 1])
        return self._dot(np.bincount(self.terms[own], self.values[own], self.width))

    def cosine_sums(self, total: Floats) -> Floats:
        """Return each post's sum of cosines to a frame's others, given the sum of the frame's vectors."""
        to_itself = np.bincount(self.owners, self.values**2, len(self.offsets) - 1)
        return np.subtract(self._dot(total), to_itself)

    def _dot(self, dense: Floats | Ints) -> Floats:
        products = self.values * dense[self.terms]
        return np.bincount(self.owners, products, len(self.offsets) - 1).astype(np.float64)


def content_idf(model: Model) -> Floats:
    return np.where(model.common, np.float32(0), model.idf)


def best_first(scores: Floats | Ints) -> Ints:
    """Order posts by falling score; ties keep the order of time and id."""
    return np.argsort(-scores, kind="stable")


def first_of_each(keys: Ints, order: Ints) -> Ints:
    """Keep, of the posts in `order`, the first with each key."""
    return order[np.sort(np.unique(keys[order], return_index=True)[1])]
