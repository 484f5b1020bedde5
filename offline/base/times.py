"""Event time: microseconds since 1970 in UTC inside, ISO 8601 in a named zone outside."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import msgspec

from offline.base.errors import StreamGridError

SECOND_US = 1_000_000
MINUTE_US = 60 * SECOND_US
HOUR_US = 60 * MINUTE_US
DAY_US = 24 * HOUR_US

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_WHOLE_OFFSETS_US = 740 * DAY_US
"""Since January 1972 every zone's offset is whole minutes."""
_DURATION = re.compile(r"(\d{1,6}) ?(d|h|m|s)(?:in)?")
_UNITS_US = {"d": DAY_US, "h": HOUR_US, "m": MINUTE_US, "s": SECOND_US}


def to_us(moment: datetime) -> int:
    """Return the event time of a datetime that has a zone."""
    return (moment - _EPOCH) // _MICROSECOND


def to_datetime(time_us: int, zone: ZoneInfo) -> datetime:
    return (_EPOCH + _MICROSECOND * int(time_us)).astimezone(zone)


EARLIEST_US = 0
LATEST_US = to_us(datetime(2200, 1, 1, tzinfo=UTC))
"""A post's time lies in [EARLIEST_US, LATEST_US); any other is impossible, and the post is rejected."""


def find_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise StreamGridError(
            f"{name[:60]!r} is not a time zone; use a name such as UTC or Europe/Athens."
        ) from None


def parse_time(text: str, zone: ZoneInfo) -> int:
    """Read an ISO 8601 time or date; one without an offset is taken to be in `zone`.

    >>> parse_time("1970-01-01 02:00:01", ZoneInfo("Europe/Athens"))
    1000000
    """
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise StreamGridError(f"{text[:60]!r} is not a time; write it as 2013-01-27T02:10:00Z.") from None
    return to_us(moment if moment.tzinfo else moment.replace(tzinfo=zone))


def show_time(time_us: int, zone: ZoneInfo) -> str:
    """Write ISO 8601 with the zone's offset.

    >>> show_time(1_000_000, ZoneInfo("UTC"))
    '1970-01-01T00:00:01Z'
    """
    moment = to_datetime(time_us, zone)
    if time_us < _WHOLE_OFFSETS_US:  # msgspec is several times as fast, but drops an offset's seconds
        return moment.isoformat().replace("+00:00", "Z")
    shown: str = msgspec.to_builtins(moment)
    return shown


def parse_duration(text: str) -> int:
    """Return the microseconds of a duration such as 90s, 15m, 6h or 1d."""
    found = _DURATION.fullmatch(text.strip().lower())
    if not found or int(found[1]) == 0:
        raise StreamGridError(f"{text[:60]!r} is not a duration; write it as 30s, 15m, 6h or 1d.")
    return int(found[1]) * _UNITS_US[found[2]]


def show_duration(duration_us: int) -> str:
    """Write whole seconds in the largest unit that divides them.

    >>> show_duration(parse_duration("120m"))
    '2h'
    """
    return next(f"{duration_us // size}{unit}" for unit, size in _UNITS_US.items() if duration_us % size == 0)
