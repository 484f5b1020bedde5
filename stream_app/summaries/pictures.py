"""Summaries that never show the same picture twice."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from stream_app import protocol
from stream_app.summaries.frame import Frame, Pick
from stream_app.summaries.methods import METHODS

LookOf = Callable[[int], bytes | None]
"""Gives the look of a picture by its key, or None if the picture was never opened."""


def pick_pictures(frame: Frame, method: protocol.Method, length: int, look_of: LookOf) -> Iterator[Pick]:
    """Yield picks among `frame.posts`, which all have pictures, each with a picture not shown before."""
    shown: set[int] = set()
    for pick in METHODS[method](frame, length):
        key = next((key for key in frame.posts.pictures_of(pick.post).tolist() if key not in shown), None)
        if key is not None:
            shown.add(key)
            yield replace(pick, picture_key=key, copies=int(np.sum(frame.posts.picture_keys == key)))
