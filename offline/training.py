"""The offline job: posts in, model out."""

import numpy as np
import polars as pl

from offline.corpus import Corpus, prepare
from offline.lda import ALPHA, Counts, fit, sparse_topics, starting_topics
from offline.model import Model, Settings, Trial
from offline.pooling import choose_pooling, obstacle, pool
from offline.progress import Progress, notices, silent
from offline.topic_count import THRESHOLD, best_count, candidates, hold_out, overlaps, topic_sizes, try_count
from offline.train_options import TrainOptions

FEWEST_POSTS = 20
"""With fewer usable posts than this there is nothing to hold out, and no number of topics to choose."""
_STEP = "Training"
_DEFAULTS = TrainOptions()


def train(posts: pl.DataFrame, options: TrainOptions = _DEFAULTS, progress: Progress = silent) -> Model:
    """Learn the vocabulary and the topics. The model depends only on the set of posts and the options."""
    progress(_STEP, 0, 4)
    corpus = prepare(posts, options.stop_words)
    progress(_STEP, 1, 4)
    curve: list[Trial] = []
    if len(corpus) < 2 or (
        len(corpus) < FEWEST_POSTS and options.topics is None and options.pooling == "auto"
    ):
        notices.info("Too few different posts have words to find topics in, so the model has one topic.")
        pooling, counts = "none", np.asarray(corpus.posts.sum(axis=0), np.float32).reshape(1, -1)
    else:
        pooling = options.pooling
        if pooling == "auto":
            pooling, reason = choose_pooling(corpus)
            notices.info("Pooling: %s, as %s.", pooling, reason)
        docs = pool(corpus, pooling)
        progress(_STEP, 2, 4)
        topic_count = options.topics
        if topic_count is None:
            curve = _curve(corpus, pooling, options.seed)
            topic_count = best_count(curve) if curve else 1
        elif topic_count > len(corpus):
            notices.warning("Only %d different posts have words, so there are fewer topics.", len(corpus))
            topic_count = len(corpus)
        progress(_STEP, 3, 4)
        counts = fit(docs, starting_topics(docs, corpus.posts, topic_count, options.seed))
        check_collapse(counts, corpus)
    progress(_STEP, 4, 4)

    vocabulary = corpus.vocabulary
    settings = Settings(
        topics=len(counts),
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
    topics = sparse_topics(counts)
    return Model(
        settings, vocabulary.terms, vocabulary.idf, vocabulary.common, vocabulary.lexicon, topics, corpus.cuts
    )


def _curve(corpus: Corpus, pooling: str, seed: int) -> list[Trial]:
    if len(corpus) < FEWEST_POSTS:
        return []
    sample, held_out = hold_out(corpus, seed, most=min(max(len(corpus) // 3, 1500), 20_000))
    docs = pool(sample, "nearest" if obstacle(sample, pooling) else pooling)
    return [try_count(sample, docs, held_out, count, seed) for count in candidates(len(corpus))]


def check_collapse(counts: Counts, corpus: Corpus) -> None:
    """Warn when fewer than half of the topics both have posts and differ from the others."""
    used = topic_sizes(counts, corpus.posts[:: len(corpus) // 20_000 + 1]) > 0
    repeats = np.tril(overlaps(counts[used]) >= 0.8, -1).any(axis=1) if used.any() else np.zeros(0, np.bool_)
    distinct = np.count_nonzero(~repeats)
    if 2 * distinct < len(counts):
        notices.warning(
            "The model collapsed: only %d of its %d topics are distinct and have posts; "
            "train with fewer --topics or another --pooling.",
            distinct,
            len(counts),
        )
