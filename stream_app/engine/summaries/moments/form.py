"""How much a post looks like a report that stands on its own, whatever it is about."""

import numpy as np

from offline.base.kernels import Floats, Mask
from stream_app.engine.grid.columns import Columns, Trait
from stream_app.engine.summaries.moments.voices import CAMPAIGN_POSTS, Tellings
from stream_app.engine.summaries.moments.weights import Weights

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

_BY_TRAITS = sum(
    (evidence * (np.arange(1 << len(Trait)) & trait > 0) for trait, evidence in EVIDENCE.items()), np.zeros(1)
).astype(np.float32)


def merits(posts: Columns, tellings: Tellings, cores: Floats, weights: Weights) -> Floats:
    """Return the factor that each telling's score gets for everything but surprise."""
    traits, terms = posts.traits[tellings.posts], posts.term_count[tellings.posts].astype(np.float32)
    form = (
        _BY_TRAITS[traits]
        + TAG_EVIDENCE * np.maximum(posts.tags[tellings.posts].astype(np.float32) - USUAL_TAGS, 0)
        + MISSING_TERM_EVIDENCE * np.maximum(ENOUGH_TERMS - terms, 0)
    )
    campaign = np.log(np.maximum(_pushed(tellings) / USUAL_STAMPED, 1), dtype=np.float32)
    campaign *= np.where(traits & Trait.LINK.value, np.float32(1), np.float32(0.5))
    merit: Floats = np.exp(
        weights.form * form
        - weights.length * np.log(np.maximum(terms, 1))
        + weights.core * np.log(0.02 + cores)
        - weights.campaign * campaign
    )
    return merit.astype(np.float64)


def campaigning(posts: Columns, tellings: Tellings) -> Mask:
    """Tell which tellings push a link from a much used template, or beg to be spread and were."""
    pushed = posts.has(Trait.LINK)[tellings.posts] & (_pushed(tellings) >= CAMPAIGN_POSTS)
    begged = posts.has(Trait.PLEA)[tellings.posts] & (tellings.stamped + tellings.reposts >= CAMPAIGN_POSTS)
    return pushed | begged


def _pushed(tellings: Tellings) -> Floats:
    """A headline is retyped too, but reposted more. A campaign has to type its own copies."""
    pushed: Floats = np.subtract(tellings.stamped, tellings.reposts, dtype=np.float32)
    return pushed
