"""An event's posts as LDA wants them: as terms, with copies folded, in one order however they came."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np
import polars as pl
import xxhash
from scipy.sparse import csr_array, diags_array

from offline.base.arrays import offsets_of, spans
from offline.base.errors import StreamGridError
from offline.base.kernels import Floats, Ints, Mask
from offline.base.span import core_span
from offline.posts.post import Batch
from offline.text.copies import copy_keys, find_cuts
from offline.text.lexicon import Cuts
from offline.text.names import find_names
from offline.text.terms import word_terms
from offline.text.vocabulary import Vocabulary, learn_vocabulary, matrix, spread
from offline.text.words import split
from offline.training.phrases import Wordings

MAX_POSTS = 300_000
MAX_CHARACTERS = 40_000_000
"""An event with more than either is learnt from a sample of its posts."""
MAX_LDA_TERMS = 12_000
_NAME_SAMPLE = 100_000
_PHRASE_SAMPLE = 20_000
_CHUNK = 20_000
_COLUMNS = ["time_us", "id", "text", "author"]


@dataclass(frozen=True, slots=True)
class Corpus:
    """One row for each original post that LDA can learn from, in time order."""

    posts: csr_array
    """Posts × terms. The columns are the first term ids; those of common terms are empty."""
    tags: csr_array
    """The terms that were written as hashtags."""
    times_us: Ints
    authors: Ints
    """A number for each author, or -1."""
    vocabulary: Vocabulary
    names: Mask
    wordings: Wordings
    """A sample of the originals, with their common terms, to find phrases in."""
    cuts: Cuts
    event_posts: int
    input_hash: str
    span_us: tuple[int, int]

    def __len__(self) -> int:
        return len(self.times_us)

    def take(self, rows: Ints) -> "Corpus":
        return replace(
            self,
            posts=self.posts[rows],
            tags=self.tags[rows],
            times_us=self.times_us[rows],
            authors=self.authors[rows],
        )


def collect(batches: Iterable[Batch]) -> pl.DataFrame:
    """Keep of each batch only what training reads."""
    return pl.concat(batch.posts.select(_COLUMNS) for batch in batches)


def prepare(posts: pl.DataFrame, stop_words: Sequence[str] = ()) -> Corpus:
    if posts.is_empty():
        raise StreamGridError("There are no posts to train on; check the input with `streamgrid inspect`.")
    event = posts.select(_COLUMNS).sort(_COLUMNS).unique(maintain_order=True)
    characters = int(event["text"].str.len_chars().cast(pl.Int64).sum())
    size = min(len(event), MAX_POSTS, len(event) * MAX_CHARACTERS // (characters + 1) + 1)
    sample = event[spread(len(event), size)]
    texts = sample.group_by("text", maintain_order=True).agg(pl.first("time_us", "author"), pl.len())

    words = split(texts["text"].to_list())
    everything = event["text"].unique().to_frame().iter_slices(_CHUNK) if size < len(event) else None
    cuts = find_cuts(words, (split(part["text"].to_list()) for part in everything) if everything else [words])
    originals = np.sort(np.unique(copy_keys(words, cuts), return_index=True)[1])
    vocabulary = learn_vocabulary(words, texts["len"].to_numpy(), originals, stop_words)

    terms = word_terms(words, vocabulary.lexicon, len(vocabulary.terms))
    some = originals[spread(len(originals), _PHRASE_SAMPLE)]
    sizes = np.diff(words.indptr)[some]
    wordings = Wordings(offsets_of(sizes), terms[spans(words.indptr[some], sizes)])
    tags = np.where(words.tagged, terms, -1)
    terms[vocabulary.common[terms]] = -1
    width = min(len(vocabulary.terms), MAX_LDA_TERMS)
    present = matrix(words.indptr, terms, width).sign()
    # The vocabulary runs from frequent to rare. A term of one post ties it to no other.
    shared = np.flatnonzero(present[originals].sum(axis=0) > 1)
    if len(originals) > 200 and len(shared):
        width = int(shared[-1]) + 1
    present = present[:, :width]
    weights = _weights(present, texts["len"].to_numpy(), originals)
    rows = np.flatnonzero(weights)
    authors = texts["author"].replace("", None).rank("dense").cast(pl.Int64).fill_null(-1)
    return Corpus(
        posts=csr_array(diags_array(weights[rows]) @ present[rows]).sorted_indices(),
        tags=matrix(words.indptr, tags, width)[rows].sign(),
        times_us=texts["time_us"].to_numpy()[rows],
        authors=authors.to_numpy()[rows],
        vocabulary=vocabulary,
        names=find_names(
            texts["text"].gather(originals[spread(len(originals), _NAME_SAMPLE)]), vocabulary.terms
        ),
        wordings=wordings,
        cuts=cuts,
        event_posts=len(event),
        input_hash=_hash(event),
        span_us=core_span(event["time_us"].to_numpy()),
    )


def _hash(event: pl.DataFrame) -> str:
    """XXH3-128 over the sorted posts, as a MessagePack list of columns for each `_CHUNK` of them."""
    digest = xxhash.xxh3_128()
    for part in event.iter_slices(_CHUNK):
        digest.update(msgspec.msgpack.encode([column.to_list() for column in part.iter_columns()]))
    return digest.hexdigest()


def _weights(texts: csr_array, repeats: Ints, originals: Ints) -> Floats:
    """How much each text counts in training: 1 for an original with two terms or more, and mostly else 0.

    In a chat, crowds type one and the same term. If 20 posts and 0.5% of all do, the first of them counts
    for a tenth of them all, so that they get a topic which is named for that term.
    """
    lengths = np.diff(texts.indptr)
    weights = np.zeros(len(lengths), np.float32)
    weights[originals] = lengths[originals] >= 2
    if weights.sum() < 10:
        weights[originals] = lengths[originals] >= 1
    lone = np.flatnonzero(lengths == 1)
    _, first, term = np.unique(texts[lone].indices, return_index=True, return_inverse=True)
    crowds = np.bincount(term, repeats[lone])
    large = crowds >= max(20, repeats.sum() / 200)
    weights[lone[first[large]]] = crowds[large] // 10
    return weights
