"""Posts to terms and topics. The result for a text depends on the model alone, never on its batch."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from offline.base.arrays import distinct, offsets_of, spans
from offline.base.kernels import Floats, Ints
from offline.model.inference import infer
from offline.model.model import UNASSIGNED, Model
from offline.text.copies import copy_keys
from offline.text.languages import post_languages
from offline.text.terms import bags, look_up, word_terms
from offline.text.words import Words, split

if TYPE_CHECKING:
    import polars as pl

_CHUNK = 2048
"""Texts are split this many at a time, which bounds the scanner's buffers and keeps them in cache."""


@dataclass(frozen=True, slots=True)
class Analysis:
    """One value for each post, except that post i has `indptr[i]:indptr[i + 1]` of `terms` and `counts`."""

    topic: NDArray[np.int16]
    """Or UNASSIGNED."""
    probability: NDArray[np.float32]
    indptr: Ints
    terms: NDArray[np.int32]
    """Distinct and ascending within a post."""
    counts: NDArray[np.uint8]
    copy_key: NDArray[np.uint64]
    """Equal for a post, its reposts and its copies."""
    language: NDArray[np.uint8]
    """A place in `offline.text.languages.LANGUAGES`; 0 if unknown."""
    score: Floats
    """What the caller's `score` made of the post's words, or 0."""


def _unscored(words: Words) -> Floats:
    return np.zeros(len(words.cut), np.float32)


def analyse(
    model: Model, texts: "pl.Series | list[str]", score: Callable[[Words], Floats] = _unscored
) -> Analysis:
    """Find each post's terms, and its most probable topic if that exceeds the model's threshold."""
    return analyse_distinct(model, *distinct(texts if isinstance(texts, list) else texts.to_list()), score)


def analyse_distinct(
    model: Model, texts: list[str], rows: Ints, score: Callable[[Words], Floats]
) -> Analysis:
    """The same, given the posts as `distinct` gives them."""
    parts = [_analyse(model, texts[i : i + _CHUNK], score) for i in range(0, len(texts) or 1, _CHUNK)]
    return parts[0] if len(parts) == 1 and len(texts) == len(rows) else _gather(parts, rows)


def term_names(model: Model, texts: list[str]) -> dict[int, str]:
    """Name the terms of these texts that lie outside the vocabulary."""
    words = split(texts)
    terms = word_terms(words, model.lexicon, len(model.terms))
    unknown = np.flatnonzero(terms >= len(model.terms))
    return dict(sorted(zip(terms[unknown].tolist(), words.spell(unknown), strict=True), reverse=True))


def _analyse(model: Model, texts: list[str], score: Callable[[Words], Floats]) -> Analysis:
    words = split(texts)
    terms, spoken = look_up(words, model.lexicon, len(model.terms))
    posts, language = bags(words.indptr, terms), post_languages(words, spoken, model.settings.languages)
    topic, probability = infer(model.topics, model.topic_count, model.settings.alpha, *posts)
    topic[probability <= model.settings.threshold] = UNASSIGNED
    return Analysis(topic, probability, *posts, copy_keys(words, model.cuts), language, score(words))


def _gather(parts: list[Analysis], rows: Ints) -> Analysis:
    """Join the parts end to end, and take these rows of the whole."""
    sizes = np.concatenate([np.diff(part.indptr) for part in parts])
    entries = spans(offsets_of(sizes)[rows], sizes[rows])
    return Analysis(
        np.concatenate([part.topic for part in parts])[rows],
        np.concatenate([part.probability for part in parts])[rows],
        offsets_of(sizes[rows]),
        np.concatenate([part.terms for part in parts])[entries],
        np.concatenate([part.counts for part in parts])[entries],
        np.concatenate([part.copy_key for part in parts])[rows],
        np.concatenate([part.language for part in parts])[rows],
        np.concatenate([part.score for part in parts])[rows],
    )
