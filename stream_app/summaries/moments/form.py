"""How much a post looks like a report that stands on its own, whatever it is about."""

import numpy as np

from offline.compiled import Floats, Ints, Mask, kernel
from stream_app.grid.columns import Columns, Trait
from stream_app.summaries.moments.weights import Weights

EVIDENCE = {
    Trait.NUMBER: 0.3,
    Trait.LABEL: 0.3,
    Trait.REPOST: -0.05,
    Trait.EXCLAMATION: -0.3,
    Trait.EMOJI: -0.3,
    Trait.CUT: -0.3,
    Trait.QUESTION: -0.4,
    Trait.QUOTE: -0.5,
    Trait.REPLY: -0.5,
    Trait.PLEA: -1.0,
}
"""The logarithm of the factor by which each trait changes a score."""
USUAL_TAGS, TAG_EVIDENCE = 2, -0.08
ENOUGH_TERMS, MISSING_TERM_EVIDENCE = 6, -0.1
USUAL_STAMPED = 3
CAMPAIGN_POSTS = 20

_BY_TRAITS = sum(
    (evidence * (np.arange(1 << len(Trait)) & trait > 0) for trait, evidence in EVIDENCE.items()), np.zeros(1)
)


def merits(posts: Columns, reposts: Ints, stamped: Floats, shares: Floats, weights: Weights) -> Floats:
    """Return the factor that each post's score gets for everything but surprise."""
    form = (
        _BY_TRAITS[posts.traits]
        + TAG_EVIDENCE * np.maximum(posts.tags.astype(np.int32) - USUAL_TAGS, 0)
        + MISSING_TERM_EVIDENCE * np.maximum(ENOUGH_TERMS - posts.term_count, 0)
    )
    campaign = np.log(np.maximum(stamped / USUAL_STAMPED, 1)) * np.where(posts.has(Trait.LINK), 1, 0.5)
    merit: Floats = np.exp(
        weights.form * form
        - weights.length * np.log(np.maximum(posts.term_count, 1))
        + weights.core * np.log(0.02 + _root_shares(posts.term_offsets, posts.terms, shares))
        + weights.popularity * np.log1p(reposts)
        - weights.campaign * campaign
    )
    return merit


def campaigning(posts: Columns, stamped: Floats, reposts: Ints, weights: Weights) -> Mask:
    """Tell which posts push a link from a much used template, or beg to be spread and were."""
    pushed = posts.has(Trait.LINK) & (stamped >= CAMPAIGN_POSTS)
    begged = posts.has(Trait.PLEA) & (stamped + reposts >= CAMPAIGN_POSTS)
    return (pushed | begged) & (weights.campaign > 0)


@kernel
def _root_shares(offsets: Ints, terms: Ints, shares: Floats) -> Floats:
    sums = np.zeros(len(offsets) - 1)
    for post in range(len(sums)):
        for at in range(offsets[post], offsets[post + 1]):
            sums[post] += np.sqrt(shares[terms[at]])
    return sums
