"""What a post's form says about it, whatever its language: is it a repost, cut off, a reply, a list of tags?"""

import polars as pl

from stream_app.grid.columns import Trait


def traits(posts: pl.DataFrame) -> pl.DataFrame:
    text = pl.col("text").str
    found = {
        Trait.REPOST: text.starts_with("RT @") | pl.col("repost_of").is_not_null(),
        Trait.QUOTE: text.contains(r'[ "“(](?:RT|MT|via):? ?@|["“]@[A-Za-z0-9_]+:|^MT @'),
        Trait.CUT: text.contains(r"(?:…| \.\.\.)$"),
        Trait.REPLY: text.starts_with("@"),
        Trait.LINK: text.contains("://", literal=True),
        Trait.QUESTION: text.contains(r"[?？؟](?:\s|$)"),
        Trait.EXCLAMATION: text.contains("[!！]"),
    }
    counts = {
        "words": text.count_matches(" ", literal=True) + 1,
        "names": text.count_matches(r" \p{Lu}\p{Ll}"),
        "tags": text.count_matches("#", literal=True),
        "mentions": text.count_matches("@", literal=True),
    }
    return posts.select(
        traits=pl.sum_horizontal(has.cast(pl.UInt8) * int(trait) for trait, has in found.items()),
        **{name: count.clip(0, 255) for name, count in counts.items()},
    )
