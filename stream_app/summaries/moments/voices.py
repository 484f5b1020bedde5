"""Who is really speaking. A real moment is told in many wordings; a storm or a campaign in one."""

from dataclasses import dataclass

import numpy as np

from offline.compiled import Floats, Ints, Mask, kernel
from stream_app.grid.columns import Columns, Trait
from stream_app.summaries.moments.groups import best_of_each, groups_of, places
from stream_app.summaries.moments.weights import Weights

PHRASE_TERMS = 4
"""Posts share a wording as far as they share runs of this many terms. Terms stand in order of frequency,
so neither a new word order nor a changed slot hides a template."""
MOST_PHRASES = 32
BOT_STAMPED = 4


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
        return np.searchsorted(self.offsets, found.astype(self.offsets.dtype), "right") - 1


def find_tellings(
    posts: Columns, kinds: Ints, intervals: Ints, term_space: int, weights: Weights
) -> Tellings:
    """Fold the posts that have the same text and kind. Those of one kind may stand in for one another."""
    repost, quote = posts.has(Trait.REPOST), posts.has(Trait.QUOTE)
    # Many people type the same few words, each on their own: those fold only within an interval.
    shout = (posts.term_count < PHRASE_TERMS) & ~posts.has(Trait.REPOST | Trait.LINK)
    texts = groups_of(posts.copy_key.view(np.int64) + kinds + (intervals * shout << 8))
    flaws = repost.astype(np.float32) + quote + posts.has(Trait.CUT)
    at = np.sort(best_of_each(texts, -flaws))
    reposts = np.bincount(texts, repost)[texts[at]].astype(np.int64)
    typed = np.bincount(texts)[texts[at]] - reposts
    reposts = np.maximum(reposts, posts.reposts[at])

    offsets, terms, vocabulary = _gather_terms(posts.term_offsets, posts.terms, at, term_space)
    starts, phrases = _phrases(offsets, terms, ~shout[at])
    products = _reuse(starts, groups_of(phrases), typed * ~quote[at])
    earlier, stamped = np.log(products) / np.maximum(np.diff(starts), 1)
    stamped = np.exp(stamped)
    voices = np.where(shout[at], np.sqrt(typed), np.exp(-weights.template * earlier))
    voices *= 1 + weights.endorsement * np.log(1 + reposts)
    authors = posts.author_key[at].astype(np.int64)
    if authors.any():
        stamped = _with_bots(stamped, authors, repost[at])
        turns = places(groups_of(authors << 28 | intervals[at]))
        voices *= np.where(authors > 0, turns.astype(np.float64) ** -weights.author, 1)
    return Tellings(at, voices, reposts, stamped, offsets, terms, vocabulary)


def _with_bots(stamped: Floats, authors: Ints, repost: Mask) -> Floats:
    """An author whose own posts are mostly stamped is a bot, and they all come from one template."""
    author, own = groups_of(authors), (authors > 0) & ~repost
    posts = np.bincount(author, own)[author]
    templated = np.bincount(author, own & (stamped >= BOT_STAMPED))[author]
    return np.where(own & (2 * templated > posts), np.maximum(stamped, posts), stamped)


@kernel
def _gather_terms(
    all_offsets: Ints, all_terms: Ints, posts: Ints, term_space: int
) -> tuple[Ints, Ints, Ints]:
    offsets, terms = np.zeros(len(posts) + 1, np.uint32), np.empty(len(all_terms), np.uint32)
    numbers, vocabulary = np.zeros(term_space, np.uint32), np.empty(term_space, np.int32)
    size = known = 0
    for at in range(len(posts)):
        for entry in range(np.uint64(all_offsets[posts[at]]), np.uint64(all_offsets[posts[at] + 1])):
            term = np.uint32(all_terms[entry])
            if not numbers[term]:
                vocabulary[known] = term
                known += 1
                numbers[term] = known
            terms[np.uint64(size)] = numbers[term] - 1
            size += 1
        offsets[at + 1] = size
    return offsets, terms[:size], vocabulary[:known]


@kernel
def _phrases(offsets: Ints, terms: Ints, wanted: Mask) -> tuple[Ints, Ints]:
    """Hash each run of terms of each wanted text. A short text is one run."""
    starts, phrases = np.zeros(len(offsets), np.uint32), np.empty(len(terms) + len(wanted), np.int64)
    size = 0
    for at in range(len(wanted)):
        if wanted[at]:
            own = terms[offsets[at] : offsets[at + 1]][: MOST_PHRASES + PHRASE_TERMS - 1]
            phrase = 0
            for place in range(len(own)):  # each shift pushes the oldest term out of the 64 bits
                phrase = phrase << 64 // PHRASE_TERMS ^ own[place] + 1 & 0xFFFF
                phrases[size] = phrase
                size += place >= PHRASE_TERMS - 1
            if len(own) < PHRASE_TERMS:
                phrases[size] = phrase
                size += 1
        starts[at + 1] = size
    return starts, phrases[:size]


@kernel
def _reuse(starts: Ints, phrases: Ints, typed: Ints) -> Floats:
    """Return two products over each text's phrases: of the texts so far that have the phrase, and of
    all the typed posts that have it."""
    counts = np.zeros((len(phrases), 2), np.int32)
    products = np.empty((2, len(typed)))
    for at in range(len(typed)):
        product = 1.0
        for entry in range(starts[at], starts[at + 1]):
            counts[phrases[entry], 0] += 1
            counts[phrases[entry], 1] += typed[at]
            product *= counts[phrases[entry], 0]
        products[0, at] = product
    for at in range(len(typed)):
        product = 1.0
        for entry in range(starts[at], starts[at + 1]):
            product *= max(counts[phrases[entry], 1], 1)
        products[1, at] = product
    return products
