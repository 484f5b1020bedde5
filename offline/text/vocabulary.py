"""Learning an event's vocabulary: its terms, their idf = ln(N / df), and which are common."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from offline.base.kernels import Floats, Ints, Mask
from offline.text.compounds import find_compounds
from offline.text.lexicon import BUCKETS, EVERYWHERE, Lexicon
from offline.text.scanner import STRETCHED
from offline.text.stop_words import REPOST_MARKS, find_languages
from offline.text.terms import bags, word_terms
from offline.text.words import Words, split

MAX_TERMS = 50_000
_LANGUAGE_SAMPLE = 30_000
_REPEAT = re.compile(r"(\D)(?=\1)")


@dataclass(frozen=True, slots=True)
class Vocabulary:
    terms: list[str]
    idf: NDArray[np.float32]
    common: Mask
    lexicon: Lexicon
    languages: list[str]


def spread(total: int, most: int) -> Ints:
    """At most so many ascending numbers below `total`: always the same ones, but in no regular pattern."""
    if total <= most:
        return np.arange(total)
    return np.sort(np.random.default_rng(0).choice(total, most, replace=False))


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
    common = _common(frequency[kept], total) & _common(unfolded[kept], len(originals))
    return Vocabulary(
        [names[word] for word in kept],
        np.maximum(idf, 0.01).astype(np.float32),  # a post of nothing but universal terms keeps a direction
        np.append(common, np.zeros(BUCKETS, np.bool_)),
        lexicon,
        languages,
    )


def _common(frequency: Floats, posts: int) -> Mask:
    """Which terms are in over a tenth of the posts.

    A single story's terms can be too, if the event is small or has only a few stories. So it takes 100
    posts as well, or 60% of them; and always 60%, if LDA would otherwise lose 40% of the text.
    """
    most = max(0.6 * posts, 10)
    common = frequency > max(0.1 * posts, min(most, 100))
    return common if frequency[common].sum() < 0.4 * frequency.sum() else frequency > most


def _every_word(
    words: Words, originals: Ints, stop_words: Sequence[str]
) -> tuple[Lexicon, list[str], list[str]]:
    """A lexicon in which every word has a term, with the terms' names and the event's languages."""
    keys, first, numbers, uses = np.unique(
        words.keys, return_index=True, return_inverse=True, return_counts=True
    )
    names = words.spell(first)
    usual = _usual_spellings(names, (keys & STRETCHED) > 0, uses)

    telling = np.array([len(name) > 1 or not name.isascii() for name in names], np.bool_)
    evidence = np.where(telling[numbers] & ~words.tagged, numbers, -1).astype(np.int32)
    sample = matrix(words.indptr, evidence, len(keys))[originals[spread(len(originals), _LANGUAGE_SAMPLE)]]
    languages = find_languages(sample.sign(), keys)

    own = split([*stop_words, *REPOST_MARKS]).keys
    listed = np.concatenate([own, *languages.stop_keys])
    compound_keys, compounds = find_compounds(words, numbers, np.isin(keys, listed))

    all_keys = np.unique(np.concatenate([keys, listed, compound_keys]))
    size, place = len(all_keys), all_keys.searchsorted
    terms, homes, stops = np.full(size, -1, np.int32), np.full(size, -1, np.int8), np.zeros(size, np.uint16)
    terms[place(compound_keys)] = len(names) + np.arange(len(compounds))
    terms[place(keys)], homes[place(keys)] = usual, languages.homes[usual]
    for language, stop_keys in enumerate(languages.stop_keys):
        stops[place(stop_keys)] |= 1 << language
    stops[place(own)] = EVERYWHERE
    stops[place(keys)] |= stops[place(keys[usual])]
    return Lexicon(all_keys, terms, homes, stops), names + compounds, languages.codes


def _usual_spellings(names: list[str], stretched: Mask, uses: Ints) -> NDArray[np.int32]:
    """Each word's own number, but for a stretched word that of the most used word that squeezes to it."""
    usual = np.arange(len(names), dtype=np.int32)
    wanted = {names[word]: word for word in np.flatnonzero(stretched)}
    squeezed = _REPEAT.sub("", "\n".join(names)).split("\n")
    for word in np.argsort(uses, kind="stable").tolist():
        if squeezed[word] in wanted and not stretched[word]:
            usual[wanted[squeezed[word]]] = word
    return usual
