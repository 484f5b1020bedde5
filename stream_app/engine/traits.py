"""What a post's form says about it: is it a repost, cut off, a reply, a plea to be spread?"""

import polars as pl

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


def traits(posts: pl.DataFrame) -> pl.DataFrame:
    """Return the columns `traits` and `tags`."""
    text, own = pl.col("text").str, pl.col("own").str
    found = {trait: own.contains(pattern) for trait, pattern in _PATTERNS.items()} | {
        Trait.REPOST: text.starts_with("RT @") | pl.col("repost_of").is_not_null(),
        Trait.LINK: text.contains("://", literal=True),
    }
    return posts.select("text", "repost_of", own=text.replace(_LEAD, "").str.replace_all(_LINK, "")).select(
        traits=pl.sum_horizontal(has.cast(pl.UInt16) * int(trait) for trait, has in found.items()),
        tags=own.count_matches("#", literal=True).clip(0, 255),
    )
