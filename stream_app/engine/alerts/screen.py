"""A quick first look, which rules out most of the times at which nothing happens.

It is the rule's strength with rough voices: copies are folded, but templates, bots and authors are ignored.
Like the rule, it reads only the posts before the look, so batches change nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from offline.base.kernels import Floats, Ints, kernel
from offline.text.lexicon import BUCKETS
from stream_app.engine.grid.columns import Columns, Trait
from stream_app.engine.summaries.moments.groups import groups_of
from stream_app.engine.summaries.moments.surges import FEWEST_POSTS
from stream_app.engine.summaries.moments.surprise import CROWD_VOICES, LEAST_EXPECTED, surprise
from stream_app.engine.summaries.moments.voices import ENDORSEMENT, PHRASE_TERMS, SHOUT_US, report_scores

LEAST_RISE = 2.0
SHARE = 0.6
"""A full look is due when the rough strength has this share of what an alert takes."""


@dataclass(frozen=True, slots=True)
class Screen:
    posts: Columns
    texts: Ints
    """A number for each post, equal for copies."""
    is_shout: Ints
    reports: Floats

    @classmethod
    def of(cls, posts: Columns) -> Self:
        shout = (posts.term_count < PHRASE_TERMS) & ~posts.has(Trait.REPOST | Trait.LINK)
        texts = groups_of(posts.copy_key.view(np.int64) + posts.time_us // SHOUT_US * shout)
        return cls(posts, texts, shout.view(np.uint8), report_scores(posts))

    def strength(self, rows: Ints, lows: Sequence[int], silent: Sequence[int]) -> float:
        """Return the greatest of any term but the `silent`, in windows from these places in `rows` on."""
        posts = self.posts
        voices = _voices(rows, self.texts, self.is_shout, posts.reposts)
        return _strongest(
            rows,
            voices,
            posts.term_offsets,
            posts.terms,
            self.reports,
            np.array(lows),
            np.array(silent, np.int64),
        )


@kernel
def _voices(rows: Ints, texts: Ints, is_shout: Ints, reposts: Ints) -> Floats:
    """A text's voice is at its first post."""
    copies, voices = np.zeros(len(texts), np.int32), np.zeros(len(rows), np.float32)
    for row in rows:
        copies[texts[row]] += 1
    for at, row in enumerate(rows):
        count, copies[texts[row]] = copies[texts[row]], 0
        echoes = max(count - 1, reposts[row])
        if count and echoes:
            voices[at] = np.sqrt(count) if is_shout[row] else 1 + ENDORSEMENT * np.log1p(echoes)
        else:
            voices[at] = count
    return voices


@kernel
def _strongest(
    rows: Ints, voices: Floats, offsets: Ints, terms: Ints, reports: Floats, lows: Ints, silent: Ints
) -> float:
    """`lows` ascend, so the background of one window is carried on for the next."""
    before, slots = np.zeros(BUCKETS, np.float32), np.zeros(BUCKETS, np.int32)
    strongest, done = 0.0, 0
    for low in lows:
        for at in range(done, low):
            voice, row = voices[at], rows[at]
            for entry in range(offsets[row], offsets[row + 1] if voice else 0):
                before[np.uint32(terms[np.uint64(entry)])] += voice
        done, size = low, 0
        for row in rows[low:]:
            size += offsets[row + 1] - offsets[row]
        found, sums, size = np.empty(size + 1, np.int32), np.zeros((size + 1, 3), np.float32), 0
        for at in range(low, len(rows)):
            for term in terms[offsets[rows[at]] : offsets[rows[at] + 1]]:
                if not slots[term]:
                    size += 1
                    slots[term], found[size] = size, term
                sums[slots[term], 0] += voices[at] > 0
                sums[slots[term], 1] += voices[at]
                sums[slots[term], 2] += voices[at] * reports[rows[at]]
        for term in silent:
            sums[slots[term], 0] = 0
        earlier, own = voices[:low].sum() + 1e-9, voices[low:].sum() + 1e-9
        unit = min(1.0, CROWD_VOICES / own)
        for slot in range(1, size + 1):
            (texts, heard, reported), term = sums[slot], found[slot]
            expected, slots[term] = unit * before[term] * own / earlier + LEAST_EXPECTED, 0
            if texts >= FEWEST_POSTS - 1 and unit * heard >= LEAST_RISE * expected:
                strength = surprise(unit * heard, expected) * np.sqrt((reported + 0.2) / (heard + 2))
                strongest = max(strongest, strength)
    return strongest
