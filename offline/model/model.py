"""The model. Importing this needs neither a compiler nor gensim."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
import xxhash
from numpy.typing import NDArray

from offline.text.lexicon import BUCKETS, TEXT_RULES, Cuts, Lexicon

UNASSIGNED = -1
"""The topic of a post that has none."""
PHRASE_TERMS = 3


@dataclass(frozen=True, eq=False)
class Topics:
    """A sparse terms × topics matrix. The entries of term t are `indptr[t]:indptr[t + 1]`."""

    indptr: NDArray[np.int64]
    topics: NDArray[np.int16]
    weights: NDArray[np.float32]
    """exp E[log P(term | topic)]"""

    @cached_property
    def terms(self) -> NDArray[np.int64]:
        """The term of each entry."""
        return np.repeat(np.arange(len(self.indptr) - 1), np.diff(self.indptr))

    @cached_property
    def shares(self) -> NDArray[np.float32]:
        """Each weight over the sum of its term's."""
        return (self.weights / np.bincount(self.terms, self.weights)[self.terms]).astype(np.float32)


class Trial(msgspec.Struct, frozen=True, kw_only=True):
    """How one number of topics did on held-out posts."""

    topics: int
    perplexity: float
    similarity: float
    """The mean Jaccard coefficient of the topics' top terms."""
    empty: float
    """The share of topics that were assigned no post."""


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """How the model was trained, and on what."""

    topics: int
    distinct_topics: int
    """Those that have posts and repeat no other."""
    pooling: str
    seed: int
    alpha: float
    threshold: float
    """A post is assigned when its best topic's probability exceeds this."""
    languages: list[str]
    stop_words: list[str]
    text_rules: int = TEXT_RULES
    posts: int
    span_us: tuple[int, int]
    curve: list[Trial]


class Provenance(msgspec.Struct, frozen=True, kw_only=True):
    """What it takes to train the same model again."""

    version: str
    """StreamGrid's."""
    options: dict[str, Any]
    """The `TrainOptions` as they were given, before any "auto" was settled."""
    input_hash: str
    """Of the distinct posts' times, ids, texts and authors, whatever their order or file format."""


@dataclass(frozen=True, eq=False)
class Model:
    settings: Settings
    terms: list[str]
    """The vocabulary by term id, most frequent first."""
    idf: NDArray[np.float32]
    common: NDArray[np.bool_]
    """Like `idf`, one value for each id in `term_space`. LDA does not use common terms."""
    names: NDArray[np.bool_]
    """Likewise: whether the term is mostly written with a capital inside a sentence."""
    lexicon: Lexicon
    topics: Topics
    cuts: Cuts
    provenance: Provenance | None = None
    """It changes no answer, so it is outside the fingerprint. Older and blank models have none."""
    phrases: NDArray[np.int32] = field(default_factory=lambda: np.zeros((0, 1 + PHRASE_TERMS), np.int32))
    """What names the topics, the best first. A row is a topic and a phrase's terms, filled up with -1."""

    @property
    def topic_count(self) -> int:
        return self.settings.topics

    @property
    def term_space(self) -> int:
        return len(self.terms) + BUCKETS

    @property
    def span_us(self) -> tuple[int, int]:
        return self.settings.span_us

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that shapes an answer. The standard library's JSON never changes its spelling."""
        digest = xxhash.xxh3_64(json.dumps([msgspec.to_builtins(self.settings), self.terms]).encode())
        for array in arrays_of(self).values():
            digest.update(array.tobytes())
        return digest.hexdigest()

    def top_terms(self, topic: int, n: int = 10) -> list[str]:
        """The topic's most probable terms; none for UNASSIGNED."""
        return [self.terms[term] for term in self.ranked_terms(topic)[:n]]

    def ranked_terms(self, topic: int) -> NDArray[np.intp]:
        indptr, entries = self._by_topic
        own = entries[:0] if topic == UNASSIGNED else entries[indptr[topic] : indptr[topic + 1]]
        return self.topics.terms[own[np.argsort(-self.topics.weights[own], kind="stable")]]

    @cached_property
    def _by_topic(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Where each topic starts in a list of all topics' entries."""
        order = np.argsort(self.topics.topics, kind="stable")
        return np.searchsorted(self.topics.topics[order], np.arange(self.topic_count + 1)), order

    def describe(self) -> dict[str, Any]:
        settings = msgspec.json.decode(msgspec.json.encode(self.settings))
        provenance = msgspec.to_builtins(self.provenance)
        return {
            "fingerprint": self.fingerprint,
            "terms": len(self.terms),
            **settings,
            "provenance": provenance,
        }


BY_TERM = ("idf", "common", "names")
PARTS = {"lexicon": Lexicon, "topics": Topics, "cuts": Cuts}


def arrays_of(model: Model) -> dict[str, NDArray[Any]]:
    """A model without phrases has no such array, as in format 1, and so keeps its fingerprint."""
    names = (*BY_TERM, "phrases") if len(model.phrases) else BY_TERM
    return {name: getattr(model, name) for name in names} | {
        f"{part}.{field.name}": getattr(getattr(model, part), field.name)
        for part, kind in PARTS.items()
        for field in fields(kind)
    }


def model_of(
    settings: Settings, terms: list[str], arrays: Mapping[str, NDArray[Any]], provenance: Provenance | None
) -> Model:
    """Undo `arrays_of`."""
    parts = {
        part: kind(*(arrays[f"{part}.{field.name}"] for field in fields(kind)))
        for part, kind in PARTS.items()
    }
    plain: dict[str, Any] = {name: arrays[name] for name in BY_TERM}
    plain |= {"phrases": arrays["phrases"]} if "phrases" in arrays else {}
    return Model(settings, terms, **plain, **parts, provenance=provenance)
