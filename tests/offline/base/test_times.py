from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, available_timezones

from hypothesis import example, given
from hypothesis import strategies as st

from offline.base.times import DAY_US, LATEST_US, parse_time, show_time


@given(st.integers(-DAY_US, LATEST_US), st.sampled_from(sorted(available_timezones())))
@example(736 * DAY_US, "Africa/Monrovia")
@example(740 * DAY_US, "Africa/Monrovia")
@example(20_000 * DAY_US + 1000, "Africa/Abidjan")
def test_a_time_is_shown_as_the_standard_library_does(time_us, name):
    moment = (datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=time_us)).astimezone(ZoneInfo(name))
    shown = show_time(time_us, ZoneInfo(name))
    assert shown == moment.isoformat().replace("+00:00", "Z")
    assert parse_time(shown, ZoneInfo("UTC")) == time_us
