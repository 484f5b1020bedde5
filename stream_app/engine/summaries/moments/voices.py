"""Who is really speaking. A real moment is told in many wordings; a storm or a campaign in one."""

from dataclasses import dataclass

import numpy as np

from offline.base.arrays import spans
from offline.base.kernels import Floats, Ints, Mask, kernel
from stream_app.engine.grid.columns import Columns, Trait
from stream_app.engine.summaries.moments.groups import groups_of, places, spread_out
from stream_app.engine.summaries.moments.weights import Weights

PHRASE_TERMS = 4
"""Posts share a wording as far as they share runs of this many terms. Terms stand in order of frequency,
so neither a new word order nor a changed slot hides a template."""
PHRASE_STRIDE = 2
MOST_PHRASES = 15
"""Enough to tell, and 255 to this power is still a 32-bit float."""
CAMPAIGN_POSTS = 20
"""So many typed posts with one wording are a campaign. A bot's posts always count as one."""
BOT_POSTS, BOT_TERMS = 6, 5

_REPOST, _QUOTE, _CUT = Trait.REPOST.value, Trait.QUOTE.value, Trait.CUT.value


@dataclass(frozen=True, slots=True)
class Tellings:
    """The distinct texts among some posts, in time order."""

    posts: Ints
    """The index of each text's earliest post that is whole and no repost, or else of the closest to that."""
    voices: Floats
    """How much it counts as an independent report."""
    reposts: Ints
    stamped: Floats
    """How many posts that are not reposts have its wording, itself included."""
    offsets: Ints
    terms: Ints
    """Those of text i are `offsets[i]:offsets[i + 1]`, as indices into `vocabulary`. Tables by term are
    then small enough for the processor's cache, and unsigned indices spare the kernels a check."""
    vocabulary: Ints

    def holders(self, term: int, low: int, high: int) -> Ints:
        """Return those of the texts [low, high) that have a term."""
        found = self.offsets[low] + np.flatnonzero(self.terms[self.offsets[low] : self.offsets[high]] == term)
        after: Ints = np.searchsorted(self.offsets, found.astype(self.offsets.dtype), "right")
        return after - 1


def find_tellings(
    posts: Columns, kinds: Ints, intervals: Ints, term_space: int, weights: Weights
) -> Tellings:
    """Fold the posts that have the same text and kind. Those of one kind may stand in for one another."""
    # Many people type the same few words, each on their own: those fold only within an interval.
    shout = (posts.term_count < PHRASE_TERMS) & ~posts.has(Trait.REPOST | Trait.LINK)
    texts = groups_of(posts.copy_key.view(np.int64) + kinds + (intervals * shout << 8))
    at, typed, reposts = _fold(texts, posts.traits, posts.reposts)
    shout, traits = shout[at], posts.traits[at]

    offsets, terms, vocabulary = _gather_terms(posts.term_offsets, posts.terms, at, term_space)
    products, phrases = _reuse(offsets, terms, ~shout, typed * (traits & _QUOTE == 0))
    earlier, stamped = np.log(products) / phrases
    stamped = np.exp(stamped)
    voices = np.where(shout, np.sqrt(typed, dtype=np.float32), np.exp(-weights.template * earlier))
    voices *= 1 + weights.endorsement * np.log(1 + reposts, dtype=np.float32)
    if posts.author_key.any():
        authors = (posts.author_key[at] >> 32).astype(np.int64)
        bots = _by_bots(offsets, terms, authors, (authors > 0) & (traits & _REPOST == 0))
        stamped[bots] = np.maximum(stamped[bots], CAMPAIGN_POSTS)
        turns = places(groups_of(authors << 28 | intervals[at]))
        voices *= np.exp(-weights.author * (authors > 0) * np.log(turns, dtype=np.float32), dtype=np.float32)
    return Tellings(at, voices, reposts, stamped, offsets, terms, vocabulary)


def _by_bots(offsets: Ints, terms: Ints, authors: Ints, own: Mask) -> Mask:
    """Tell which of the authors' own texts have many terms that most of that author's texts have."""
    author = groups_of(authors)
    texts = np.bincount(author, own)[author]
    at = np.flatnonzero(own & (texts >= BOT_POSTS))
    starts = offsets[at].astype(np.int64)
    sizes = offsets[at + 1] - starts
    holders = np.repeat(at, sizes)
    habits = groups_of(author[holders].astype(np.int64) << 32 | terms[spans(starts, sizes)])
    habitual = 3 * np.bincount(habits)[habits] > 2 * texts[holders]
    return np.bincount(holders, habitual, len(own)) >= BOT_TERMS


@kernel
def _fold(texts: Ints, traits: Ints, counted: Ints) -> tuple[Ints, Ints, Ints]:
    """Return the least flawed post of each numbered text, ascending; its typed copies; and its reposts,
    as seen here or as the export counted them for any copy.
    """
    best, flaws = np.empty(len(texts), np.int64), np.full(len(texts), 4, np.uint8)
    copies = np.zeros((len(texts), 3), np.int32)  # typed, reposted, counted
    for post in range(len(texts)):
        text, repost = texts[post], np.uint8(traits[post] & _REPOST > 0)
        copies[text, repost] += 1
        copies[text, 2] = max(copies[text, 2], counted[post])
        own = repost + (traits[post] & _QUOTE > 0) + (traits[post] & _CUT > 0)
        best[text] = post if own < flaws[text] else best[text]
        flaws[text] = min(own, flaws[text])
    posts, typed, reposted = (
        np.empty(len(texts), np.int64),
        np.empty(len(texts), np.int32),
        np.empty(len(texts), np.int32),
    )
    size = 0
    for post in range(len(texts)):
        text = texts[post]
        posts[size], typed[size], reposted[size] = (
            post,
            copies[text, 0],
            max(copies[text, 1], copies[text, 2]),
        )
        size += best[text] == post
    return posts[:size], typed[:size], reposted[:size]


@kernel
def _gather_terms(
    all_offsets: Ints, all_terms: Ints, posts: Ints, term_space: int
) -> tuple[Ints, Ints, Ints]:
    offsets, terms = np.zeros(len(posts) + 1, np.uint32), np.empty(len(all_terms), np.uint32)
    numbers, vocabulary = (
        np.zeros(term_space, np.uint32),
        np.empty(min(term_space, len(all_terms)) + 1, np.int64),
    )
    size = known = 0
    for at in range(len(posts)):
        for entry in range(np.uint64(all_offsets[posts[at]]), np.uint64(all_offsets[posts[at] + 1])):
            term = np.uint32(all_terms[entry])
            vocabulary[np.uint64(known)] = term
            known += numbers[term] == 0
            numbers[term] = numbers[term] or known
            terms[np.uint64(size)] = numbers[term] - 1
            size += 1
        offsets[at + 1] = size
    return offsets, terms[:size], vocabulary[:known]


@kernel
def _reuse(offsets: Ints, terms: Ints, wanted: Mask, typed: Ints) -> tuple[Floats, Floats]:
    """Return two products over each wanted text's phrases, and the number of factors. The first is of the
    texts so far that have the phrase, the second of all the typed posts that have it.

    A short text is one phrase. Phrases are counted by their hash alone, in a table so large that few meet.
    """
    bits = 16
    while 1 << bits < 2 * len(terms):
        bits += 1
    counts = np.zeros((1 << bits, 2), np.uint8)
    slots, starts = np.empty(len(terms) + len(typed), np.uint32), np.zeros(len(offsets), np.uint32)
    products, phrases = np.empty((2, len(typed)), np.float32), np.empty(len(typed), np.float32)
    for at in range(len(typed)):
        low, size = int(offsets[at]), int(offsets[at + 1]) - int(offsets[at])
        runs = min(max(size - PHRASE_TERMS, 0) // PHRASE_STRIDE + 1, MOST_PHRASES) * (wanted[at] and size > 0)
        product = np.float32(1)
        for run in range(runs):
            phrase = np.uint64(0)
            for place in range(PHRASE_TERMS):
                term = terms[np.uint64(low + min(run * PHRASE_STRIDE + place, size - 1))]
                phrase = phrase << np.uint64(64 // PHRASE_TERMS) ^ np.uint64(term + 1)
            slots[np.uint64(starts[at] + run)] = slot = spread_out(phrase, bits)
            counts[slot, 0] = min(counts[slot, 0] + 1, 255)
            counts[slot, 1] = min(counts[slot, 1] + typed[at], 255)
            product *= counts[slot, 0]
        starts[at + 1], products[0, at], phrases[at] = starts[at] + runs, product, max(runs, 1)
    for at in range(len(typed)):
        product = np.float32(1)
        for entry in range(starts[at], starts[at + 1]):
            product *= max(counts[slots[entry], 1], 1)
        products[1, at] = product
    return products, phrases
