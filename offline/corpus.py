"""An event's posts as LDA wants them: as terms, with copies folded, in one order however they came."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from offline.compiled import Ints, Mask
from offline.copies import copy_keys, find_cuts
from offline.errors import StreamGridError
from offline.model import Cuts
from offline.names import find_names
from offline.posts import Batch
from offline.readers.ids import IDENTITY
from offline.span import core_span
from offline.terms import word_terms
from offline.text import split
from offline.vocabulary import Vocabulary, learn_vocabulary, matrix, spread

MAX_POSTS = 300_000
MAX_CHARACTERS = 40_000_000
"""An event with more than either is learnt from a sample of its posts."""
MAX_LDA_TERMS = 12_000
_NAME_SAMPLE = 100_000
_CHUNK = 20_000
_COLUMNS = ["time_us", "id", "text", "author"]


@dataclass(frozen=True, slots=True)
class Corpus:
    """One row for each original post with at least two of LDA's terms, in time order."""

    posts: csr_array
    """Posts × terms. The columns are the first term ids; those of common terms are empty."""
    tags: csr_array
    """The terms that were written as hashtags."""
    times_us: Ints
    authors: Ints
    """A number for each author, or -1."""
    vocabulary: Vocabulary
    names: Mask
    cuts: Cuts
    event_posts: int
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
    event = posts.select(_COLUMNS).sort(_COLUMNS).filter(IDENTITY.is_first_distinct())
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
    tags = np.where(words.tagged, terms, -1)
    terms[vocabulary.common[terms]] = -1
    width = min(len(vocabulary.terms), MAX_LDA_TERMS)
    counts = matrix(words.indptr, terms, width)[originals]
    # The vocabulary runs from frequent to rare. A term of one post ties it to no other.
    shared = np.flatnonzero(counts.sign().sum(axis=0) > 1)
    if len(originals) > 200 and len(shared):
        width = int(shared[-1]) + 1
    counts = counts[:, :width]
    rows = np.flatnonzero(np.diff(counts.indptr) >= 2)
    if len(rows) < 10:
        rows = np.flatnonzero(np.diff(counts.indptr))
    authors = texts["author"].replace("", None).rank("dense").cast(pl.Int64).fill_null(-1)
    return Corpus(
        posts=counts[rows].sign(),
        tags=matrix(words.indptr, tags, width)[originals[rows]].sign(),
        times_us=texts["time_us"].to_numpy()[originals[rows]],
        authors=authors.to_numpy()[originals[rows]],
        vocabulary=vocabulary,
        names=find_names(
            texts["text"].gather(originals[spread(len(originals), _NAME_SAMPLE)]), vocabulary.terms
        ),
        cuts=cuts,
        event_posts=len(event),
        span_us=core_span(event["time_us"].to_numpy()),
    )
