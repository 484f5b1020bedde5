from datetime import UTC, datetime

import polars as pl
import pytest
from babel.dates import format_datetime
from hypothesis import given
from hypothesis import strategies as st

from offline.base.errors import StreamGridError
from offline.base.times import SECOND_US, to_us
from offline.posts.readers.clock import Clock, parse_times

MOMENT = to_us(datetime(2024, 5, 17, 20, 30, tzinfo=UTC))
ZONED = [
    "2024-05-17T20:30:00Z",
    "2024-05-17t20:30:00.000000000z",
    "2024-05-18 02:00:00+05:30",
    "2024-05-17 13:30:00 -0700",
    "2024-05-17 22:30:00+02",
    "2024-05-17 20:30:00 UTC",
    "2024-05-17 22:30 CEST",
    "2024-05-17T22:30:00+02:00[Europe/Paris]",
    "20240517T203000Z",
    "Fri May 17 20:30:00 +0000 2024",
    "Fri, 17 May 2024 20:30:00 GMT",
    "Fri May 17 13:30:00 PDT 2024",
    "Fri May 17 2024 22:30:00 GMT+0200 (Central European Summer Time)",
    "May 17, 2024 · 8:30 PM UTC",
    "1715977800",
    "1715977800.0",
    "1.7159778e9",
    "1715977800000",
    "1715977800000000",
    "1715977800000000123",
]
LOCAL = [
    "2024-05-17 20:30",
    "2024-05-17T20:30:00",
    "2024/5/17 20:30:00",
    "17/05/2024 20:30",
    "17.05.24, 20:30",
    "5/17/24 8:30 PM",
    "5/17/2024 8:30:00\u202fp.m.",
    "17-May-2024 20:30",
    "Friday, May 17th, 2024 at 8:30pm",
    "8:30 PM - 17 May 2024",
    "2024年5月17日 20:30",
    "２０２４-０５-１７ ２０:３０",
    "20240517203000",
    "202405172030",
    "45429.8541666667",
    "45429,8541666667",
]


@pytest.mark.parametrize(("zone", "hours"), [("UTC", 0), ("Europe/Athens", 3)])
def test_every_spelling_alone_and_in_a_mixed_column(zone, hours):
    expected = dict.fromkeys(ZONED, MOMENT) | dict.fromkeys(LOCAL, MOMENT - hours * 3600 * SECOND_US)
    clock = Clock(zone=zone)
    assert {text: parse_times(pl.Series([text]), clock)[0] for text in expected} == expected
    assert parse_times(pl.Series(list(expected)), clock).to_list() == list(expected.values())


@given(
    st.datetimes(datetime(1971, 1, 1), datetime(2199, 1, 1)),
    st.sampled_from(["%Y-%m-%dT%H:%M:%S.%fZ", "%Y-%m-%d %H:%M:%S.%f", "%a %b %d %H:%M:%S -0330 %Y"]),
)
def test_a_time_does_not_depend_on_its_neighbours(moment, form):
    clock, text = Clock(zone="America/New_York"), moment.strftime(form)
    assert parse_times(pl.Series([text]), clock)[0] == parse_times(pl.Series(["?", text]), clock)[1]


@pytest.mark.parametrize(
    "text",
    [
        "yesterday",
        "17 May",
        "20:30",
        "12",
        "03/04/2024 10:00",
        "2024-05-17 25:00",
        "2024-05-17 20:30 IST",
        "1.71598E+09",
        "NaN",
    ],
)
def test_a_doubtful_time_is_not_guessed(text):
    assert parse_times(pl.Series([text]), Clock())[0] is None


@pytest.mark.parametrize(
    "text", ["0000-10-14T15:06:10.730Z", "2024-02-30 10:00:00", "9999-01-01", "1969-12-31"]
)
def test_an_impossible_time_is_rejected_by_name(save, load, text):
    posts, rejected = load(save(f"time,text\n2099-01-01,stray\n{text},x\n"))
    assert (posts["text"].to_list(), rejected) == (["stray"], [(3, f"impossible time: {text}")])


def test_the_last_date_settles_the_order_of_all(save, load):
    early = "time,text\n" + "05/06/2024 20:30,x\n" * 80
    day_first = load(save(early + "17/05/2024 20:30,x\n"), block=50)[0]["time_us"]
    month_first = load(save(early + "05/17/2024 20:30,x\n"), block=50)[0]["time_us"]
    days = [((times - MOMENT) // (86_400 * SECOND_US)).to_list() for times in (day_first, month_first)]
    assert days == [[19] * 80 + [0], [-11] * 80 + [0]]
    assert load(save(early), date_order="dmy")[0]["time_us"].equals(day_first[:80])
    for doubtful in (early, early + "17/05/2024,x\n05/17/2024,x\n"):
        with pytest.raises(StreamGridError, match="--date-order"):
            load(save(doubtful))


@pytest.mark.parametrize(
    "content",
    [
        "Date,Time,Text\n2024-05-17,20:30:00,x",
        "time,text,date\n8:30 PM,x,17/05/2024",
        "date,time,text\n2024-05-17 00:00:00,20:30,x",
        "date,time,timezone,tweet\n2024-05-17,22:30:00,+0200,x",
        "date,timestamp,text\n2024-05-17,1715977800,x",
        "time,created_at,text\n2024-05-17T21:30:00Z,Fri May 17 20:30:00 +0000 2024,x",
        "created,datetime,text\nyes,2024-05-17 20:30,x",
        f"tweet id,tweet\n'{(MOMENT // 1000 - 1_288_834_974_657 << 22) + 5}',x",
    ],
)
def test_finds_the_time_among_the_columns(save, load, content):
    assert load(save(content))[0]["time_us"].to_list() == [MOMENT]


def test_a_column_called_utc_ignores_the_zone(save, load):
    assert load(save("Date (UTC),text\n2024-05-17 20:30,x"), tz="Asia/Tokyo")[0]["time_us"][0] == MOMENT


@pytest.mark.parametrize(
    ("name", "offsets"),
    [
        ("timestamp", ["-0:05", "02:03", "26:00:00"]),
        ("time", ["-5", "123", "93600.0"]),
        ("offset_ms", ["-5000", "123000", "93600000"]),
    ],
)
def test_offsets_need_a_start(save, load, name, offsets):
    path = save(f"{name},text\n" + "".join(f"{offset},x\n" for offset in offsets))
    with pytest.raises(StreamGridError, match="--start"):
        load(path)
    posts, _ = load(path, start="2024-05-17T23:30", tz="Europe/Athens")
    assert ((posts["time_us"] - MOMENT) // SECOND_US).to_list() == [-5, 123, 93_600]


@pytest.mark.parametrize("locale", ["es_MX", "fi", "ko", "zh", "zh_Hant", "ja", "de", "fr", "pt", "ru", "el"])
def test_times_as_each_language_writes_them(locale):
    moments = [datetime(2024, month, 17, month * 2 % 24, 30, tzinfo=UTC) for month in range(1, 13)]
    written = [
        format_datetime(moment, width, locale=locale) for width in ("short", "medium") for moment in moments
    ]
    assert parse_times(pl.Series(written), Clock()).to_list() == list(map(to_us, moments)) * 2


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("created_at,unix_timestamp,text\n2024-05-17 23:30,1715977800,x", {}),
        ("date,time,posted_iso,text\n17/05/2024,14:30,2024-05-17T20:30:00Z,x", {}),
        ("created_at,timestamp,text\n2024-05-17 20:30,1716000000,x", {}),
        ("created,date,time,text\n2024-05-17 17:30:00 BRT,2024-05-17,17:30:00,x", {}),
        ("created,epoch,text\n2024-05-18 02:00:00 IST,1715977800,x", {}),
        ("created,date,time,text\n2024-05-18 02:00:00 IST,2024-05-18,02:00,x", {"tz": "Asia/Kolkata"}),
        ("time,text\n2024-05-18 02:15 NPT,x", {"tz": "Asia/Kathmandu"}),
        ("time,text\n24/05/17 20:30,x", {"date_order": "ymd"}),
    ],
)
def test_the_unambiguous_time_wins(save, load, content, options):
    assert load(save(content), **options)[0]["time_us"].to_list() == [MOMENT]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("created,date,time,text\n2024-05-18 02:00:00 IST,2024-05-18,02:00,x", "'IST'.*--tz"),
        ("id,text\n1240000000000000001,x", "--time-column"),
        ("id,retweets,text\n7370032484001513479,0,x", "--time-column"),
    ],
)
def test_a_time_that_is_not_certain_is_refused_by_name(save, load, content, message):
    with pytest.raises(StreamGridError, match=message):
        load(save(content))
