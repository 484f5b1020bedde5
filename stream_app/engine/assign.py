"""All that is derived from a post by itself: its terms, its topic, its traits and its report score."""

from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np
import polars as pl

from offline.base.arrays import Arrays, distinct
from offline.base.kernels import Floats
from offline.model.assignment import analyse_distinct
from offline.model.model import Model
from offline.text.languages import LANGUAGES
from offline.text.words import Words
from stream_app.engine.bodies import Body
from stream_app.engine.grid.columns import Columns, Trait
from stream_app.engine.keys import language_key
from stream_app.engine.report_score import report_column, word_logits
from stream_app.engine.summaries.moments.weights import shipped
from stream_app.engine.tracing.denials import cue_pattern
from stream_app.engine.traits import traits

_LANGUAGE_KEYS = np.array([language_key(tag) for tag in LANGUAGES])


def assign(
    model: Model, recorded: Arrays, bodies: Sequence[Body], pause: Callable[[], None] = lambda: None
) -> Columns:
    """Complete the columns of posts, given those that their records hold (`RECORDED`).

    `pause` is called every few milliseconds, and may let other work go first.
    """

    def score(words: Words) -> Floats:
        pause()
        return word_logits(words, shipped())

    texts, rows = distinct([body.text for body in bodies])
    analysis = analyse_distinct(model, texts, rows, score)
    pause()
    series = pl.Series(texts, dtype=pl.String)
    marks, hashtags = (found[rows] for found in traits(series))
    marks[[at for at, body in enumerate(bodies) if body.repost_of is not None]] |= Trait.REPOST.value
    pictures = {at: body.pictures() for at, body in enumerate(bodies) if body.media}
    picture_count = np.zeros(len(bodies))
    picture_count[list(pictures)] = [len(found) for found in pictures.values()]
    tags, tag_rows = distinct([body.language for body in bodies])
    named = np.array([language_key(tag) for tag in tags], np.uint16)[tag_rows]
    return Columns.of(
        dict(recorded)
        | {
            "traits": marks,
            "tags": hashtags,
            "report": report_column(analysis.score, marks, hashtags, shipped()),
            "denying": series.str.contains(cue_pattern()).to_numpy()[rows],
            "copy_key": analysis.copy_key,
            "topic": analysis.topic,
            "probability": analysis.probability,
            "language": np.where(named, named, _LANGUAGE_KEYS[analysis.language]),
            "term_count": np.diff(analysis.indptr),
            "terms": analysis.terms,
            "term_counts": analysis.counts,
            "picture_count": picture_count,
            "picture_keys": np.fromiter(chain.from_iterable(pictures.values()), np.uint64),
        }
    )
