"""Who is really speaking. A real moment is told in many wordings; a storm or a campaign in one."""

from dataclasses import dataclass

import numpy as np

from offline.compiled import Floats, Ints, Mask, kernel
from stream_app.grid.columns import Columns, Trait
from stream_app.summaries.moments.groups import best_of_each, groups_of, number, places
from stream_app.summaries.moments.weights import Weights

PHRASE_TERMS = 4
"""Posts share a wording as far as they share runs of this many terms. Terms stand in order of frequency,
so neither a new word order nor a changed slot hides a template."""
BOT_STAMPED = 4


@dataclass(frozen=True, slots=True)
class Tellings:
    """The distinct texts among some posts, in time order. The arrays run beside `posts`."""

    posts: Ints
    """The index of each text's earliest post that is whole and no repost, or else of the closest to that."""
    voices: Floats
    """How much it counts as an independent report."""
    reposts: Ints
    stamped: Floats
    """How many posts that are not reposts have its wording, itself included."""


def find_tellings(posts: Columns, kinds: Ints, intervals: Ints, weights: Weights) -> Tellings:
    """Fold the posts that have the same text and kind. Those of one kind may stand in for one another."""
    repost = posts.has(Trait.REPOST)
    # Many people type the same few words, each on their own: those fold only within an interval.
    shout = (posts.term_count < PHRASE_TERMS) & ~posts.has(Trait.REPOST | Trait.LINK)
    texts = groups_of(posts.copy_key.view(np.int64) + kinds + (intervals * shout << 8))
    flaws = repost.astype(np.float64) + posts.has(Trait.QUOTE) + posts.has(Trait.CUT)
    told = np.zeros(len(posts), bool)
    told[best_of_each(texts, -flaws)] = True
    at = np.flatnonzero(told)
    reposts = np.bincount(texts, repost)[texts[at]].astype(np.int64)
    typed = np.bincount(texts)[texts[at]] - reposts

    offsets, phrases = _phrases(posts.term_offsets, posts.terms, at)
    earlier, stamped = _reuse(offsets, number(phrases), typed * ~posts.has(Trait.QUOTE)[at], shout[at])
    voices = np.where(shout[at], np.sqrt(typed), earlier**-weights.template)
    reposts = np.maximum(reposts, posts.reposts[at])
    voices *= 1 + weights.endorsement * np.log1p(reposts)
    authors = posts.author_key[at].astype(np.int64)
    if authors.any():
        stamped = _with_bots(stamped, authors, repost[at])
        turns = places(groups_of(authors << 28 | intervals[at]))
        voices *= np.where(authors > 0, turns.astype(np.float64) ** -weights.author, 1)
    return Tellings(at, voices, reposts, stamped)


def _with_bots(stamped: Floats, authors: Ints, repost: Mask) -> Floats:
    """An author whose own posts are mostly stamped is a bot, and they all come from one template."""
    author, own = groups_of(authors), (authors > 0) & ~repost
    posts, templated = (
        np.bincount(author, own)[author],
        np.bincount(author, own & (stamped >= BOT_STAMPED))[author],
    )
    return np.where(own & (2 * templated > posts), np.maximum(stamped, posts), stamped)


@kernel
def _phrases(offsets: Ints, terms: Ints, posts: Ints) -> tuple[Ints, Ints]:
    """Hash each run of terms of each post; a short post is one run."""
    starts = np.zeros(len(posts) + 1, np.int64)
    phrases = np.empty(len(terms) + len(posts), np.int64)
    for at in range(len(posts)):
        low, high = offsets[posts[at]], offsets[posts[at] + 1]
        starts[at + 1] = starts[at] + max(high - low - PHRASE_TERMS + 1, 1)
        for run in range(starts[at + 1] - starts[at]):
            phrase = 0
            for term in range(low + run, min(low + run + PHRASE_TERMS, high)):
                phrase = phrase * 1_000_003 + terms[term] + 1
            phrases[starts[at] + run] = phrase
    return starts, phrases[: starts[-1]]


@kernel
def _reuse(offsets: Ints, phrases: Ints, typed: Ints, shout: Mask) -> tuple[Floats, Floats]:
    """Return for each text two geometric means over its phrases: of the texts so far that have the
    phrase, and of all the typed posts that have it."""
    so_far, in_all = np.zeros(len(phrases), np.int32), np.zeros(len(phrases), np.int32)
    earlier, stamped = np.ones(len(typed)), np.ones(len(typed))
    for at in range(len(typed)):
        for phrase in phrases[offsets[at] : offsets[at + 1]]:
            in_all[phrase] += typed[at]
    for at in range(len(typed)):
        if not shout[at]:
            first, second = 1.0, 1.0
            runs = min(offsets[at + 1] - offsets[at], 32)  # enough to tell, and the products stay finite
            for phrase in phrases[offsets[at] : offsets[at] + runs]:
                so_far[phrase] += 1
                first *= so_far[phrase]
                second *= max(in_all[phrase], 1)
            earlier[at] = first ** (1 / runs) if first > 1 else 1
            stamped[at] = second ** (1 / runs) if second > 1 else 1
    return earlier, stamped
