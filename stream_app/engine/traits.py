"""What a post's form says about it: is it a repost, cut off, a reply, a plea to be spread?"""

import polars as pl

from offline.base.kernels import Ints
from stream_app.engine.grid.columns import Trait

_LEAD = r"^(?:RT @[^ ]+ )+"
_LINK = r"https?://[^ \n]*"
_PATTERNS = {
    Trait.QUOTE: [r'(?:^|[ .!>"“(])(?:R[Tt]|MT):? ?\.?@', r'["“]@[A-Za-z0-9_]+[: ]| @[A-Za-z0-9_]+: '],
    Trait.CUT: [r"(?:…|\.\.\.) ?$"],
    Trait.REPLY: [r"^\.?@"],
    Trait.QUESTION: ["[?？؟]"],
    Trait.EXCLAMATION: ["[!！]"],
    Trait.NUMBER: [r"(?:^|[ \n($£€'])\d"],
    Trait.LABEL: ["[^ ]: ", "：| [-–—|] "],
    Trait.EMOJI: [r"[\u2600-\u27bf\U0001F300-\U0001FAFF]|[:;]-?[()DP](?: |$)|<3"],
    Trait.PLEA: [r"RT(?: [a-zA-Z&+4]|[&+/]|$)", r"(?i-u:retweet|give ?away|follow (?:us|me|and|[&+]))"],
}
"""Matched against the text without its links, and without the mark that opens a repost.

A trait has two patterns where each has literals that the search can skip to, and their union has none.
"""
_TEXT, _OWN = pl.col("text").str, pl.col("own").str
_FOUND = {trait: pl.any_horizontal(map(_OWN.contains, patterns)) for trait, patterns in _PATTERNS.items()} | {
    Trait.REPOST: _TEXT.starts_with("RT @"),
    Trait.LINK: _TEXT.contains("://", literal=True),
}
_TRAITS = pl.sum_horizontal(has.cast(pl.UInt16) * int(trait) for trait, has in _FOUND.items())


def traits(texts: pl.Series) -> tuple[Ints, Ints]:
    """Return each text's traits, and its number of hashtags."""
    both = pl.DataFrame({"text": texts, "own": texts.str.replace(_LEAD, "").str.replace_all(_LINK, "")})
    found = both.select(traits=_TRAITS, tags=_OWN.count_matches("#", literal=True).clip(0, 255))
    return found["traits"].to_numpy(), found["tags"].to_numpy()
