import gzip
import io
from datetime import UTC, date, datetime, time

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from offline.base.errors import StreamGridError
from tests.stored import distinct

MOMENT = datetime(2024, 5, 17, 20, 30, tzinfo=UTC)
COLUMNS = {
    "ID": [629697200650592257, 17],
    "created_at": [MOMENT, MOMENT],
    "text": ["Café", None],
    "retweets": [3.0, None],
    "media": [["a b.jpg"], []],
}
EXPECTED = [
    ("629697200650592257", 1_715_977_800_000_000, "Café", 3, ["a b.jpg"]),
    ("17", 1_715_977_800_000_000, "", None, []),
]


def parquet():
    out = io.BytesIO()
    pl.DataFrame(COLUMNS).write_parquet(out)
    return out.getvalue()


def workbook(sheets, corner=(0, 0)):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(corner[0] + at, corner[1], row)
    return out.getvalue()


def test_typed_tables_give_the_same_posts(save, load):
    frame = pl.DataFrame(COLUMNS)
    inputs = [
        *(frame, frame.lazy(), frame.with_columns(pl.col("created_at").dt.convert_time_zone("Asia/Tokyo"))),
        *(pd.DataFrame(COLUMNS), pd.DataFrame(COLUMNS).set_index("created_at")),
        *(save(parquet(), "posts.parquet"), save(gzip.compress(parquet()), "posts.parquet.gz")),
    ]
    for given in inputs:
        assert load(given)[0].select("id", "time_us", "text", "reposts", "media").rows() == EXPECTED


def test_a_workbook_with_a_cover_a_title_and_split_times(save, load):
    rows = [
        ["Festival"],
        [],
        ["Date", "Time", "Message"],
        [date(2024, 5, 17), time(20, 30), 666],
        [],
        ["?", "?", "x"],
    ]
    path = save(workbook({"Cover": [["About"]], "Posts": rows}, corner=(2, 1)), "posts.xlsx")
    posts, rejected = load(path, tz="Europe/London")
    assert posts.select("time_us", "text").rows() == [(1_715_974_200_000_000, "666")]
    assert [line for line, _ in rejected] == [8]
    with pytest.raises(StreamGridError, match="Cover, Posts"):
        load(path, sheet="Day 2")


def test_long_ids_held_as_numbers_never_join_different_posts(save, load):
    rows = [[float(629697200650592257 + at), "2024-05-17 20:30", f"post {at}"] for at in range(3)]
    names = ["id", "time", "text"]
    for given in (
        save(workbook({"Posts": [names, *rows]}), "posts.xlsx"),
        pd.DataFrame(rows, columns=names),
        pl.DataFrame(rows, names, orient="row"),
    ):
        posts, _ = load(given)
        assert distinct(posts) == 3
        assert posts["id"].str.starts_with("p").all()


def test_a_second_sheet_of_posts_is_named(save, load, caplog):
    days = {day: [["time", "text"], ["2024-05-17 20:30", day]] for day in ("Friday", "Saturday")}
    path = save(workbook(days), "posts.xlsx")
    assert load(path)[0]["text"].to_list() == ["Friday"]
    assert "--sheet 'Saturday'" in caplog.text
    assert load(path, sheet="Saturday")[0]["text"].to_list() == ["Saturday"]


def test_long_ids_held_as_text_are_kept(save, load):
    path = save(
        workbook({"Posts": [["id", "time", "text"], ["629697200650592256", "2024-05-17", "x"]]}), "a.xlsx"
    )
    assert load(path)[0]["id"][0] == "629697200650592256"


@pytest.mark.parametrize("content", [parquet(), workbook({"Posts": [["text"]]})], ids=["parquet", "xlsx"])
def test_a_cut_file_is_an_error(save, load, content):
    with pytest.raises(StreamGridError, match="cut short"):
        load(save(content[:-30], "posts"))
