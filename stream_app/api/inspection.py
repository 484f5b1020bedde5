"""An account of what the readers make of some exports."""

from collections.abc import Iterator, Sequence
from zoneinfo import ZoneInfo

import msgspec
import numpy as np
import polars as pl

from offline.base.errors import StreamGridError
from offline.base.progress import Progress, silent
from offline.base.span import core_span
from offline.base.times import SECOND_US, find_zone, show_time
from offline.posts.options import ReadOptions
from offline.posts.post import SCHEMA, Removal
from offline.posts.readers import Input, read_parts
from offline.posts.readers.ids import IDENTITY
from offline.posts.readers.names import FIELDS

SAMPLE_POSTS = 3
_CANDIDATES = 100
"""The first posts are kept for the sample, since some may be removed further on."""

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
    head = SCHEMA.to_frame()
    removals: list[Removal] = []
    keys = []
    for export, part in read_parts(inputs, options, progress, tell_skips=False):
        skips = [(*skip, True) for skip in part.rejected] + [(*skip, False) for skip in part.non_posts]
        skipped += [Skipped(export.name, *skip) for skip in sorted(skips)]
        removals += part.removals
        if part.posts.is_empty():
            continue
        file = files.setdefault(id(export), FileRead(export.name, part.format))
        file.records += part.posts.height
        fields = part.fields | file.fields
        file.fields = {field: fields[field] for field in FIELDS if field in fields}
        keys.append(part.posts.select(_KEYS))
        head = _latest(head, part.posts)

    if not keys:
        raise StreamGridError(f"There are {len(removals):,} removals and no posts; give the posts with them.")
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
        removals=len(removals),
        first=first,
        last=last,
        tz=options.tz,
        stray_times=int(np.count_nonzero((times_us < start_us) | (times_us > end_us))),
        fields={field: "; ".join(dict.fromkeys(names)) for field, names in taken.items() if names},
        files=list(files.values()),
        sample=list(_sample(head, removals, zone)),
        skipped=skipped,
    )


def _latest(head: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
    """Return the first posts so far, each in its latest version."""
    room = max(_CANDIDATES - len(head), 0)
    rows = pl.concat([head, posts.head(room), posts.slice(room).filter(pl.col("edited_us").is_not_null())])
    post = pl.coalesce("version_of", IDENTITY)
    latest = pl.all().get(pl.col("edited_us").fill_null(0).arg_max())
    return rows.group_by(post.alias("post"), maintain_order=True).agg(latest).drop("post").head(_CANDIDATES)


def _sample(head: pl.DataFrame, removals: list[Removal], zone: ZoneInfo) -> Iterator[dict[str, object]]:
    for by, fields in (("id", ("id", "version_of", "repost_of")), ("author", ("author", "account"))):
        names = [removal.name for removal in removals if removal.by == by]
        head = head.remove(pl.any_horizontal(pl.col(fields).is_in(names)))
    for post in head.head(SAMPLE_POSTS).iter_rows(named=True):
        post["time"] = show_time(post["time_us"], zone)
        post["edited"] = post["edited_us"] and show_time(post["edited_us"], zone)
        yield {field: post[field] for field in FIELDS}
