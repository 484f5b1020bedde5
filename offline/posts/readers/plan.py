"""What the first rows of an export decide: which columns hold its times, and how to read them."""

import dataclasses
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import get_args

import polars as pl

from offline.base.times import HOUR_US, MINUTE_US, SECOND_US, find_zone, parse_time, to_us
from offline.posts.options import ReadOptions
from offline.posts.readers.checks import without_blanks
from offline.posts.readers.clock import (
    BARE_CLOCK,
    Clock,
    DateOrder,
    are_offsets,
    date_orders,
    parse_times,
    tweet_times,
)
from offline.posts.readers.names import asked, bare, candidates, is_clock, missing, useful
from offline.posts.readers.table import Table, Unreadable

SAMPLE_ROWS = 200
"""The first rows of a file, which decide between rival columns."""

_DOUBTFUL_IDS = ("postid", "uri", "cid")
_REDDIT = ("selftext", "subreddit", "createdutc", "numcomments", "commsnum", "upvoteratio", "score")
_ZONE_NAME = r"(\d[ ,T]+\d\d?(?::\d\d)?:\d\d(?:\.\d+)?(?: ?[AP]M)?) ([A-Z]{3,5}|[A-Z][A-Za-z. ]+ Time)$"
_MIDNIGHT = r"[ T]00:00:00(?:\.0+)?$"


@dataclass(frozen=True, slots=True)
class Plan:
    time: list[str]
    """A column, or a date and a time of day; none if the time is in the tweet's id."""
    clock: Clock
    parent_ids: list[str]
    """Columns named like an id in which different posts share a value."""
    only_days: bool
    title: str | None
    """The column whose words go before the text."""
    reddit: bool


def make_plan(table: Table, options: ReadOptions) -> Plan:
    found = candidates(table.names, options)
    for field in ("text", *asked(options)):
        if not found[field]:
            raise missing(field, table.names, options)
    sample = table.cells.head(SAMPLE_ROWS)
    start_us = None if options.start is None else parse_time(options.start, find_zone(options.tz))
    clock = Clock(zone=options.tz, date_order=options.date_order, start_us=start_us)
    time = found["time"] if options.time_column else _choose_time(sample, found["time"], clock, options)
    if not time:
        if not found["id"] or not _are_tweets(sample, found["id"][0], table.names):
            raise missing("time", table.names, options)
    elif start_us is None:
        _refuse_offsets(without_blanks(written_time(sample, time)).drop_nulls(), time[0])
    if len(time) == 1 and (zone := _unknown_zone(sample[time[0]], clock)):
        raise Unreadable(
            f"has times in the zone {zone!r}, a name that is unknown or has several meanings; "
            "give the zone that uses it, as in --tz Asia/Kolkata."
        )
    if any(re.search("utc|gmt", name.lower()) for name in time):
        clock = dataclasses.replace(clock, zone="UTC")
    if any(re.search("(ms|msec)$", bare(name)) or "(ms)" in name for name in time):
        clock = dataclasses.replace(clock, offset_unit_us=SECOND_US // 1000)
    # In a table of comments, `post_id` is what they comment on.
    doubtful = [name for name in found["id"] if bare(name) in _DOUBTFUL_IDS and not options.id_column]
    shared = [name for name in doubtful if _is_shared(sample, name, [found["text"][0], *time[:1]])]
    only_days = len(time) == 1 and start_us is None and _are_days(sample[time[0]])
    reddit = any(bare(name) in _REDDIT for name in table.names)
    return Plan(time, clock, shared, only_days, _title(sample, found["text"], reddit), reddit)


def _is_shared(sample: pl.DataFrame, id: str, others: list[str]) -> bool:
    """Tell whether an id often stands for different posts. An edit or a repeat here and there is no proof."""
    rows = sample.filter(without_blanks(sample[id]).is_not_null() & ~sample[id].str.starts_with("at://"))
    texts, timed = rows.n_unique([id, others[0]]), rows.n_unique([id, others[-1]])
    ids = rows[id].n_unique()
    return texts > 1.5 * ids or min(texts, timed) > 1.05 * ids


def _title(sample: pl.DataFrame, texts: list[str], reddit: bool) -> str | None:
    """Return the column of each post's own title. In a table of comments, titles repeat."""
    title = next((name for name in texts[1:] if bare(name) in ("title", "posttitle")), None)
    if not title or not (reddit or bare(texts[0]) in ("body", "postbody")):
        return None
    rows = sample.filter(without_blanks(sample[title]).replace("Comment", None).is_not_null())
    return title if 1.5 * rows[title].n_unique() >= rows.n_unique([title, texts[0]]) else None


def _are_tweets(sample: pl.DataFrame, id: str, names: list[str]) -> bool:
    """Other platforms have long ids too, so the names or the cells must speak of X."""
    named = re.search(r"(?i)tweet|twitter|status.?id|id_str|screen.?name", " ".join(names))
    marks = r"//(?:t\.co|(?:mobile\.)?twitter\.com|x\.com)/|^RT @"
    marked = any(10 * cells.str.contains(marks).sum() >= len(cells) for cells in sample)
    return bool(named or marked) and _mostly(tweet_times(sample[id]) < to_us(datetime.now(UTC)))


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


def _choose_time(sample: pl.DataFrame, names: list[str], clock: Clock, options: ReadOptions) -> list[str]:
    """Take the best column of whole times, or a date and a time of day; but first a twin with a zone."""
    twins = [name for name in sample.columns if name in names or is_clock(name)]
    if len(twins) < 2 or not names:
        return names
    values = {name: cells for name in names if len(cells := without_blanks(sample[name]).drop_nulls())}
    offsets = "zone" in useful(sample.columns, options).values()
    dated = [
        name
        for name, cells in values.items()
        if _mostly(parse_times(cells, Clock(zone=clock.zone)).is_not_null())
        or date_orders(cells)
        or (not offsets and _unknown_zone(cells, clock))
    ]
    days = [name for name in dated if _are_days(values[name])]
    hours = [name for name, cells in values.items() if _mostly(cells.str.contains(BARE_CLOCK))]
    whole = [name for name in dated if name not in days]
    best = whole[:1] or ([days[0], hours[0]] if days and hours else [*days, *values, *names][:1])
    written = written_time(sample, best)
    if _names_its_zone(written):
        return best
    return next(([name] for name in twins if name not in best and _is_twin(sample[name], written)), best)


def _names_its_zone(times: pl.Series) -> bool:
    here, there = (parse_times(times, Clock(zone=zone, date_order="dmy")) for zone in ("UTC", "Asia/Tokyo"))
    return bool(re.search("(?i)utc|gmt", times.name)) or _mostly(here == there)


def _is_twin(times: pl.Series, local: pl.Series) -> bool:
    """Tell whether `times` names its zone and is the same as `local` but for a zone's offset."""
    exact = parse_times(times, Clock())
    if not _mostly(exact.is_not_null()) or not _names_its_zone(times):
        return False
    for order in get_args(DateOrder):
        clocks = parse_times(local.str.replace(_ZONE_NAME, "$1"), Clock(date_order=order))
        apart = (exact - clocks).filter(clocks.is_not_null())
        agree = (apart.abs() <= 15 * HOUR_US) & ((apart + MINUTE_US) % (15 * MINUTE_US) <= 2 * MINUTE_US)
        if agree.sum() >= max(0.9 * len(agree), 1):
            return True
    return False


def _unknown_zone(times: pl.Series, clock: Clock) -> str | None:
    """Return the name of the zone that makes most of these times unreadable, if there is one."""
    zones = times.str.extract(_ZONE_NAME, 2)
    if not _mostly(zones.is_not_null()):
        return None
    either = [dataclasses.replace(clock, date_order=order) for order in get_args(DateOrder)]
    unread = pl.select(pl.coalesce(parse_times(times, each) for each in either).is_null()).to_series()
    return str(zones.filter(unread).drop_nulls()[0]) if _mostly(unread & zones.is_not_null()) else None


def written_time(cells: pl.DataFrame, names: list[str]) -> pl.Series:
    if len(names) == 1:
        return cells[names[0]]
    date, hour = (without_blanks(cells[name]) for name in names)
    return date.str.replace(_MIDNIGHT, "") + " " + hour
