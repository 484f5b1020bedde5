"""Whether the latest posts hold a new moment, and which of them tells it.

As in a summary, a moment is a surge of one term's voices, with the terms that rose in the same posts:

strength = surprise · √(the mean report score of the term's texts)

Windows are counted in posts, so they last half a minute in a match and hours in slow news.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from offline.base.kernels import Floats, Ints, Mask
from offline.base.times import MINUTE_US, SECOND_US
from stream_app.engine.alerts.screen import SHARE, Screen
from stream_app.engine.alerts.window import Window, texts_of
from stream_app.engine.grid.columns import Columns, Trait
from stream_app.engine.summaries.moments.finding import LEAST_SURPRISE
from stream_app.engine.summaries.moments.surges import FEWEST_POSTS, TERMS, TOGETHER

WINDOW_POSTS = (300, 75)
WINDOW_US = 30 * SECOND_US
"""A window has so many posts, and lasts at least this long. It is at most a third of all the posts."""
HISTORY_WINDOWS = 16
FIRST_POSTS = 60
STRENGTH = 17.0
"""What an alert takes at sensitivity 1."""
REST_WINDOWS, REST_US = 4, 5 * MINUTE_US
"""A moment that was told covers its echoes for so many of the longest windows, and at least so long."""
RETOLD, RETOLD_AT_ONCE = 0.5, 0.2
"""A surge is an echo if this share of its voices have a told moment's terms; the second, within a window."""
RETOLD_TERMS = 2
"""So is a surge whose post has so many of them."""
CORE_TERMS = 3
"""After a window, its post must also have one of so many strongest terms of the moment."""
NAME_FACTOR = 3.0
"""A post should say who or where, so a name that rose counts for more in it than another term."""
UNSURE_FACTOR = 0.6
TELLERS = 5
"""So many posts stand by to tell a moment, should the better ones be withdrawn."""

_UNSURE = Trait.REPLY | Trait.QUOTE | Trait.QUESTION | Trait.CUT | Trait.PLEA
_LEADS = 20


class Told(msgspec.Struct, array_like=True):
    """A moment that had its alert. Terms are hashes."""

    at_us: int
    terms: list[int]
    """The strongest first. The terms of its echoes are added."""
    also: list[int]
    """What else rose among the terms of its post."""


@dataclass(frozen=True, slots=True)
class Surge:
    start_us: int
    told: Told
    tellers: Columns
    """The texts that tell it best, the best first."""
    strength: float


def may_surge(screen: Screen, rows: Ints, at_us: int, told: Sequence[Told], sensitivity: float) -> bool:
    """Tell cheaply whether `find_surge` is worth asking about these rows of the screen's posts."""
    times_us = screen.posts.time_us[rows]
    if not (starts_us := _window_starts(times_us, at_us)):
        return False
    silent = [term for moment in _recent(told, times_us, at_us) for term in moment.terms]
    strength = screen.strength(rows, times_us.searchsorted(starts_us).tolist(), silent)
    return strength >= SHARE * STRENGTH / sensitivity


def find_surge(
    posts: Columns, at_us: int, told: Sequence[Told], sensitivity: float, names: Sequence[int] = ()
) -> Surge | None:
    """Look at the posts up to a time, in order and with hashed terms. Echoes add their terms to `told`."""
    if not (starts_us := _window_starts(posts.time_us, at_us)):
        return None
    recent, texts = _recent(told, posts.time_us, at_us), texts_of(posts)
    voices = texts.voices * ~texts.campaigning()
    for start_us in starts_us:
        window = Window.of(texts, voices, start_us)
        if surge := next(_surges(window, at_us, recent, STRENGTH / sensitivity, names), None):
            return surge
    return None


def window_sizes(times_us: Ints, at_us: int) -> list[int]:
    """Return how many of the latest posts each window has, the longest first."""
    least = len(times_us) - int(times_us.searchsorted(at_us - WINDOW_US))
    return sorted({min(max(size, least), len(times_us) // 3) for size in WINDOW_POSTS}, reverse=True)


def _window_starts(times_us: Ints, at_us: int) -> list[int]:
    """There is none where one timestamp has left no background."""
    if len(times_us) < FIRST_POSTS:
        return []
    starts_us = (int(times_us[-size]) for size in window_sizes(times_us, at_us))
    return [start_us for start_us in starts_us if start_us > times_us[len(times_us) // 3]]


def _recent(told: Sequence[Told], times_us: Ints, at_us: int) -> list[Told]:
    """Return the moments that still cover their echoes, the latest first."""
    rest = REST_WINDOWS * window_sizes(times_us, at_us)[0]
    rest_us = min(at_us - REST_US, int(times_us[max(0, len(times_us) - rest)]))
    return [moment for moment in reversed(told) if moment.at_us >= rest_us]


def _surges(
    window: Window, at_us: int, recent: Sequence[Told], least: float, names: Sequence[int]
) -> Iterator[Surge]:
    reports = (window.by_slot(window.voices * window.reports) + 0.2) / (window.heard + 2)
    strengths = window.surprise * np.sqrt(reports)
    strong = np.flatnonzero(strengths >= least)
    for lead in strong[np.argsort(-strengths[strong], kind="stable")][:_LEADS].tolist():
        term = int(window.terms[lead])
        tellers = window.having([term]) & (window.voices > 0)
        if tellers.sum() < FEWEST_POSTS or any(term in moment.terms for moment in recent):
            continue
        shared = window.by_slot(window.voices * tellers)
        weights = window.surprise * shared / np.maximum(window.heard, 1e-9)
        best = _best_tellers(window, tellers, weights, names)
        terms, own = _companions(window, lead, shared, weights), window.slots[window.holders == best[0]]
        new = Told(at_us, terms, window.terms[own[window.surprise[own] > 0]].tolist())
        if not any(_echoes(window, tellers, new, moment) for moment in recent):
            yield Surge(window.start_us, new, window.texts.take(best), float(strengths[lead]))


def _companions(window: Window, lead: int, shared: Floats, weights: Floats) -> list[int]:
    """Return a surge's term, and those that rose in the same texts."""
    joined = (shared >= TOGETHER * window.heard) | (shared >= RETOLD_AT_ONCE * shared[lead])
    slots: Ints = np.flatnonzero(joined & (window.surprise >= LEAST_SURPRISE))
    others = [slot for slot in slots[np.argsort(-weights[slots], kind="stable")].tolist() if slot != lead]
    terms: list[int] = window.terms[[lead, *others[: 2 * TERMS]]].tolist()
    return terms


def _best_tellers(window: Window, tellers: Mask, weights: Floats, names: Sequence[int]) -> Ints:
    """Return the texts that have most of what rose, in few words and as a report."""
    said = window.by_text(weights**0.35 * np.where(np.isin(window.terms, names), NAME_FACTOR, 1))
    said /= np.maximum(window.texts.term_count, 6) ** 0.25
    form = (window.reports + 0.1) ** 0.75 * np.where(window.texts.has(_UNSURE), UNSURE_FACTOR, 1)
    rows, scores = np.flatnonzero(tellers), said * form * np.clip(window.voices, 1, 1.5) ** 0.3
    return rows[np.argsort(-scores[rows], kind="stable")[:TELLERS]]


def _echoes(window: Window, tellers: Mask, new: Told, old: Told) -> bool:
    """Tell whether a surge is a told moment in other words. If it surely is, that takes on its terms."""
    at_once = old.at_us > window.start_us
    if not at_once and {*new.also}.isdisjoint(old.terms[:CORE_TERMS]):
        return False
    known = old.terms + old.also * at_once
    if old.at_us <= window.previous_us:  # terms that ebbed and now rise again are of the next moment
        known = [term for term in known if not window.is_rising(term)]
    share = window.voices[tellers & window.having(known)].sum() / window.voices[tellers].sum()
    repeated = len({*new.also} & {*known})
    if (share >= RETOLD and repeated) or repeated >= RETOLD_TERMS:
        old.terms += [term for term in new.terms[:RETOLD_TERMS] if term not in old.terms]
        return True
    return at_once and bool(share >= RETOLD_AT_ONCE)
