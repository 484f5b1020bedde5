"""What a post's form says about it: is it a repost, cut off, a reply, a plea to be spread?"""

import numpy as np
import polars as pl

from offline.base.kernels import Ints
from stream_app.engine.grid.columns import Trait

_LEAD = r"^(?:RT @[^ ]+ )+"
_LINK = r"https?://[^ \n]*"
_PATTERNS = {
    Trait.QUOTE: r'(?:^|[ .!>"“(])(?:R[Tt]|MT):? ?\.?@|["“]@[A-Za-z0-9_]+[: ]| @[A-Za-z0-9_]+: ',
    Trait.CUT: r"(?:…|\.\.\.) ?$",
    Trait.REPLY: r"^\.?@",
    Trait.QUESTION: "[?？؟]",
    Trait.EXCLAMATION: "[!！]",
    Trait.NUMBER: r"(?:^|[ \n($£€'])\d",
    Trait.LABEL: r"[^ ]: |：| [-–—|] ",
    Trait.EMOJI: r"[\u2600-\u27bf\U0001F300-\U0001FAFF]|[:;]-?[()DP](?: |$)|<3",
    Trait.PLEA: r"RT(?: [a-zA-Z&+4]|[&+/]|$)|(?i-u:retweet|give ?away|follow (?:us|me|and|[&+]))",
}
"""Matched against the text without its links, and without the mark that opens a repost."""


def traits(texts: pl.Series) -> tuple[Ints, Ints]:
    """Return each text's traits, and its number of hashtags."""
    own = texts.str.replace(_LEAD, "").str.replace_all(_LINK, "").str
    found = {trait: own.contains(pattern) for trait, pattern in _PATTERNS.items()} | {
        Trait.REPOST: texts.str.starts_with("RT @"),
        Trait.LINK: texts.str.contains("://", literal=True),
    }
    marks = np.bitwise_or.reduce([has.to_numpy() * np.uint16(trait) for trait, has in found.items()])
    return marks, own.count_matches("#", literal=True).to_numpy().clip(0, 255)
