"""Removals, as marks: keys that are kept for ever. A record is removed if it bears a kept mark.

A removal by id or by author makes one mark. A removed post leaves further marks, which its reposts bear.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from offline.base.kernels import Ints
from offline.posts.post import Removal
from stream_app.engine.keys import author_keys, id_keys
from stream_app.storage.record.records import Flag, Records, has, mixed

_ID, _AUTHOR, _SOURCE = 1, 2, 3
_NOBODY = 0


def marks_asked(removals: Sequence[Removal]) -> Ints:
    ids = id_keys(pl.Series([removal.name for removal in removals if removal.by == "id"], dtype=pl.String))
    authors = author_keys([removal.name for removal in removals if removal.by == "author"])
    return np.concatenate([mixed(ids, _ID), mixed(authors[authors != _NOBODY], _AUTHOR)])


def marks_borne(records: Records) -> tuple[Ints, Ints]:
    """Return rows, and a mark that each bears."""
    quoted = records["quoted"] * (records["source_key"] == 0)  # an id says better what was reposted
    borne: list[tuple[Ints, Ints | int]] = [
        *((records[name], _ID) for name in ("id_key", "origin_key", "source_key")),
        *((records[name], _AUTHOR) for name in ("author_key", "account_key", "quoted_author_key")),
        (records["source_key"], _SOURCE),
        (quoted, records["quoted_author_key"]),
        (quoted, _NOBODY),
    ]
    rows = [np.flatnonzero(keys) for keys, _ in borne]
    marks = (
        mixed(keys[own], kind if isinstance(kind, int) else kind[own])
        for (keys, kind), own in zip(borne, rows, strict=True)
    )
    return np.concatenate(rows), np.concatenate(list(marks))


def short_marks(marks: Ints) -> Ints:
    """Return the marks' low halves, once each and ascending: enough to rule a piece of records out."""
    halves = np.sort(marks.astype("<u4"))
    return np.concatenate([halves[:1], halves[1:][halves[1:] != halves[:-1]]])


def marks_left(removed: Records) -> Ints:
    """Return the marks of the reposts of these records."""
    signed, unsigned = removed[removed["author_key"] != _NOBODY], removed[has(removed, Flag.UNSIGNED)]
    return np.concatenate(
        [
            *(mixed(keys[keys != 0], _SOURCE) for keys in (removed["id_key"], removed["origin_key"])),
            *(mixed(signed[name], signed["author_key"]) for name in ("wording", "opening")),
            *(mixed(unsigned[name], _NOBODY) for name in ("wording", "opening")),
        ]
    )
