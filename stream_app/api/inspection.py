"""An account of what the readers make of some exports."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from zoneinfo import ZoneInfo

import msgspec
import numpy as np
import polars as pl

from offline.base.errors import StreamGridError
from offline.base.kernels import Ints
from offline.base.progress import Progress, silent
from offline.base.span import core_span
from offline.base.times import SECOND_US, find_zone, show_time
from offline.posts.options import ReadOptions
from offline.posts.post import SCHEMA, Removal
from offline.posts.readers import Input, read_parts
from offline.posts.readers.names import FIELDS
from stream_app.storage.record.identity import ids_of, post_numbers, states_of
from stream_app.storage.record.records import Records, State
from stream_app.storage.record.removals import marks_asked, marks_borne, marks_left
from stream_app.storage.record.runs import Run, joined_records

SAMPLE_POSTS = 3
_CANDIDATES = 100
"""The first posts are kept for the sample, since some may be removed further on."""

_DEFAULTS = ReadOptions()
_NEW_TWEET = pl.col("version_of").str.contains(r"^\d+$") & pl.col("edited_us").is_not_null()
_TIME_US = pl.when(_NEW_TWEET).then("edited_us").otherwise("time_us")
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
    """Read the inputs as every command does, and count their posts as an event would."""
    zone = find_zone(options.tz)
    files: dict[int, FileRead] = {}
    skipped: list[Skipped] = []
    head = SCHEMA.to_frame()
    removals: list[Removal] = []
    with closing(_Spool()) as spool:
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
            spool.add(part.posts)
            head = _longer(head, part.posts)
        if not files:
            raise StreamGridError(
                f"There are {len(removals):,} removals and no posts; give the posts with them."
            )
        times_us = spool.standing_times_us()
    start_us, end_us = core_span(times_us)
    first, last = (show_time(time_us // SECOND_US * SECOND_US, zone) for time_us in times_us[[0, -1]])
    rejected = sum(skip.rejected for skip in skipped)
    taken = {
        field: [file.fields[field] for file in files.values() if field in file.fields] for field in FIELDS
    }
    return Inspection(
        posts=len(times_us),
        duplicates=sum(file.records for file in files.values()) - len(times_us),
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


class _Spool:
    """The records read, in a temporary file, since only those that share an id are needed again."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._keys: list[Ints] = []
        self._times_us: list[Ints] = []

    def close(self) -> None:
        self._file.close()

    def add(self, posts: pl.DataFrame) -> None:
        np.save(self._file, records := Run.of(posts, None).records)
        self._keys.append(ids_of(records).keys)
        self._times_us.append(posts.select(_TIME_US).to_series().to_numpy())

    def standing_times_us(self) -> Ints:
        """Return the ascending times of the distinct posts."""
        keys = np.sort(np.concatenate(self._keys))
        shared = keys[1:][keys[1:] == keys[:-1]]
        related, related_us, alone_us = [], [], []
        self._file.seek(0)
        for times_us in self._times_us:
            ids = ids_of(records := np.load(self._file))
            sharing = shared.searchsorted(ids.keys) < shared.searchsorted(ids.keys, "right")
            rows = np.unique(ids.rows[sharing])
            related.append(records.take(rows))
            related_us.append(times_us[rows])
            alone_us.append(np.delete(times_us, rows))
        records = joined_records(related)
        states, _ = states_of(records, np.zeros(len(records), bool))
        return np.sort(np.concatenate([*alone_us, np.concatenate(related_us)[states == State.STANDING]]))


def _longer(head: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
    """Return the first records so far, and the later edits that share an id with them."""
    room = max(_CANDIDATES - len(head), 0)
    head = pl.concat([head, posts.head(room)])
    ids = pl.concat([head["id"], head["version_of"]]).drop_nulls().implode()
    related = pl.any_horizontal(pl.col("id", "version_of").is_in(ids))
    return pl.concat([head, posts.slice(room).filter(pl.col("edited_us").is_not_null() & related)])


def _standing(records: Records, removals: list[Removal]) -> Ints:
    """Return the rows that an event of these records would show, each where its post first came."""
    (rows, borne), marks = marks_borne(records), np.unique(marks_asked(removals))
    while True:
        states, removed = states_of(records, np.bincount(rows, np.isin(borne, marks), len(records)) > 0)
        if len(more := np.union1d(marks, marks_left(records[removed]))) == len(marks):
            standing = np.flatnonzero(states == State.STANDING)
            return standing[np.argsort(post_numbers(records)[standing])]
        marks = more


def _sample(head: pl.DataFrame, removals: list[Removal], zone: ZoneInfo) -> Iterator[dict[str, object]]:
    for post in head[_standing(Run.of(head, None).records, removals)[:SAMPLE_POSTS]].iter_rows(named=True):
        post["time"] = show_time(post["time_us"], zone)
        post["edited"] = post["edited_us"] and show_time(post["edited_us"], zone)
        yield {field: post[field] for field in FIELDS}
