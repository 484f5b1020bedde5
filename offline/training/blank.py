"""The model of a live event that has no posts yet."""

from functools import cache

import numpy as np

from offline.model.model import Model, Settings, Topics
from offline.text.lexicon import BUCKETS, Cuts
from offline.text.stop_words import usual_stop_words
from offline.training.options import ALPHA, THRESHOLD


@cache
def blank_model() -> Model:
    """A model that was trained on nothing: every term is hashed, and no post is assigned to its one topic.

    It knows the stop words of the most used languages.
    """
    languages, lexicon = usual_stop_words()
    settings = Settings(
        topics=1,
        distinct_topics=0,
        pooling="none",
        seed=0,
        alpha=ALPHA,
        threshold=THRESHOLD,
        languages=languages,
        stop_words=[],
        posts=0,
        span_us=(0, 0),
        curve=[],
    )
    return Model(
        settings=settings,
        terms=[],
        idf=np.ones(BUCKETS, np.float32),
        common=np.zeros(BUCKETS, np.bool_),
        names=np.zeros(BUCKETS, np.bool_),
        lexicon=lexicon,
        topics=Topics(np.zeros(1, np.int64), np.zeros(0, np.int16), np.zeros(0, np.float32)),
        cuts=Cuts(np.zeros(0, np.uint64), np.zeros(0, np.uint64)),
    )
