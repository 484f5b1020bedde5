"""Post ids: undoing what spreadsheets do to them, and making them for records that have none."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

_CONTENT = pl.concat_str("time_us", pl.col("author").fill_null(""), "text", separator="\x1f")

_SCIENTIFIC = r"^[0-9](?:[.,][0-9]+[eE]\+?|[eE]\+)[0-9]+$"


def tidy_ids(ids: pl.Series) -> pl.Series:
    """Undo what spreadsheets and data frames do to ids. One that lost its digits becomes null.

    >>> ids = ["17", "17.0", '="0042"', "'42", "6.29697E+17", "1e5678", "1,234,567,890"]
    >>> tidy_ids(pl.Series(ids)).to_list()
    ['17', '17', '0042', '42', None, '1e5678', '1234567890']
    """
    if not ids.str.contains(r"[.,+'\s]|^=").any():
        return ids
    grouped = ids.str.contains(r"^[0-9]{1,3}(?:[,.'\s][0-9]{3}){3,}$").fill_null(False)
    ids = ids.str.replace_all("[^0-9]", "").zip_with(grouped, ids)
    ids = ids.str.replace(r"""^(?:="([0-9]+)"|'([0-9]+)'?|([0-9]+)\.0)$""", "$1$2$3")
    return ids.set(ids.str.contains(_SCIENTIFIC).fill_null(False), None)


class IdMaker:
    """Makes ids for one file's posts from their time, author, text and number among identical rows.

    So a post gets the same id in every file and run. Memory grows by 8 bytes for each id made.
    """

    def __init__(self, *, numbered: bool = True) -> None:
        self._numbered = numbered
        self._runs: list[NDArray[np.uint64]] = []
        """The hashes so far, in sorted runs of falling length."""

    def fill(self, posts: pl.DataFrame) -> pl.DataFrame:
        at = posts["id"].is_null().arg_true()
        if at.is_empty():
            return posts
        contents = posts.filter(pl.col("id").is_null()).select(_CONTENT.cast(pl.Binary)).to_series().to_list()
        hashes = np.fromiter(map(xxh3_64_intdigest, contents), np.uint64, len(contents))
        number = pl.Series(self._number(hashes)) if self._numbered else pl.lit(1)
        made = pl.select(pl.format("p{}-{}", pl.Series(hashes), number)).to_series()
        return posts.with_columns(posts["id"].clone().scatter(at, made))

    def _number(self, hashes: NDArray[np.uint64]) -> NDArray[np.int64]:
        """Count each hash's appearances so far, this one included."""
        order = np.argsort(hashes, kind="stable")
        run = hashes[order]
        counts = np.arange(1, len(run) + 1) - np.searchsorted(run, run)
        for earlier in self._runs:
            counts += np.searchsorted(earlier, run, "right") - np.searchsorted(earlier, run)
        while self._runs and len(self._runs[-1]) <= 2 * len(run):
            run = np.sort(np.concatenate([self._runs.pop(), run]), kind="stable")
        self._runs.append(run)
        numbers = np.empty_like(counts)
        numbers[order] = counts
        return numbers
