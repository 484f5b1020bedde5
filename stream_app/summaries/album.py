"""Pictures that differ from each other, with an index that tells which few a newcomer might copy."""

import numpy as np
from numpy.typing import NDArray

from offline.compiled import Ints, kernel
from offline.look import SKETCH_SIDE, Look
from stream_app.summaries.likeness import same_picture

WORD_BITS = 20
"""A word is a run of the descriptor bits that a mirror leaves alone. Copies have many words in common."""
WORDS_A_KEYPOINT = 2
SLOTS = 4
"""A word that this many pictures have, as those of a logo do, tells nothing and gets no vote."""
MIN_VOTES = 8
SHORTLIST = 3
_OUTLINE_SIDE = 4
_OUTLINE_LEVELS = 3


class Album:
    """Holds at most `capacity` looks. A newcomer is compared with a shortlist, however many they are."""

    def __init__(self, capacity: int) -> None:
        self._keys: list[int] = []
        self._looks: list[Look] = []
        self._holders = np.zeros((1 << WORD_BITS, SLOTS), np.uint16)
        self._outlines = np.empty((capacity, 3 + _OUTLINE_SIDE**2), np.int16)

    def file(self, key: int, look: Look, *, at_least: int = 0) -> int:
        """Return the key of the picture that `look` copies; or, if there is none, add it and return `key`.

        It is compared with the `at_least` likeliest, however unlikely they are.
        """
        count, outline = len(self._keys), _outline(look)
        votes = _votes(self._holders, look.descriptors, self._outlines[:count], outline)
        listed = max(at_least, min(np.count_nonzero(votes >= MIN_VOTES), SHORTLIST))
        for other in np.argsort(-votes, kind="stable")[:listed] if listed else ():
            if same_picture(look, self._looks[other]):
                return self._keys[int(other)]
        _enter(self._holders, look.descriptors, count + 1)
        self._outlines[count] = outline
        self._keys.append(key)
        self._looks.append(look)
        return key


def _outline(look: Look) -> Ints:
    """Return the mean colour and a few grey levels, by which a picture without keypoints is found."""
    step = SKETCH_SIDE // _OUTLINE_SIDE
    greys = look.sketch.reshape(_OUTLINE_SIDE, step, SKETCH_SIDE).sum(axis=1).reshape(-1, step).sum(axis=1)
    return np.array([*look.colour, *sorted((greys // step**2).tolist())], np.int16)


@kernel
def _word(bits: np.uint64, number: int) -> int:
    return int(np.int64(bits) >> (number * WORD_BITS)) & ((1 << WORD_BITS) - 1)


@kernel
def _votes(holders: Ints, descriptors: NDArray[np.uint64], outlines: Ints, outline: Ints) -> Ints:
    votes = np.zeros(len(outlines) + 1, np.int32)  # a free slot holds 0
    for keypoint in range(len(descriptors)):
        for number in range(WORDS_A_KEYPOINT):
            slots = holders[_word(descriptors[keypoint, 0], number)]
            if not slots[SLOTS - 1]:
                for holder in slots:
                    votes[holder] += 1
    for other in range(len(outlines)):
        apart = 0
        for at in range(len(outline)):
            apart = max(apart, abs(outlines[other, at] - outline[at]))
        if apart <= _OUTLINE_LEVELS:
            votes[other + 1] += MIN_VOTES + _OUTLINE_LEVELS - apart
    return votes[1:]


@kernel
def _enter(holders: Ints, descriptors: NDArray[np.uint64], holder: int) -> None:
    for keypoint in range(len(descriptors)):
        for number in range(WORDS_A_KEYPOINT):
            slots = holders[_word(descriptors[keypoint, 0], number)]
            for slot in range(SLOTS):
                if slots[slot] == 0 or slots[slot] == holder:
                    slots[slot] = holder
                    break
