"""Summaries that never show the same picture twice.

A picture's key already folds copies by address and by content. Here they fold by look as well, and the
method sees each picture under the key of its original, so that all its posts speak for it.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from offline.base.kernels import Ints
from offline.pictures.look import Look, decode_look
from stream_app import protocol
from stream_app.engine.grid.columns import Columns
from stream_app.engine.summaries.album import Album
from stream_app.engine.summaries.frame import Frame, Pick
from stream_app.engine.summaries.methods import SELECTORS
from stream_app.engine.summaries.vectors import best_first

LookOf = Callable[[int], bytes | None]
"""Gives the look of a picture by its key, or None if the picture was never opened."""

FOLDED_PICTURES = 2000
"""So many of the frame's most posted pictures are folded beforehand; the others only if they are picked."""
THOROUGH_PICKS = 50
"""So many picks are each compared with all before them, whatever the index says."""


def pick_pictures(frame: Frame, method: protocol.Method, length: int, look_of: LookOf) -> list[Pick]:
    """Pick up to `length` different pictures among `frame.posts`, which all have some; the best first."""
    posts = frame.posts
    folded = replace(posts, picture_keys=_originals(posts.picture_keys, look_of))
    if method == "popular":  # what counts is how often the picture was posted, under whatever words
        folded = replace(folded, copy_key=folded.picture_keys[posts.picture_offsets[:-1]])
    pictures = len(np.unique(folded.picture_keys))
    shown = Album(length, thorough=THOROUGH_PICKS)
    picks: dict[int, Pick] = {}
    shown_as: dict[int, int] = {}
    for pick, at in _offers(SELECTORS[method](frame.holding(folded), length), folded):
        key, original = int(posts.picture_keys[at]), int(folded.picture_keys[at])
        look = _look(key, look_of)
        shown_as[original] = shown.file(original, look) if look else original
        picks.setdefault(shown_as[original], replace(pick, picture_key=key))
        if len(picks) == length or len(shown_as) == pictures:
            break
    carriers = _count_carriers(folded, shown_as)
    return [replace(pick, copies=carriers[original]) for original, pick in picks.items()]


def _look(key: int, look_of: LookOf) -> Look | None:
    return decode_look(look_of(key) or b"")


def _originals(keys: Ints, look_of: LookOf) -> Ints:
    """Replace each key by that of the most posted picture with the same look."""
    distinct, firsts, places, counts = np.unique(keys, True, True, True)
    album, originals = Album(FOLDED_PICTURES), distinct.copy()
    for at in np.lexsort((firsts, -counts))[:FOLDED_PICTURES]:
        if look := _look(int(distinct[at]), look_of):
            originals[at] = album.file(int(distinct[at]), look)
    return originals[places]


def _offers(ranked: Iterator[Pick], posts: Columns) -> Iterator[tuple[Pick, int]]:
    """Offer every picture once: a pick, and the picture's index in `posts.picture_keys`.

    A post waits if an earlier one carries any of its pictures. A post comes twice only when nothing is left
    but its further pictures.
    """
    keys, offsets = posts.picture_keys.tolist(), posts.picture_offsets.tolist()
    offered: set[int] = set()
    carried: set[int] = set()
    taken: list[Pick] = []
    waiting: list[Pick] = []
    for pick in _then_the_rest(ranked, posts):
        own = keys[offsets[pick.post] : offsets[pick.post + 1]]
        if carried.isdisjoint(own):
            carried.update(own)
            offered.add(own[0])
            taken.append(pick)
            yield pick, offsets[pick.post]
        elif not offered.issuperset(own):
            waiting.append(pick)
    waiting += taken
    while waiting:
        turn, waiting = waiting, []
        for pick in turn:
            for at in range(offsets[pick.post], offsets[pick.post + 1]):
                if keys[at] not in offered:
                    offered.add(keys[at])
                    waiting.append(pick)
                    yield pick, at
                    break


def _then_the_rest(ranked: Iterator[Pick], posts: Columns) -> Iterator[Pick]:
    """A method takes one post of each text, but posts with one text may have different pictures."""
    left = np.ones(len(posts), np.bool_)
    for pick in ranked:
        pick = replace(pick, posts=posts, post=posts.place_of(pick.posts, pick.post))
        left[pick.post] = False
        yield pick
    order = best_first(posts.reposts)
    yield from (Pick(posts, post, 0.0) for post in order[left[order]].tolist())


def _count_carriers(posts: Columns, shown_as: dict[int, int]) -> Counter[int]:
    """Count, for each picture that is shown, the posts that carry it or a copy."""
    among = np.isin(posts.picture_keys, np.array(list(shown_as), np.uint64))
    owners = np.repeat(np.arange(len(posts)), posts.picture_count)[among].tolist()
    pairs = set(zip(owners, map(shown_as.get, posts.picture_keys[among].tolist()), strict=True))
    return Counter(original for _, original in pairs if original is not None)
