"""The model, and its folder. Importing this needs neither a compiler nor gensim."""

import io
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import msgspec
import numpy as np
import xxhash
from numpy.typing import NDArray

from offline.errors import StreamGridError
from offline.folders import check_target, sole_writer, staged, write_atomically

FORMAT = 1
TEXT_RULES = 1
"""The version of `offline.text`'s rules. A model only fits words that were split as in its training."""
BUCKETS = 2**16
"""Terms outside the vocabulary share this many ids after it."""

_KIND = "streamgrid model"
_MANIFEST = "model.json"


@dataclass(frozen=True, eq=False)
class Lexicon:
    """What training learnt about each word. The arrays run beside the ascending `keys`."""

    keys: NDArray[np.uint64]
    terms: NDArray[np.int32]
    """The word's term id, or -1 for its bucket."""
    homes: NDArray[np.int8]
    """The language that the word speaks for, or -1."""
    stops: NDArray[np.uint16]
    """Bit i is set if it is a stop word of language i."""

    @cached_property
    def index(self) -> NDArray[np.int32]:
        """Where the keys with each value of the top 16 bits start."""
        sizes = np.bincount((self.keys >> np.uint64(48)).astype(np.int64), minlength=2**16)
        return np.append(0, np.cumsum(sizes)).astype(np.int32)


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


@dataclass(frozen=True, eq=False)
class Cuts:
    """The ascending copy keys of cut-off reposts, and the copy key of the whole post behind each."""

    keys: NDArray[np.uint64]
    wholes: NDArray[np.uint64]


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
        """A hash of everything in the model. The standard library's JSON is spelt alike in every release."""
        digest = xxhash.xxh3_64(json.dumps([msgspec.to_builtins(self.settings), self.terms]).encode())
        for array in _arrays(self).values():
            digest.update(array.tobytes())
        return digest.hexdigest()

    def top_terms(self, topic: int, n: int = 10) -> list[str]:
        """The topic's most probable terms; none for -1, the unassigned posts."""
        indptr, terms = self._ranked
        return (
            [self.terms[term] for term in terms[indptr[topic] : indptr[topic + 1]][:n]] if topic >= 0 else []
        )

    @cached_property
    def _ranked(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Where each topic starts in a list of all topics' terms, the heaviest first."""
        matrix = self.topics
        order = np.lexsort((-matrix.weights, matrix.topics))
        return np.searchsorted(matrix.topics[order], np.arange(self.topic_count + 1)), matrix.terms[order]

    def describe(self) -> dict[str, Any]:
        settings = msgspec.json.decode(msgspec.json.encode(self.settings))
        return {"fingerprint": self.fingerprint, "terms": len(self.terms), **settings}


class _Header(msgspec.Struct):
    kind: str
    format: int


class _Manifest(_Header):
    fingerprint: str
    settings: Settings
    terms: list[str]


_BY_TERM = ("idf", "common", "names")
_PARTS = {"lexicon": Lexicon, "topics": Topics, "cuts": Cuts}


def _arrays(model: Model) -> dict[str, NDArray[Any]]:
    return {name: getattr(model, name) for name in _BY_TERM} | {
        f"{part}.{field.name}": getattr(getattr(model, part), field.name)
        for part, kind in _PARTS.items()
        for field in fields(kind)
    }


def _header(manifest: bytes) -> _Header | None:
    """None unless these bytes are a StreamGrid model's."""
    try:
        header = msgspec.json.decode(manifest, type=_Header)
    except (ValueError, RecursionError, msgspec.DecodeError):
        return None
    return header if header.kind == _KIND else None


def _write(model: Model, folder: Path) -> None:
    """The manifest comes last and names the arrays, so the old model stands until the new one is whole."""
    arrays = folder / f"arrays-{model.fingerprint}.npz"
    packed = io.BytesIO()
    np.savez(packed, allow_pickle=False, **_arrays(model))
    write_atomically(arrays, packed.getvalue())
    manifest = _Manifest(_KIND, FORMAT, model.fingerprint, model.settings, model.terms)
    write_atomically(folder / _MANIFEST, msgspec.json.format(msgspec.json.encode(manifest), indent=1))
    name = f"arrays-{'[0-9a-f]' * 16}.npz"
    for stale in {*folder.glob(name), *folder.glob(f".{name}.partial")} - {arrays}:
        stale.unlink()


@contextmanager
def model_writer(folder: str | PathLike[str]) -> Iterator[Callable[[Model], None]]:
    """Claim a folder that is new, empty or a model's, and yield the function that saves a model there."""
    target = Path(folder)

    def check() -> None:
        check_target(target, _MANIFEST)
        if target.resolve().name == "model" and target.resolve().with_name("event.json").exists():
            raise StreamGridError(f"{target} belongs to an event, which needs it; name another folder.")
        if (target / _MANIFEST).exists() and not _header((target / _MANIFEST).read_bytes()):
            raise StreamGridError(
                f"{target} holds a {_MANIFEST} that is not ours; name a new or empty folder."
            )

    def save(model: Model) -> None:
        check()
        if (target / _MANIFEST).exists():
            _write(model, target)
        else:
            with staged(target) as stage:
                _write(model, stage)

    check()
    with sole_writer(target):
        yield save


def save_model(model: Model, folder: str | PathLike[str]) -> None:
    with model_writer(folder) as save:
        save(model)


def load_model(folder: str | PathLike[str]) -> Model:
    folder = Path(folder)
    if not (folder / _MANIFEST).is_file():
        raise StreamGridError(f"{folder} is no StreamGrid model; make one with `streamgrid train`.")
    while True:
        manifest = (folder / _MANIFEST).read_bytes()
        if model := _read(folder, manifest):
            return model
        if manifest == (folder / _MANIFEST).read_bytes():  # else it was retrained while we read
            raise StreamGridError(
                f"{folder} is damaged or no StreamGrid model; restore it, or train into a new folder."
            )


def _read(folder: Path, data: bytes) -> Model | None:
    """None if the folder does not hold, whole, the model that this manifest describes."""
    header = _header(data)
    if header is None:
        return None
    if header.format != FORMAT:
        raise StreamGridError(
            f"The model {folder} has format {header.format} and this release reads format {FORMAT}; "
            "upgrade StreamGrid or train again."
        )
    try:
        manifest = msgspec.json.decode(data, type=_Manifest)
        with np.load(io.BytesIO((folder / f"arrays-{manifest.fingerprint}.npz").read_bytes())) as arrays:
            parts = {
                part: kind(*(arrays[f"{part}.{field.name}"] for field in fields(kind)))
                for part, kind in _PARTS.items()
            }
            by_term = {name: arrays[name] for name in _BY_TERM}
        model = Model(manifest.settings, manifest.terms, **by_term, **parts)
    except (FileNotFoundError, EOFError, KeyError, ValueError, BadZipFile, msgspec.DecodeError):
        return None
    if model.settings.text_rules != TEXT_RULES:
        raise StreamGridError(f"The model {folder} splits text by newer rules; upgrade StreamGrid.")
    return model if model.fingerprint == manifest.fingerprint else None
