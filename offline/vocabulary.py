"""Learning an event's vocabulary: its terms, their idf = ln(N / df), and which are common."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from offline.compiled import Ints, Mask
from offline.model import BUCKETS, Lexicon
from offline.scanner import STRETCHED
from offline.stop_words import EVERYWHERE, find_languages
from offline.terms import bags, word_terms
from offline.text import Words, split

MAX_TERMS = 50_000
_LANGUAGE_SAMPLE = 30_000
_RUN = re.compile(r"(\D)\1+")
_NO_TERM = re.compile(r"[^\W\d\u3400-\U0010ffff]|[\u3041-\u309f]{2}|rt|via")
"""A lone letter (an ideograph is a word), a Japanese ending, or a mark of reposting."""


@dataclass(frozen=True, slots=True)
class Vocabulary:
    terms: list[str]
    idf: NDArray[np.float32]
    common: Mask
    lexicon: Lexicon
    languages: list[str]


def matrix(indptr: Ints, terms: NDArray[np.int32], width: int) -> csr_array:
    """Posts × terms, from the term of each word. Terms from `width` on are left out."""
    posts = bags(indptr, np.where(terms < width, terms, -1))
    return csr_array((posts.counts.astype(np.float32), posts.terms, posts.indptr), (len(indptr) - 1, width))


def learn_vocabulary(words: Words, repeats: Ints, originals: Ints, stop_words: Sequence[str]) -> Vocabulary:
    """`repeats` says how many posts have each text; `originals` lists the texts that copy no earlier one."""
    lexicon, names, languages = _every_word(words, originals, stop_words)
    present = matrix(words.indptr, word_terms(words, lexicon, len(names)), len(names)).sign()
    frequency = present.T @ repeats.astype(np.float64)
    unfolded = present[originals].sum(axis=0)
    kept = np.lexsort((-frequency, -unfolded))[:MAX_TERMS]
    kept = kept[frequency[kept] > 0]

    # Words that are in no vocabulary and on no list need no entry.
    ids = np.full(len(names) + 1, -1, np.int32)
    ids[kept] = np.arange(len(kept))
    terms = ids[lexicon.terms]
    needed = (terms >= 0) | (lexicon.stops > 0)
    lexicon = Lexicon(lexicon.keys[needed], terms[needed], lexicon.homes[needed], lexicon.stops[needed])

    total = int(repeats.sum())
    idf = np.log(total / np.append(frequency[kept], np.ones(BUCKETS)))
    common = (frequency[kept] > _common_from(total)) & (unfolded[kept] > _common_from(len(originals)))
    return Vocabulary(
        [names[word] for word in kept],
        np.maximum(idf, 0.01).astype(np.float32),  # a post of nothing but universal terms keeps a direction
        np.append(common, np.zeros(BUCKETS, np.bool_)),
        lexicon,
        languages,
    )


def _common_from(posts: int) -> float:
    """A tenth of the posts. In a small event one story is easily that, so it takes 100 posts, or most."""
    return max(0.1 * posts, min(0.6 * posts, 100), 10)


def _every_word(
    words: Words, originals: Ints, stop_words: Sequence[str]
) -> tuple[Lexicon, list[str], list[str]]:
    """A lexicon in which every word has a term, with the terms' names and the event's languages."""
    seen = (
        pl.DataFrame({"key": words.keys})
        .with_row_index()
        .group_by("key")
        .agg(pl.col("index").min(), pl.len())
        .sort("key")
    )
    keys = seen["key"].to_numpy(writable=True)
    names = words.spell(seen["index"].to_numpy().astype(np.int64))
    usual = _usual_spellings(names, (keys & STRETCHED) > 0, seen["len"].to_numpy().astype(np.int64))
    nothing = np.array([len(name) <= 3 and bool(_NO_TERM.fullmatch(name)) for name in names], np.bool_)
    plain = Lexicon(keys, usual, np.full(len(keys), -1, np.int8), np.zeros(len(keys), np.uint16))

    sample = originals[:: len(originals) // _LANGUAGE_SAMPLE + 1]
    terms = np.where(words.tagged, -1, word_terms(words, plain, len(keys)))
    telling = np.array([len(name) > 1 or not name.isascii() for name in names], np.bool_)
    languages = find_languages(matrix(words.indptr, terms, len(keys))[sample].sign(), keys, telling)

    own = split(stop_words).keys
    all_keys = np.unique(np.concatenate([keys, own, *languages.stop_keys]))
    places = np.searchsorted(all_keys, keys)
    stops = np.zeros(len(all_keys), np.uint16)
    for language, stop_keys in enumerate(languages.stop_keys):
        stops[np.searchsorted(all_keys, stop_keys)] |= 1 << language
    stops[np.searchsorted(all_keys, own)] = stops[places[nothing]] = EVERYWHERE
    stops[places] |= stops[places[usual]]
    lexicon = replace(
        plain,
        keys=all_keys,
        terms=np.full(len(all_keys), -1, np.int32),
        homes=np.full(len(all_keys), -1, np.int8),
        stops=stops,
    )
    lexicon.terms[places], lexicon.homes[places] = usual, languages.homes[usual]
    return lexicon, names, languages.codes


def _usual_spellings(names: list[str], stretched: Mask, uses: Ints) -> NDArray[np.int32]:
    """Each word's own number, but for a stretched word that of the most used word that squeezes to it."""
    usual = np.arange(len(names), dtype=np.int32)
    wanted = {names[word]: word for word in np.flatnonzero(stretched)}
    for word in np.argsort(uses, kind="stable").tolist():
        squeezed = _RUN.sub(r"\1", names[word]) if _RUN.search(names[word]) else names[word]
        if squeezed in wanted and not stretched[word]:
            usual[wanted[squeezed]] = word
    return usual
