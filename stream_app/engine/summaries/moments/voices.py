"""Who is really speaking. A real moment is told in many wordings; a storm or a campaign in one.

voice = (1 + ENDORSEMENT · ln(1 + reposts)) / (k · j)

for the k-th text with its wording, and the j-th of its author's in TURN_MINUTES.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from offline.base.arrays import spans
from offline.base.kernels import Floats, Ints, Mask, kernel
from offline.base.lazy import lazy
from offline.base.times import MINUTE_US, SECOND_US
from stream_app.engine.grid.columns import Columns, Trait
from stream_app.engine.summaries.moments.groups import (
    best_of_each,
    groups_of,
    most_of_each,
    places,
    spread_out,
)

PHRASE_TERMS = 4
"""Posts share a wording as far as they share runs of this many terms. Terms stand in order of frequency,
so neither a new word order nor a changed slot hides a template."""
PHRASE_STRIDE = 2
MOST_PHRASES = 15
"""Enough to tell, and 255 to this power is still a 32-bit float."""
CAMPAIGN_POSTS = 20
"""So many typed posts with one wording are a campaign. A bot's posts always count as one."""
CHANT_ECHOES = 2
"""A chant says its terms again at least so often, and about half as often as it has terms."""
BOT_POSTS, BOT_TERMS = 6, 5
ENDORSEMENT = 0.4
SHOUT_US = 10 * SECOND_US
TURN_MINUTES = 5

_VALUES = ("keys", "voices", "reposts", "typed")


@dataclass(frozen=True, eq=False)
class Texts:
    """Distinct texts in time order, each as its earliest post that is whole and no repost, or the closest."""

    posts: Columns
    keys: Ints
    """Equal for copies."""
    voices: Floats
    """How much each counts as an independent report."""
    reposts: Ints
    typed: Floats
    """How many posts that are not reposts have its wording, itself included."""

    def __len__(self) -> int:
        return len(self.keys)

    @lazy
    def reports(self) -> Floats:
        return report_scores(self.posts)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        arrays = (np.concatenate([getattr(part, name) for part in parts]) for name in _VALUES)
        return cls(Columns.joined([part.posts for part in parts]), *arrays)

    def take(self, at: Ints) -> Self:
        return type(self)(self.posts.take(at), *(getattr(self, name).take(at) for name in _VALUES))

    def without_campaigns(self, among: Ints | None = None) -> Self:
        """Take all the texts or some, but for campaigns. Those stay if there is nothing else."""
        at = np.arange(len(self)) if among is None else among
        kept = at[~self.campaigning()[at]]
        at = kept if len(kept) else at
        return self.take(at) if len(at) < len(self) else self

    def without_bots_of(self, earlier: Self) -> Self:
        """Leave out the authors who kept campaigning earlier: a short frame has too few posts to tell."""
        keys = earlier.posts.author_key
        if not keys.any():
            return self
        authors, counts = np.unique(keys[earlier.campaigning() & (keys > 0)], return_counts=True)
        kept = np.flatnonzero(~np.isin(self.posts.author_key, authors[counts >= BOT_POSTS]))
        return self.take(kept) if 0 < len(kept) < len(self) else self

    def campaigning(self) -> Mask:
        """Tell which push a much used template, chant, or beg to be spread and were.

        A headline is retyped too, but reposted more. A campaign has to type its own copies.
        """
        wordy = self.posts.has(Trait.LINK) | (self.posts.term_count >= PHRASE_TERMS + PHRASE_STRIDE)
        pushed = (self.typed - self.reposts >= CAMPAIGN_POSTS) & wordy
        begged = self.posts.has(Trait.PLEA) & (self.typed + self.reposts >= CAMPAIGN_POSTS)
        echoes = _sums(self.posts.term_count, self.posts.term_counts) - self.posts.term_count
        chanted: Mask = echoes >= np.maximum(
            CHANT_ECHOES, np.minimum(0.5 * self.posts.term_count, 4 * CHANT_ECHOES)
        )
        return pushed | begged | chanted & ~self.posts.has(Trait.LINK)  # a headline's excerpt repeats it too


def report_scores(posts: Columns) -> Floats:
    return (posts.report + np.float32(0.5)) / np.float32(256)


def find_texts(posts: Columns) -> tuple[Ints, Texts]:
    """Fold the copies among posts in time order. Return the texts, after their places among the posts."""
    # Many people type the same few words, each on their own: those fold only within seconds.
    minutes = posts.time_us // MINUTE_US
    shout = (posts.term_count < PHRASE_TERMS) & ~posts.has(Trait.REPOST | Trait.LINK)
    keys = posts.copy_key.view(np.int64) + posts.time_us // SHOUT_US * shout
    numbers, repost = groups_of(keys), posts.has(Trait.REPOST)
    at = np.sort(best_of_each(numbers, wholeness(posts)))
    own, shout = posts.take(at), shout[at]
    copies = np.bincount(numbers, ~repost)[numbers[at]]
    counted = most_of_each(numbers, posts.reposts.astype(np.int64))[at]
    reposts = np.maximum(np.bincount(numbers, repost).astype(np.int64)[numbers[at]], counted)

    typists = (copies * ~own.has(Trait.QUOTE)).astype(np.int64)
    products, phrases = _reuse(own.term_offsets, own.terms, ~shout, typists)
    earlier, typed = np.exp(np.log(products) / phrases)
    voices = np.where(shout, np.sqrt(np.maximum(copies, 1)), 1 / earlier) * (
        1 + ENDORSEMENT * np.log1p(reposts)
    )
    if own.author_key.any():
        authors = (own.author_key >> np.uint64(29)).astype(np.int64)
        bots = _by_bots(own.term_offsets, own.terms, authors, (authors > 0) & ~repost[at])
        typed[bots] = np.maximum(typed[bots], CAMPAIGN_POSTS)
        voices /= np.where(authors > 0, places(groups_of(authors << 28 ^ minutes[at] // TURN_MINUTES)), 1)
    return at, Texts(own, keys[at], voices.astype(np.float32), reposts, typed)


def fold_copies(texts: Texts) -> tuple[Ints, Texts]:
    """Given the joined texts of several runs, return one of each, and all with the values of their copies."""
    numbers = groups_of(texts.keys)
    # An export's own count is repeated by every copy, whereas reposts that were seen add up.
    seen = np.bincount(numbers, np.where(texts.posts.reposts > 0, 0, texts.reposts)).astype(np.int64)
    voices, typed = most_of_each(numbers, texts.voices), most_of_each(numbers, texts.typed)
    reposts = np.maximum(seen[numbers], most_of_each(numbers, texts.reposts))
    folded = Texts(texts.posts, texts.keys, voices, reposts, typed)
    return np.sort(best_of_each(numbers, wholeness(texts.posts))), folded


def wholeness(posts: Columns) -> Floats:
    """Return 0, less 1 for each of being a repost, a quotation and cut off."""
    flaws: Ints = np.bitwise_count(posts.traits & int(Trait.REPOST | Trait.QUOTE | Trait.CUT))
    return -flaws.astype(np.float64)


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
def _sums(sizes: Ints, counts: Ints) -> Ints:
    sums, entry = np.zeros(len(sizes), np.int64), 0
    for post in range(len(sizes)):
        for _ in range(sizes[post]):
            sums[post] += counts[entry]
            entry += 1
    return sums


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
                phrase = phrase * np.uint64(1_000_003) + np.uint64(term + 1)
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
