"""What the first rows of an export decide: which columns hold its times, and how to read them."""

import dataclasses
import re
from dataclasses import dataclass

import polars as pl

from offline.base.times import SECOND_US, find_zone, parse_time
from offline.posts.options import ReadOptions
from offline.posts.readers.checks import without_blanks
from offline.posts.readers.clock import (
    BARE_CLOCK,
    Clock,
    are_offsets,
    date_orders,
    parse_times,
    tweet_times,
)
from offline.posts.readers.names import asked, bare, candidates, missing
from offline.posts.readers.table import Table, Unreadable

SAMPLE_ROWS = 200
"""The first rows of a file, which decide between rival columns."""

_MIDNIGHT = r"[ T]00:00:00(?:\.0+)?$"


@dataclass(frozen=True, slots=True)
class Plan:
    time: list[str]
    """A column, or a date and a time of day; none if the time is in the tweet's id."""
    clock: Clock
    parent_ids: list[str]
    """Columns named like an id in which different posts share a value."""
    only_days: bool


def make_plan(table: Table, options: ReadOptions) -> Plan:
    found = candidates(table.names, options)
    for field in ("text", *asked(options)):
        if not found[field]:
            raise missing(field, table.names, options)
    sample = table.cells.head(SAMPLE_ROWS)
    start_us = None if options.start is None else parse_time(options.start, find_zone(options.tz))
    clock = Clock(zone=options.tz, date_order=options.date_order, start_us=start_us)
    time = found["time"] if options.time_column else _choose_time(sample, found["time"])
    if not time:
        ids = sample[found["id"][0]] if found["id"] else pl.Series(dtype=pl.String)
        if not _mostly(tweet_times(ids).is_not_null()):
            raise missing("time", table.names, options)
    elif start_us is None:
        _refuse_offsets(without_blanks(written_time(sample, time)).drop_nulls(), time[0])
    if any(re.search("utc|gmt", name.lower()) for name in time):
        clock = dataclasses.replace(clock, zone="UTC")
    if any(re.search("(ms|msec)$", bare(name)) or "(ms)" in name for name in time):
        clock = dataclasses.replace(clock, offset_unit_us=SECOND_US // 1000)
    # In a table of comments, `post_id` is what they comment on.
    doubtful = [name for name in found["id"] if bare(name) in ("postid", "uri") and not options.id_column]
    shared = [
        name for name in doubtful if sample[name].n_unique() < sample.n_unique([name, found["text"][0]])
    ]
    only_days = len(time) == 1 and start_us is None and _are_days(sample[time[0]])
    return Plan(time, clock, shared, only_days)


def _refuse_offsets(times: pl.Series, column: str) -> None:
    numbers = times.cast(pl.Float64, strict=False)
    named = re.search("offset|elapsed|seconds", bare(column)) and (numbers < 1e9).any()
    if named or 2 * are_offsets(times).sum() > len(times):
        raise Unreadable(
            f"has times such as {times[0][:40]!r}, which are offsets or lack a date; "
            "give the moment they count from, as in --start 2024-05-01T20:00."
        )


def _mostly(rows: pl.Series) -> bool:
    return 2 * rows.sum() >= max(len(rows), 1)


def _are_days(times: pl.Series) -> bool:
    """Tell whether no value has a time of day, be it as a clock, an epoch time or a fraction of a day."""
    return not times.str.replace(_MIDNIGHT, "").str.contains(r":|\d{9}|T\d{4}|^\d{5}[.,]\d*[1-9]").any()


def _choose_time(sample: pl.DataFrame, names: list[str]) -> list[str]:
    """Prefer a column of whole times, then a date with a time of day, then whatever is left."""
    if len(names) < 2:
        return names
    values = {name: cells for name in names if len(cells := without_blanks(sample[name]).drop_nulls())}
    dated = [
        name
        for name, cells in values.items()
        if _mostly(parse_times(cells, Clock()).is_not_null()) or date_orders(cells)
    ]
    days = [name for name in dated if _are_days(values[name])]
    hours = [name for name, cells in values.items() if _mostly(cells.str.contains(BARE_CLOCK))]
    if whole := [name for name in dated if name not in days]:
        return whole[:1]
    if days and hours:
        return [days[0], hours[0]]
    return [*days, *values, *names][:1]


def written_time(cells: pl.DataFrame, names: list[str]) -> pl.Series:
    if len(names) == 1:
        return cells[names[0]]
    date, hour = (without_blanks(cells[name]) for name in names)
    return date.str.replace(_MIDNIGHT, "") + " " + hour
