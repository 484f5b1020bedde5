"""Pictures that differ from each other, with an index that tells which few a newcomer might copy."""

import numpy as np

from offline.base.kernels import Ints, kernel
from offline.pictures.look import SKETCH_SIDE, STEPS, Look, decode_look, encode_look
from stream_app.engine.summaries.likeness import same_picture

WORD_BITS = 22
"""A word is the steadiest bits of one half of a descriptor. Copies have many words in common."""
SLOTS = 4
"""A word that this many pictures have, as those of a logo do, tells nothing and gets no vote."""
MIN_VOTES = 6
SHORTLIST = 3
_OUTLINE_SIDE = 4
_OUTLINE_LEVELS = 3


class Album:
    """Holds at most `capacity` looks. A newcomer is compared with a shortlist, however many they are.

    While the album holds fewer than `thorough`, the shortlist is all of them.
    """

    def __init__(self, capacity: int, *, thorough: int = 0) -> None:
        self._thorough = thorough
        self._keys: list[int] = []
        self._looks: list[Look] = []
        self._holders = np.zeros((1 << WORD_BITS, SLOTS), np.uint16)
        self._outlines = np.empty((capacity, 3 + _OUTLINE_SIDE**2), np.int16)

    def file(self, key: int, look: Look) -> int:
        """Return the key of the picture that `look` copies; or, if there is none, add it and return `key`."""
        count, words, outline = len(self._keys), _words(look), _outline(look)
        votes = _votes(self._holders, words, self._outlines[:count], outline)
        listed = count if count < self._thorough else min(np.count_nonzero(votes >= MIN_VOTES), SHORTLIST)
        for other in np.argsort(-votes, kind="stable")[:listed] if listed else ():
            if same_picture(look, self._looks[other]):
                return self._keys[int(other)]
        _enter(self._holders, words, count + 1)
        self._outlines[count] = outline
        self._keys.append(key)
        self._looks.append(look)
        return key


def _outline(look: Look) -> Ints:
    """Return the mean colour and a few grey levels, by which a picture without keypoints is found."""
    step = SKETCH_SIDE // _OUTLINE_SIDE
    greys = look.sketch.reshape(_OUTLINE_SIDE, step, SKETCH_SIDE).sum(axis=1).reshape(-1, step).sum(axis=1)
    return np.array([*look.colour, *sorted((greys // step**2).tolist())], np.int16)


def _words(look: Look) -> Ints:
    even, odd = look.descriptors.view(np.int64).T
    either_way = (odd ^ -(odd & 1)) >> 1  # inverted if its first bit is set, so the same in a mirror image
    words: Ints = np.sort(np.concatenate([even, ~either_way]).astype(np.int32) & ((1 << WORD_BITS) - 1))
    return words


@kernel
def _votes(holders: Ints, words: Ints, outlines: Ints, outline: Ints) -> Ints:
    votes = np.zeros(len(outlines) + 1, np.int32)  # a free slot holds 0
    previous = -1
    for word in words:
        if word != previous and not holders[word, SLOTS - 1]:
            for slot in range(SLOTS - 1):
                votes[holders[word, slot]] += 1
        previous = word
    for other in range(len(outlines)):
        apart = 0
        for at in range(len(outline)):
            apart = max(apart, abs(outlines[other, at] - outline[at]))
            if apart > _OUTLINE_LEVELS:
                break
        else:
            votes[other + 1] += MIN_VOTES + _OUTLINE_LEVELS - apart
    return votes[1:]


@kernel
def _enter(holders: Ints, words: Ints, holder: int) -> None:
    for word in words:
        for slot in range(SLOTS):
            if holders[word, slot] == 0 or holders[word, slot] == holder:
                holders[word, slot] = holder
                break


def warm_up() -> None:
    """Compile or load the kernels, by comparing a made-up look with itself."""
    random = np.random.default_rng(0)
    sketch = random.integers(256, size=(SKETCH_SIDE, SKETCH_SIDE), dtype=np.uint8)
    keypoints = random.integers(100 * STEPS, size=(20, 4), dtype=np.uint16)
    descriptors = random.integers(1 << 64, size=(20, 2), dtype=np.uint64)
    look = decode_look(encode_look((100, 100), (0, 0, 0), sketch, keypoints, descriptors))
    assert look
    album = Album(2)
    for key in range(2):
        album.file(key, look)
