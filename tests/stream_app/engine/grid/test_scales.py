from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offline.base.errors import StreamGridError
from offline.base.times import DAY_US, HOUR_US, parse_time
from stream_app.engine.grid.scales import choose_scale

UTC = ZoneInfo("UTC")
ZONES = ["UTC", "America/New_York", "Asia/Kathmandu", "America/Santiago", "Australia/Lord_Howe"]


@pytest.mark.parametrize(("hours", "scale"), [(0, "1m"), (2, "1m"), (24, "5m"), (240, "1h"), (9000, "1d")])
def test_the_scale_follows_the_frame(hours, scale):
    assert str(choose_scale(None, hours * HOUR_US, UTC)) == scale


@pytest.mark.parametrize("asked", ["30s", "2d", "0m", "soon"])
def test_a_scale_out_of_range_is_refused(asked):
    with pytest.raises(StreamGridError, match=asked):
        choose_scale(asked, 0, UTC)


@pytest.mark.parametrize(("day", "hours"), [("2024-03-10", 23), ("2024-06-01", 24), ("2024-11-03", 25)])
def test_days_follow_daylight_saving(day, hours):
    zone = ZoneInfo("America/New_York")
    scale, midnight = choose_scale("1d", 0, zone), parse_time(day, zone)
    interval = scale.interval(midnight)
    assert (scale.start_us(interval), scale.start_us(interval + 1)) == (midnight, midnight + hours * HOUR_US)


@given(
    st.sampled_from(ZONES),
    st.sampled_from(["1m", "7m", "1h", "1d"]),
    st.integers(19_000 * DAY_US, 20_000 * DAY_US),
)
def test_a_time_lies_in_its_interval(zone, step, time_us):
    scale = choose_scale(step, 0, ZoneInfo(zone))
    (interval,) = scale.intervals(np.array([time_us]))
    assert scale.start_us(interval) <= time_us < scale.start_us(interval + 1)
