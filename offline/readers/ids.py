"""What makes two records one post."""

import polars as pl

IDENTITY = (
    pl.when(pl.col("id").str.contains(r"^[0-9]{1,8}$"))
    .then(pl.concat_str("id", "time_us", "text", separator="\x1f"))
    .otherwise("id")
    .alias("identity")
)
"""Equal for the records of one post.

It is the id, unless that is a number small enough to be a row number. Those restart in each file, and
files may come in separate runs, so such an id stands for one post only together with its time and text.
"""
