"""The stored form of a picture's features: written where the files are, compared where they are not."""

import struct
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

VERSION = 1
MAX_KEYPOINTS = 400
SKETCH_SIDE = 96
STEPS = 16
"""Each field of a keypoint is stored in sixteenths of a pixel or degree."""

_HEADER = struct.Struct("<BHH3B")


class Look(NamedTuple):
    data: bytes
    """The stored form, of which the arrays are views."""
    width: int
    height: int
    colour: tuple[int, int, int]
    """The mean red, green and blue."""
    sketch: NDArray[np.uint8]
    """The whole picture in grey, squeezed into a square of SKETCH_SIDE."""
    keypoints: NDArray[np.uint16]
    """A row each: x, y, size and angle, in STEPS. The most telling come first."""
    descriptors: NDArray[np.uint64]
    """A row each: 64 bits that a mirror leaves alone, and 64 that it inverts."""


def encode_look(
    size: tuple[int, int],
    colour: Sequence[int],
    sketch: NDArray[np.uint8],
    keypoints: NDArray[np.uint16],
    descriptors: NDArray[np.uint64],
) -> bytes:
    header = _HEADER.pack(VERSION, *size, *colour)
    arrays = (sketch, keypoints.astype("<u2"), descriptors.astype("<u8"))
    return header + b"".join(array.tobytes() for array in arrays)


def decode_look(data: bytes) -> Look | None:
    """Return None unless `data` is a whole look of this version. Any producer may have written it."""
    keypoints_at = _HEADER.size + SKETCH_SIDE**2
    count, rest = divmod(len(data) - keypoints_at, 4 * 2 + 2 * 8)
    if rest or not 0 <= count <= MAX_KEYPOINTS:
        return None
    version, width, height, red, green, blue = _HEADER.unpack_from(data)
    if version != VERSION or not width or not height:
        return None
    return Look(
        data,
        width,
        height,
        (red, green, blue),
        np.frombuffer(data, np.uint8, SKETCH_SIDE**2, _HEADER.size).reshape(SKETCH_SIDE, SKETCH_SIDE),
        np.frombuffer(data, "<u2", 4 * count, keypoints_at).reshape(count, 4),
        np.frombuffer(data, "<u8", 2 * count, keypoints_at + 8 * count).reshape(count, 2),
    )
