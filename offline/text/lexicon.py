"""What a model remembers of words and texts. Importing this needs no compiler."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

TEXT_RULES = 1
"""The version of `offline.text.words`'s rules. A model only fits words that were split as in its training."""
BUCKETS = 2**16
"""Terms outside the vocabulary share this many ids after it."""
EVERYWHERE = 0xFFFF
"""The stop mask of a word that is dropped in every language."""


@dataclass(frozen=True, eq=False)
class Lexicon:
    """What training learnt about each word. The arrays run beside the ascending `keys`."""

    keys: NDArray[np.uint64]
    terms: NDArray[np.int32]
    """The word's term id, or -1 for its bucket."""
    homes: NDArray[np.int8]
    """The language that the word speaks for, or -1."""
    stops: NDArray[np.uint16]
    """Bit i is set if it is a stop word of language i."""

    @cached_property
    def index(self) -> NDArray[np.int32]:
        """Where the keys with each value of the top 16 bits start."""
        sizes = np.bincount((self.keys >> np.uint64(48)).astype(np.int64), minlength=2**16)
        return np.append(0, np.cumsum(sizes)).astype(np.int32)


@dataclass(frozen=True, eq=False)
class Cuts:
    """The ascending copy keys of cut-off reposts, and the copy key of the whole post behind each."""

    keys: NDArray[np.uint64]
    wholes: NDArray[np.uint64]
