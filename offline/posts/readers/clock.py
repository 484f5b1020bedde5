"""A column of times as people and tools write them, into event time."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from zoneinfo import ZoneInfo

import polars as pl

from offline.base.times import DAY_US, EARLIEST_US, HOUR_US, LATEST_US, MINUTE_US, SECOND_US
from offline.posts.readers.locales import in_english

DateOrder = Literal["dmy", "mdy", "ymd"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Clock:
    """What the values of a column leave unsaid."""

    zone: str = "UTC"
    date_order: DateOrder | None = None
    start_us: int | None = None
    """With a start, small numbers and bare clock times are offsets from it."""
    offset_unit_us: int = SECOND_US


_COMMON = (
    "%Y-%m-%dT%H:%M:%SZ",
    "%Y-%m-%dT%H:%M:%S%.fZ",
    "%Y-%m-%dT%H:%M:%S%.f%:z",
    "%Y-%m-%d %H:%M:%S%.f%:z",
    "%Y-%m-%dT%H:%M:%S%.f",
    "%Y-%m-%d %H:%M:%S%.f",
    "%a %b %d %H:%M:%S %z %Y",
)
"""Spellings that skip the general parser, which gives the same times more slowly."""

_ZONE_HOURS = {
    **{"z": 0, "ut": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3},
    **{"msk": 3, "hkt": 8, "sgt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13},
    **{"edt": -4, "est": -5, "cdt": -5, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8},
    **{"akdt": -8, "akst": -9, "hst": -10, "adt": -3, "brt": -3, "brst": -2, "art": -3, "cot": -5, "pet": -5},
    **{"wat": 1, "cat": 2, "sast": 2, "eat": 3, "trt": 3, "idt": 3, "pkt": 5, "ict": 7, "wib": 7, "wita": 8},
    **{"wit": 9, "myt": 8, "pht": 8, "awst": 8, "mez": 1, "mesz": 2},
}
"""CST, IST and BST each name several zones, so they are read only where the clock's own zone uses them."""

_TIME_OF_DAY = (
    r"(?:^|[ t])(?<hour>\d{1,2}):(?<minute>\d\d)(?::(?<second>\d\d)(?:[.,](?<fraction>\d+))?)?"
    r"(?: ?(?<half>[ap])\.?m\b\.?)? ?(?<zone>[a-z]{1,4}\b)?"
    r" ?(?:(?<sign>[+-])(?<hours>\d\d?):?(?<minutes>\d\d)?\b)?"
)
_FILLER = r"\([^)]*\)|\[[^\]]*\]|\b(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|at|of)\b"
_NUMERIC_DATE = r"(?:^|\s)([0-9]{1,2})[./-] ?([0-9]{1,2})[./-] ?([0-9]{4}|[0-9]{2})(?:$|[\s,T])"
BARE_CLOCK = r"(?i)^-?\d{1,3}:\d\d(?::\d\d(?:[.,]\d+)?)?\s?(?:[ap]\.?m\.?)?\s?(?:[a-z]{1,4})?(?:[+-][\d:]+)?$"

_SPREADSHEET_DAYS = (32_874, 109_575)
"""1990 and 2200 in days since 30 December 1899, of which 1970 is day 25,569."""
_SMALLEST_EPOCH = 10**8
TWITTER_EPOCH_MS = 1_288_834_974_657


def parse_times(values: pl.Series, clock: Clock) -> pl.Series:
    """Return the event time of each string, or null. A time need not be possible.

    >>> parse_times(pl.Series(["1970-01-01T00:00:01Z", "1 Jan 1970, 1:00 AM +01", "soon"]), Clock()).to_list()
    [1000000, 0, None]
    """
    first = values.drop_nulls().head(1)
    usual = next((form for form in _COMMON if _parse_as(first, form, clock).count()), None)
    times = _parse_as(values, usual, clock) if usual else _numbers(values, clock)
    if times.null_count() > values.null_count():
        rest = values.filter(times.is_null()).drop_nulls().unique()
        tidy = rest.str.slice(0, 100).str.normalize("NFKC").str.to_lowercase().str.replace_all("−", "-")
        tidy = tidy.str.replace_all(r"\s+", " ").str.strip_chars()
        parsed = _numbers(tidy.str.replace(r"^(\d+),(\d+)$", "$1.$2"), clock).fill_null(_spelled(tidy, clock))
        if clock.start_us is not None:
            parsed = parsed.fill_null(_offsets(tidy) + clock.start_us)
        foreign = (parsed.is_null() & tidy.str.contains(r"\p{L}") & tidy.str.contains(r"\d\D+\d")).arg_true()
        if len(foreign):
            english = pl.Series(map(in_english, tidy.gather(foreign)), dtype=pl.String)
            parsed = parsed.scatter(foreign, _spelled(english, clock))
        times = times.fill_null(values.replace_strict(rest, parsed, default=None, return_dtype=pl.Int64))
    return times


def are_possible(times_us: pl.Series) -> pl.Series:
    values = times_us.to_numpy()  # null is NaN
    return pl.Series((values >= EARLIEST_US) & (values < LATEST_US))


def tweet_times(ids: pl.Series) -> pl.Series:
    """Since November 2010, the bits of a tweet's id above the lowest 22 count milliseconds."""
    ids = ids.str.strip_chars(" '\"=").str.replace(r"\.0$|^\d+0{9}$", "")  # The second is rounded too far.
    precise = ids.str.extract(r"^(\d\.\d{11,}[eE]\+?1[4-8])$").cast(pl.Float64, strict=False)
    number = ids.str.extract(r"^([0-9]{15,19})$").cast(pl.Int64, strict=False)
    number = number.fill_null(precise.cast(pl.Int64, strict=False))
    return (number // 2**22 + TWITTER_EPOCH_MS) * 1000


def date_orders(values: pl.Series) -> dict[DateOrder | None, str]:
    """Return an example of the dates that prove each order; under None, of those that read both ways."""
    dated = values.filter(values.str.contains(_NUMERIC_DATE))
    if dated.is_empty():
        return {}
    parts = dated.str.extract_groups(_NUMERIC_DATE).struct.unnest().cast(pl.Int64)
    one, two, three = parts.get_columns()
    if one.n_unique() == 1 and three.n_unique() > 2 and (three <= 31).all() and (one > 12).all():
        return {"ymd": dated[0]}  # Nobody posts on one day of the month only, year after year.
    kinds: dict[DateOrder | None, pl.Series] = {
        "dmy": one.is_between(13, 31) & (two <= 12),
        "mdy": two.is_between(13, 31) & (one <= 12),
        None: one.is_between(1, 12) & two.is_between(1, 12) & (one != two),
    }
    return {order: dated.filter(found)[0] for order, found in kinds.items() if found.any()}


def are_offsets(values: pl.Series) -> pl.Series:
    """Tell which values can only be counted from some start."""
    small = values.cast(pl.Float64, strict=False).abs() < _SPREADSHEET_DAYS[0]
    return small.fill_null(False) | values.str.contains(BARE_CLOCK).fill_null(False)


def _parse_as(values: pl.Series, form: str, clock: Clock) -> pl.Series:
    times = values.str.to_datetime(form, time_unit="us", strict=False).dt.epoch("us")
    if "z" not in form.lower():
        times = _from_local(times, clock.zone)
    possible = are_possible(times)
    return times if possible.all() else times.set(~possible, None)


def _from_local(local_us: pl.Series, zone: str) -> pl.Series:
    """An hour that the clocks repeat is read as its first run; one that they skip is null."""
    if zone == "UTC":
        return local_us
    local = local_us.cast(pl.Datetime("us"))
    return local.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null").dt.epoch("us")


def _numbers(values: pl.Series, clock: Clock) -> pl.Series:
    """Read epoch times, whose size tells their unit, spreadsheet days, and offsets."""
    text, number, whole = pl.col("text"), pl.col("number"), pl.col("whole")
    frame = values.to_frame("text").with_columns(
        number=text.cast(pl.Float64, strict=False), whole=text.cast(pl.Int64, strict=False)
    )
    if not frame["number"].count():
        return frame["whole"]

    def scaled(unit_us: float) -> pl.Expr:
        return (number * unit_us).round().cast(pl.Int64, strict=False)

    if clock.start_us is None:
        local_ms = ((number - 25_569) * (DAY_US // 1000)).round().cast(pl.Int64, strict=False)
        days = frame.select(pl.when(number.is_between(*_SPREADSHEET_DAYS)).then(local_ms * 1000)).to_series()
        small = pl.lit(_from_local(days, clock.zone))
    else:
        small = scaled(clock.offset_unit_us) + clock.start_us
    # A spreadsheet's 1.48066E+09 has lost hours, and 201406181550 is a date without its punctuation.
    other = text.str.contains(r"(?i)^\d(?:\.\d{0,5})?e\+\d+$|^(?:19|20)\d\d[01]\d[0-3]\d(?:\d{4}|\d{6})?$")
    return frame.select(
        pl.when(~other & number.is_finite()).then(
            pl.when(number.abs() < _SMALLEST_EPOCH).then(small)
            .when(number.abs() < 1e11).then(scaled(SECOND_US))
            .when(number.abs() < 1e14).then(scaled(1000))
            .when(number.abs() < 1e17).then(scaled(1))
            .otherwise(pl.coalesce(whole // 1000, scaled(0.001)))
        )
    ).to_series()  # fmt: skip


def _offsets(values: pl.Series) -> pl.Series:
    """Read 1:02:03 and, as video players write it, 02:03."""
    parts = values.str.extract_groups(r"^(-)?(?:(\d{1,4}):)?(\d{1,4}):([0-5]\d(?:\.\d+)?)$").struct.unnest()
    hours, minutes, seconds = (pl.nth(at).cast(pl.Float64, strict=False) for at in (1, 2, 3))
    size = ((hours.fill_null(0) * 3600 + minutes * 60 + seconds) * SECOND_US).round().cast(pl.Int64)
    return parts.select(pl.when(pl.nth(0).is_null()).then(size).otherwise(-size)).to_series()


def _spelled(values: pl.Series, clock: Clock) -> pl.Series:
    """Take the time of day and its zone out of each lower-case value; what is left must be a date."""
    values = (
        values.str.replace(r"^(\d{4})(\d\d)(\d\d)[t ]?(\d\d)(\d\d)(\d\d)", "$1-$2-$3 $4:$5:$6")
        .str.replace(r"^(\d{4})(\d\d)(\d\d)[t ]?(\d\d)(\d\d)$", "$1-$2-$3 $4:$5")
        .str.replace(r"^(\d{4})(\d\d)(\d\d)\b", "$1-$2-$3")
        .str.replace(r"(\d{2}\.?,? +)(\d\d?)\.(\d\d)\.(\d\d)( ?[a-z]*)$", "$1$2:$3:$4$5")
        .str.replace(r"(\d{2}\.?,? +)(\d\d?)\.(\d\d)( ?[a-z]*)$", "$1$2:$3$4")
        .str.replace_all(r"[,·@]| - ", " ")
    )
    dates = (
        values.str.replace(_TIME_OF_DAY, " ")
        .str.replace_all(_FILLER, " ")
        .str.replace_all(r"(\d)(?:st|nd|rd|th)\b", "$1")
        .str.replace(r"\bsept\b", "sep")
        .str.replace_all(r"[ ./-]+", " ")
        .str.strip_chars()
    )
    parts = values.str.extract_groups(_TIME_OF_DAY).struct.unnest()
    hour, minute, second, hours, minutes = (
        pl.col(name).cast(pl.Int64, strict=False).fill_null(0)
        for name in ("hour", "minute", "second", "hours", "minutes")
    )
    half, zone, sign = pl.col("half"), pl.col("zone"), pl.col("sign")
    hour = pl.when(half.is_null() | (hour > 12)).then(hour).otherwise(hour % 12 + (half == "p") * 12)
    fraction = (
        pl.col("fraction").str.pad_end(6, "0").str.slice(0, 6).cast(pl.Int64, strict=False).fill_null(0)
    )
    names = _zone_names(clock.zone)
    nameless = any(name[0] in "+-" for name in names)  # The zone has no letters of its own, so any are its.
    local, ahead, zoned = parts.select(
        local=pl.when(hour < 24, minute < 60, second <= 60).then(
            pl.lit(_dates(dates, clock.date_order))
            + hour * HOUR_US
            + minute * MINUTE_US
            + second * SECOND_US
            + fraction
        ),
        ahead=pl.when(sign.is_null())
        .then(zone.replace_strict(names, default=None, return_dtype=pl.Int64))
        .when(hours < 24, minutes < 60)
        .then((hours * HOUR_US + minutes * MINUTE_US) * pl.when(sign == "-").then(-1).otherwise(1)),
        zoned=(zone.is_in(list(names)) if nameless else zone.is_not_null()).fill_null(False)
        | sign.is_not_null(),
    ).get_columns()
    return (local - ahead).zip_with(zoned, _from_local(local, clock.zone))


def _dates(dates: pl.Series, order: DateOrder | None) -> pl.Series:
    """Read dates whose parts stand between single spaces, as microseconds at midnight."""
    date = pl.first()

    def read(*forms: str) -> pl.Expr:
        return pl.coalesce(date.str.to_date(form, strict=False) for form in forms)

    dmy, mdy = read("%d %m %y", "%d %m %Y"), read("%m %d %y", "%m %d %Y")
    either = pl.when(dmy.is_null() | mdy.is_null() | (dmy == mdy)).then(pl.coalesce(dmy, mdy))
    parsed = (
        pl.when(date.str.contains(r"^\d{4} ")).then(read("%Y %m %d", "%Y %B %d"))
        .when(date.str.contains("[a-z]")).then(read("%d %B %y", "%B %d %y", "%d %B %Y", "%B %d %Y"))
        .otherwise({"dmy": dmy, "mdy": mdy, "ymd": read("%y %m %d"), None: either}[order])
    )  # fmt: skip
    return dates.to_frame().select(parsed.cast(pl.Int64) * DAY_US).to_series()


def _zone_names(zone: str) -> dict[str, int]:
    seasons = (datetime(2020, month, 1, tzinfo=ZoneInfo(zone)) for month in (1, 7))
    own = {
        str(day.tzname()).lower(): int(ahead.total_seconds()) for day in seasons if (ahead := day.utcoffset())
    }
    seconds = {name: hours * 3600 for name, hours in _ZONE_HOURS.items()} | own
    return {name: ahead * SECOND_US for name, ahead in seconds.items()}
