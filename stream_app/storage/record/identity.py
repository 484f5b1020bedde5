"""Which records are one post, and which of them stands. The outcome never depends on their order.

Records are related if they share an id, as their own or as `version_of`. Related records are one post if

- they have the same time and text, and under a weak id the same author;
- they have the same time or the same text, under a strong id, and no two known authors;
- the id is an address, and they have the same known author;
- one is an edit, and they have the same author, and under a weak id the same time; or
- one names the id as its `version_of`, and under a weak id they have the same author.

So are records that a chain of those joins. The latest edit stands, then the earliest time, then the highest
version.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from offline.base.kernels import Ints, Mask
from stream_app.storage.record.records import RECORD, Flag, Records, State, has, mixed

_TELLING = [name for name in RECORD.names or () if name not in ("version", "reposts", "state")]


class Ids(NamedTuple):
    """The one or two ids of each of some records."""

    rows: Ints
    keys: Ints
    times_us: Ints
    weak: Mask
    named: Mask
    """It is the record's `version_of`."""


def ids_of(records: Records) -> Ids:
    origins = np.flatnonzero(records["origin_key"])
    rows = np.concatenate([np.arange(len(records)), origins])
    return Ids(
        rows,
        np.concatenate([records["id_key"], records["origin_key"][origins]]),
        records["time_us"][rows],
        np.concatenate([has(records, Flag.WEAK_ID), has(records, Flag.WEAK_ORIGIN)[origins]]),
        np.arange(len(rows)) >= len(records),
    )


def states_of(records: Records, marked: Mask) -> tuple[Ints, Mask]:
    """Return each record's state, and whether its post is removed, given those that a removal names.

    All the records of their posts must be there. Of equal records, the first is kept.
    """
    posts = post_numbers(records)
    removed = np.bincount(posts, marked, len(records))[posts] > 0
    states = np.where(removed, State.REMOVED.value, State.STANDING.value)
    rivals = np.flatnonzero(np.bincount(posts)[posts] > 1)
    own = records[rivals]
    order = np.lexsort((~own["version"], own["id_key"], own["time_us"], -own["edited_us"], posts[rivals]))
    rivals, own = rivals[order], own[order]
    states[rivals[np.diff(posts[rivals], prepend=-1) == 0]] = State.REPLACED
    telling = np.zeros(len(rivals), bool)
    telling[np.unique(mixed(*(own[name] for name in _TELLING)), return_index=True)[1]] = True
    states[rivals[~telling]] = State.REPEATED
    return states, removed


def post_numbers(records: Records) -> Ints:
    """Number each record by the first record of its post."""
    ids = ids_of(records)
    _, groups, sizes = np.unique(ids.keys, return_inverse=True, return_counts=True)
    shared = np.flatnonzero(sizes[groups] > 1)
    ids = Ids._make(column[shared] for column in ids)
    links = [_linked(ids.rows, *rule) for rule in _rules(records[ids.rows], ids)]
    rows, hubs = np.concatenate(links, axis=1)
    posts = np.arange(len(records))
    while (posts[rows] != posts[hubs]).any():
        lowest = np.minimum(posts[rows], posts[hubs])
        np.minimum.at(posts, rows, lowest)
        np.minimum.at(posts, hubs, lowest)
        posts = posts[posts]
    return posts


def _rules(records: Records, ids: Ids) -> Iterator[tuple[Ints, Mask]]:
    """Yield a key and some hubs: records with one key are one post if a hub is among them."""
    author, text, time_us = records["author_key"], records["text_key"], records["time_us"]
    yield mixed(ids.keys, time_us, text, author * ids.weak), np.ones(len(records), bool)
    for same in (time_us, text):
        yield mixed(ids.keys, same, author), ~ids.weak
        yield mixed(ids.keys, same), ~ids.weak & (author == 0)
    yield mixed(ids.keys, author), has(records, Flag.ADDRESS) & (author != 0)
    yield mixed(ids.keys, author, time_us * ids.weak), records["edited_us"] != 0
    yield mixed(ids.keys, author * ids.weak), ids.named


def _linked(rows: Ints, keys: Ints, hubs: Mask) -> Ints:
    """Return the rows whose key has a hub, and under them that hub's row."""
    known, firsts = np.unique(keys[hubs], return_index=True)
    if not len(known):
        return np.empty((2, 0), np.int64)
    at = np.searchsorted(known[:-1], keys)
    found = known[at] == keys
    return np.stack([rows[found], rows[hubs][firsts][at[found]]])
