"""The offline job: posts in, model out."""

from dataclasses import asdict, replace

import numpy as np
import polars as pl

from offline.base.progress import Progress, notices, silent
from offline.base.version import VERSION
from offline.model.model import Model, Provenance, Settings, Trial
from offline.training.corpus import Corpus, prepare
from offline.training.lda import Counts, fit, sparse_topics, starting_topics
from offline.training.options import ALPHA, THRESHOLD, TrainOptions
from offline.training.phrases import find_phrases
from offline.training.pooling import choose_pooling, pool
from offline.training.topic_count import best_count, candidates, distinct_topics, search

FEWEST_POSTS = 20
"""With fewer usable posts than this, too few can be held out to choose a number of topics."""
_STEP = "Training"
_DEFAULTS = TrainOptions()


def train(posts: pl.DataFrame, options: TrainOptions = _DEFAULTS, progress: Progress = silent) -> Model:
    """Learn the vocabulary and the topics. The model depends only on the set of posts and the options."""
    progress(_STEP, 0, 4)
    corpus = prepare(posts, options.stop_words)
    progress(_STEP, 1, 4)
    pooling, counts, curve = _find_topics(corpus, options, progress)
    distinct = distinct_topics(counts, corpus.posts)
    if len(counts) > max(2 * distinct, 1):
        notices.warning(
            f"The model collapsed: only {distinct} of its {len(counts)} topics have posts and repeat no "
            "other; train with fewer --topics or another --pooling."
        )
    progress(_STEP, 4, 4)

    vocabulary = corpus.vocabulary
    settings = Settings(
        topics=len(counts),
        distinct_topics=distinct,
        pooling=pooling,
        seed=options.seed,
        alpha=ALPHA,
        threshold=THRESHOLD,
        languages=vocabulary.languages,
        stop_words=sorted(set(options.stop_words)),
        posts=corpus.event_posts,
        span_us=corpus.span_us,
        curve=curve,
    )
    model = Model(
        settings=settings,
        terms=vocabulary.terms,
        idf=vocabulary.idf,
        common=vocabulary.common,
        names=corpus.names,
        lexicon=vocabulary.lexicon,
        topics=sparse_topics(counts),
        cuts=corpus.cuts,
        provenance=Provenance(
            version=VERSION,
            options=asdict(options) | {"stop_words": settings.stop_words},
            input_hash=corpus.input_hash,
        ),
    )
    return replace(model, phrases=find_phrases(corpus.wordings, model))


def _find_topics(
    corpus: Corpus, options: TrainOptions, progress: Progress
) -> tuple[str, Counts, list[Trial]]:
    """Return the pooling used, the topics, and the trials behind their number."""
    pooling, topic_count = options.pooling, options.topics
    if len(corpus) < (2 if topic_count else FEWEST_POSTS):
        notices.info("Too few different posts have words to find topics in, so the model has one topic.")
        return "none", np.asarray(corpus.posts.sum(axis=0), np.float32)[None], []
    if pooling == "auto":
        pooling, reason = choose_pooling(corpus)
        notices.info(f"Pooling: {pooling}, as {reason}.")
    docs = pool(corpus, pooling)
    progress(_STEP, 2, 4)
    curve = []
    if topic_count is None:
        curve = search(corpus, pooling, options.seed)
        topic_count = best_count(curve) if curve else candidates(len(corpus))[-1]
    elif topic_count > len(corpus):
        topic_count = len(corpus)
        notices.warning(f"Only {topic_count} different posts have words, so there are {topic_count} topics.")
    progress(_STEP, 3, 4)
    return pooling, fit(docs, starting_topics(docs, corpus, topic_count, options.seed)), curve
