"""Which terms are names, going by their capitals."""

import numpy as np
import polars as pl

from offline.base.kernels import Mask
from offline.text.lexicon import BUCKETS

_NO_WORDS = r"https?:\S*|[#@]\w+|\bRT\b"
_SENTENCE_START = r"(?:^|[.!?:\n])[^\p{L}\p{N}]*\p{L}+"
_CAPITALISED = r"^\p{Lu}.*\p{Ll}"


def find_names(texts: pl.Series, terms: list[str]) -> Mask:
    """For each term id: whether over half of its uses inside a sentence, and one more, are like "Marlow".

    Hashtags and mentions do not count, nor do headlines: texts in which half of the words have a capital.
    """
    texts = texts.str.replace_all(_NO_WORDS, "")
    prose = texts.filter(2 * texts.str.count_matches(r"\p{Lu}\p{L}*") < texts.str.count_matches(r"\p{L}+"))
    words = prose.str.replace_all(_SENTENCE_START, " ").str.extract_all(r"\p{L}+").explode().drop_nulls()
    word, uses = pl.col("word"), pl.col("count")
    names = set(
        words.rename("word")
        .value_counts()
        .group_by(word.str.to_lowercase().alias("lower"))
        .agg(name=2 * uses.filter(word.str.contains(_CAPITALISED)).sum() > uses.sum() + 1)
        .filter("name")["lower"]
    )
    names = {name.casefold() for name in names}
    return np.append(np.array([term in names for term in terms], np.bool_), np.zeros(BUCKETS, np.bool_))
