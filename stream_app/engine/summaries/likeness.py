"""Do two looks show the same picture?

Matching keypoints only propose how one picture might lie on the other. They are the same picture if, laid
so, most of their detail agrees. A shared logo, caption or frame passes the first step and fails the second.
A picture too plain for keypoints is a copy only if its pixels are nearly equal.
"""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from offline.base.kernels import Floats
from offline.pictures.look import MAX_KEYPOINTS, Look
from stream_app.engine.summaries.alignment import agreement, fit, largest_consensus, match, warp

QUICK_KEYPOINTS = 100
"""Most copies show themselves on these first few, at a sixteenth of the cost."""
MIN_MATCHES = 10
MAX_MAPS = 3
"""A logo or a caption may give the best map, and the picture under it only the next."""
MIN_OVERLAP = 0.3
"""Of the picture that shows less."""
MIN_PART = 0.08
"""Of the picture that shows more."""
MAX_CHANGED = 0.5
"""The share of the detail that captions and retouching may change, in a picture that is full of detail."""
FULL_OF_DETAIL = 0.6
COLOUR_LEVELS = 4
GREY_LEVELS = 40
MEAN_GREY_LEVELS = 2


def same_picture(first: Look, second: Look) -> bool:
    """Tell whether one is a copy of the other, however cropped, resized, turned, mirrored, tinted or framed.

    The answer does not depend on their order.
    """
    first, second = sorted((first, second), key=lambda look: look.data)
    maps = chain(_maps(first, second, QUICK_KEYPOINTS), _maps(first, second, MAX_KEYPOINTS))
    return any(_agree(first, second, mapping) for mapping in maps) or _nearly_equal(first, second)


def _nearly_equal(first: Look, second: Look) -> bool:
    if any(abs(one - other) > COLOUR_LEVELS for one, other in zip(first.colour, second.colour, strict=True)):
        return False
    one, other = first.sketch.astype(np.int16), second.sketch
    for turned in (other, other.T):
        for laid in (turned, turned[:, ::-1], turned[::-1], turned[::-1, ::-1]):
            apart = np.abs(one - laid)
            if apart.max() <= GREY_LEVELS and apart.mean() <= MEAN_GREY_LEVELS:
                return True
    return False


def _maps(first: Look, second: Look, keypoints: int) -> Iterator[Floats]:
    """Yield the maps between the pictures that enough matches support, the best supported first."""
    matches = match(first.descriptors[:keypoints], second.descriptors[:keypoints])
    for _ in range(MAX_MAPS):
        if len(matches) < MIN_MATCHES:
            return
        matches = matches[np.argsort(matches[:, 0], kind="stable")]
        here = first.keypoints[matches[:, 1]].astype(np.int64)
        there = second.keypoints[matches[:, 2]].astype(np.int64)
        chosen = largest_consensus(here, there, matches[:, 3].copy())
        if np.count_nonzero(chosen) < MIN_MATCHES:
            return
        mapping, inliers = fit(here, there, chosen)
        if np.count_nonzero(inliers) >= MIN_MATCHES:
            yield mapping
            chosen = inliers
        matches = matches[~chosen]


def _agree(first: Look, second: Look, mapping: Floats) -> bool:
    """Compare the pixels on the grid of the picture that shows more, where neither has to be enlarged."""
    (a, b, c), (d, e, f) = mapping.tolist()
    zoom = abs(a * e - b * d) * (first.width * first.height) / (second.width * second.height)
    if not MIN_PART < zoom < 1 / MIN_PART:
        return False
    if zoom < 1:
        mapping = np.array([[e, -b, b * f - c * e], [-d, a, c * d - a * f]]) / (a * e - b * d)
        first, second, zoom = second, first, 1 / zoom
    seen = warp(second.sketch, mapping, (first.width, first.height), (second.width, second.height))
    covered, detailed, changed = agreement(first.sketch, seen)
    # On a nearly empty picture, such as a card with a line of text, a changed word makes another picture.
    allowed = MAX_CHANGED * min(detailed / FULL_OF_DETAIL, 1) ** 2
    return bool(covered >= MIN_PART and covered * zoom >= MIN_OVERLAP and changed < allowed)
