"""An account of what the readers make of some exports."""

from collections.abc import Sequence

import msgspec
import numpy as np
import polars as pl

from offline.base.errors import StreamGridError
from offline.base.progress import Progress, silent
from offline.base.span import core_span
from offline.base.times import SECOND_US, find_zone, show_time
from offline.posts.options import ReadOptions
from offline.posts.readers import Input, read_parts
from offline.posts.readers.ids import IDENTITY
from offline.posts.readers.names import FIELDS

SAMPLE_POSTS = 3

_DEFAULTS = ReadOptions()
_NEW_TWEET = pl.col("version_of").str.contains(r"^\d+$") & pl.col("edited_us").is_not_null()
_KEYS = (
    pl.coalesce("version_of", IDENTITY).hash().alias("id"),
    pl.when(_NEW_TWEET).then("edited_us").otherwise("time_us").alias("time"),
    pl.col("text").hash(),
    (pl.col("edited_us").is_not_null() | pl.col("id").str.contains("://")).alias("sure"),
)
"""An edit on X is a tweet of its own, and the export's span reaches to it."""


class FileRead(msgspec.Struct):
    file: str
    format: str
    records: int = 0
    """Its posts, repeats included."""
    fields: dict[str, str] = {}
    """Where each field of the post was taken from."""


class Skipped(msgspec.Struct):
    file: str
    line: int
    reason: str
    rejected: bool
    """False for what is sound but no post, such as a deletion."""


class Inspection(msgspec.Struct):
    posts: int
    """Distinct ones."""
    duplicates: int
    rejected: int
    non_posts: int
    removals: int
    """The deletions and takedowns among them. They are not yet taken from `posts`."""
    first: str
    last: str
    tz: str
    stray_times: int
    """The posts so far from the rest that the default frame leaves them out."""
    fields: dict[str, str]
    files: list[FileRead]
    sample: list[dict[str, object]]
    skipped: list[Skipped]


def inspect(
    inputs: Sequence[Input], options: ReadOptions = _DEFAULTS, progress: Progress = silent
) -> Inspection:
    """Read the inputs as every command does, keeping only 24 bytes of each post."""
    zone = find_zone(options.tz)
    files: dict[int, FileRead] = {}
    skipped: list[Skipped] = []
    sample: list[dict[str, object]] = []
    keys, removals = [], 0
    for export, part in read_parts(inputs, options, progress, tell_skips=False):
        skips = [(*skip, True) for skip in part.rejected] + [(*skip, False) for skip in part.non_posts]
        skipped += [Skipped(export.name, *skip) for skip in sorted(skips)]
        removals += len(part.removals)
        if part.posts.is_empty():
            continue
        file = files.setdefault(id(export), FileRead(export.name, part.format))
        file.records += part.posts.height
        fields = part.fields | file.fields
        file.fields = {field: fields[field] for field in FIELDS if field in fields}
        keys.append(part.posts.select(_KEYS))
        for post in part.posts.head(SAMPLE_POSTS - len(sample)).iter_rows(named=True):
            post["time"] = show_time(post["time_us"], zone)
            post["edited"] = post["edited_us"] and show_time(post["edited_us"], zone)
            sample.append({field: post[field] for field in FIELDS})

    if not keys:
        raise StreamGridError(f"There are {removals:,} removals and no posts; give the posts with them.")
    records = pl.concat(keys)
    # Records of one id are one post, unless they differ in both time and text, with no edit or address.
    twice = ~pl.col("sure").any().over("id") & pl.struct("id", "text").is_first_distinct()
    kept = pl.col("id").is_first_distinct() | (twice & pl.struct("id", "time").is_first_distinct())
    times_us = records.filter(kept)["time"].sort().to_numpy()
    start_us, end_us = core_span(times_us)
    first, last = (show_time(time_us // SECOND_US * SECOND_US, zone) for time_us in times_us[[0, -1]])
    rejected = sum(skip.rejected for skip in skipped)
    taken = {
        field: [file.fields[field] for file in files.values() if field in file.fields] for field in FIELDS
    }
    return Inspection(
        posts=len(times_us),
        duplicates=len(records) - len(times_us),
        rejected=rejected,
        non_posts=len(skipped) - rejected,
        removals=removals,
        first=first,
        last=last,
        tz=options.tz,
        stray_times=int(np.count_nonzero((times_us < start_us) | (times_us > end_us))),
        fields={field: "; ".join(dict.fromkeys(names)) for field, names in taken.items() if names},
        files=list(files.values()),
        sample=sample,
        skipped=skipped,
    )
