from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offline.base.errors import StreamGridError
from offline.base.times import DAY_US, EARLIEST_US, HOUR_US, LATEST_US, parse_duration, parse_time
from stream_app.engine.answers.overviews import MAX_GRID_INTERVALS
from stream_app.engine.grid.scales import choose_scale

UTC = ZoneInfo("UTC")
ZONES = ["UTC", "America/New_York", "Asia/Kathmandu", "America/Santiago", "Australia/Lord_Howe"]


@pytest.mark.parametrize(
    ("frame", "scale"),
    {
        "45s": "1s",
        "10m": "10s",
        "11m": "1m",
        "24h": "5m",
        "10d": "1h",
        "375d": "1d",
        "2000d": "7d",
        "20000d": "365d",
    }.items(),
)
def test_the_scale_follows_the_frame(frame, scale):
    assert str(choose_scale(None, parse_duration(frame), UTC)) == scale


def test_any_span_of_time_fits_a_grid():
    low, high = choose_scale(None, LATEST_US - EARLIEST_US, UTC).covering(EARLIEST_US, LATEST_US)
    assert high - low <= MAX_GRID_INTERVALS


@pytest.mark.parametrize("asked", ["366d", "0.5s", "0m", "soon"])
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
    st.sampled_from(["10s", "1m", "7m", "1h", "1d", "30d"]),
    st.integers(19_000 * DAY_US, 20_000 * DAY_US),
)
def test_a_time_lies_in_its_interval(zone, step, time_us):
    scale = choose_scale(step, 0, ZoneInfo(zone))
    (interval,) = scale.intervals(np.array([time_us]))
    assert scale.start_us(interval) <= time_us < scale.start_us(interval + 1)
