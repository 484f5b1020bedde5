"""Which posts are copies of one another.

Posts with the same words in the same order are copies. So is a repost that a length limit cut off,
if training saw exactly one whole post that begins with its words. Posts that merely start alike are not.
"""

from collections.abc import Iterable

import numpy as np

from offline.text.lexicon import Cuts
from offline.text.scanner import Keys
from offline.text.words import Words

_FEWEST_WORDS = 6


def find_cuts(sample: Words, everything: Iterable[Words]) -> Cuts:
    """Find the whole post, among `everything`, behind each cut-off text of the sample."""
    wanted = np.unique(sample.copy_keys[sample.cut & (np.diff(sample.indptr) >= _FEWEST_WORDS)])
    found = [np.empty((0, 2), np.uint64)]
    # Few words end a cut text, so a table of the keys' low bits rules out nearly all before the search.
    possible = np.zeros(2**20, np.bool_)
    low_bits = np.uint64(len(possible) - 1)
    possible[wanted & low_bits] = True
    for words in everything if len(wanted) else ():
        ends = np.flatnonzero(possible[words.prefixes & low_bits])
        ends = ends[np.isin(words.prefixes[ends], wanted)]
        texts = np.searchsorted(words.indptr, ends, side="right") - 1
        found.append(np.column_stack([words.prefixes[ends], words.copy_keys[texts]])[~words.cut[texts]])
    pairs = np.unique(np.concatenate(found), axis=0)
    _, first, wholes = np.unique(pairs[:, 0], return_index=True, return_counts=True)
    sure = first[(wholes == 1) & (pairs[first, 0] != pairs[first, 1])]
    return Cuts(pairs[sure, 0], pairs[sure, 1])


def copy_keys(words: Words, cuts: Cuts) -> Keys:
    """One key for each text, equal among copies."""
    if not len(cuts.keys) or not words.cut.any():
        return words.copy_keys
    places = np.searchsorted(cuts.keys[:-1], words.copy_keys)
    return np.where(cuts.keys[places] == words.copy_keys, cuts.wholes[places], words.copy_keys)
