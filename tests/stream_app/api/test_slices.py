from zoneinfo import ZoneInfo

import pytest

from offline.base.errors import StreamGridError
from offline.base.times import parse_time, show_time
from stream_app.api.slices import slice_edges

BERLIN = ZoneInfo("Europe/Berlin")


def edges(start, end, every):
    found = slice_edges(parse_time(start, BERLIN), parse_time(end, BERLIN), every, BERLIN, round_start=True)
    return [show_time(edge, BERLIN)[5:] for edge in found]


def test_days_are_calendar_days_across_a_change_of_the_clocks():
    assert edges("2024-03-30T15:00", "2024-04-01T09:00", "1d") == [
        "03-30T00:00:00+01:00",
        "03-31T00:00:00+01:00",
        "04-01T00:00:00+02:00",
        "04-01T09:00:00+02:00",
    ]


def test_slices_start_on_a_round_time():
    assert [edge[6:11] for edge in edges("2024-05-04T18:07", "2024-05-04T18:30", "15m")] == [
        "18:00",
        "18:15",
        "18:30",
    ]


def test_too_many_slices_are_refused():
    with pytest.raises(StreamGridError, match="over 10,000"):
        edges("2020-01-01", "2024-01-01", "1m")
