import csv
import gzip
import io

import pytest
from backports import zstd
from hypothesis import given
from hypothesis import strategies as st

from offline.base.errors import StreamGridError
from offline.posts.readers import streams

T = "2024-05-17T20:00:00Z"
ROWS = [
    ["id", "time", "text", "author", "reposts"],
    ["17", T, 'Café opens, "gate" two;\nsee you there', "ana", "1200"],
    ["0042", "2024-05-17T20:05:00Z", "NA", "", ""],
]


def written(rows=ROWS, **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return out.getvalue()


CLEAN = written()
SAVED = {
    "semicolons": written(delimiter=";"),
    "tabs": written(delimiter="\t"),
    "all quoted": written(quoting=csv.QUOTE_ALL),
    "byte-order mark": "\ufeff" + written(quoting=csv.QUOTE_ALL),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "empty rows": "\n" + CLEAN.replace("1200\n", "1200\n\n,,,,\n  \n") + "\n",
    "a title": "Festival posts, day one\nExported: today\n\n" + CLEAN,
    "a separator hint": "sep=;\n" + written(delimiter=";"),
    "other names": written(
        [[" Tweet ID", "Created At (UTC) ", "TWEET_TEXT", "Screen Name", "retweetCount"], *ROWS[1:]]
    ),
    "a separator ending each row": written([ROWS[0], *([*row, ""] for row in ROWS[1:])]),
    "trimmed empty cells": CLEAN.replace("NA,,", "NA"),
    "spaces around cells": CLEAN.replace(',"Caf', ', "Caf').replace('there",', 'there" , '),
    "backslashes before quotes": CLEAN.replace('""', '\\"'),
    "thousands": CLEAN.replace("1200", '"1,200"'),
    "a rounded count": CLEAN.replace("1200", "1.2K"),
    "R's missing values": CLEAN.replace("NA,,", "NA,NA,NA"),
    "two files joined": CLEAN.replace("1200\n", "1200\n" + written(ROWS[:1])),
    "gzip": gzip.compress(CLEAN.encode()),
    "zstd": zstd.compress(CLEAN.encode()),
}


def test_reads_each_field_as_written(save, load):
    posts, rejected = load(save(CLEAN))
    assert posts.select("id", "text", "author", "reposts").rows() == [
        ("17", ROWS[1][2], "ana", 1200),
        ("0042", "NA", None, None),
    ]
    assert posts["time_us"].to_list() == [1_715_976_000_000_000, 1_715_976_300_000_000]
    assert not rejected


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_people_save_it_gives_the_same_posts(save, load, way):
    posts, rejected = load(save(SAVED[way]))
    assert posts.equals(load(save(CLEAN))[0])
    assert not rejected


@given(
    texts=st.lists(st.text('a ,;"\n\té😀', max_size=12), min_size=1, max_size=12),
    separator=st.sampled_from(",;"),
    block=st.integers(20, 400),
    line_end=st.sampled_from(["\n", "\r\n"]),
    spoil=st.booleans(),
)
def test_any_text_survives_at_any_batch_size(save, load, texts, separator, block, line_end, spoil):
    rows = [["time", "text"], *([T, text] for text in texts), ["never", "x"]]
    content = written(rows, delimiter=separator, lineterminator=line_end) + ("  \n" if spoil else "")
    posts, rejected = load(save(content), block=block)
    assert posts["text"].to_list() == [text.strip() for text in texts]
    assert rejected == [(2 + sum(text.count("\n") + 1 for text in texts), "unreadable time: never")]


def test_broken_rows_are_named_by_line_and_the_rest_goes_on(save, load):
    lines = [
        f"1,{T},fine",
        f"2,{T},one, two",
        "3",
        f'4,{T},"never closed',
        f'5,{T},"so, fine"',
        f'6,{T},5" of rain',
    ]
    posts, rejected = load(
        save("\n".join(["id,time,text", *lines, f'7,{T},"Yes" she said', f'8,{T},"cut sho']))
    )
    assert posts["text"].to_list() == ["fine", "so, fine", '5" of rain', '"Yes" she said']
    assert [(line, reason[:11]) for line, reason in rejected] == [
        (3, "more cells "),
        (4, "fewer cells"),
        (5, "a quote is "),
        (9, "a quote is "),
    ]


def test_a_quote_between_tabs_does_not_swallow_the_next_posts(save, load):
    texts = ['"To be', "plain", 'or not"', '"never closed', "last"]
    posts, rejected = load(save("time\ttext\n" + "".join(f"{T}\t{text}\n" for text in texts)))
    assert (posts["text"].to_list(), rejected) == (texts, [])


def test_a_writer_that_never_quotes_gives_no_half_posts(save, load):
    texts = ["fine"] * 20 + ["one, two"] * 12 + ["first half\nsecond half", '"opens', 'closes"']
    posts, rejected = load(save("text,time\n" + "".join(f"{text},{T}\n" for text in texts)))
    assert posts["text"].to_list() == ["fine"] * 20 + ['"opens', 'closes"']
    assert [line for line, _ in rejected] == list(range(22, 36))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32"])
def test_a_byte_order_mark_names_the_encoding(save, load, encoding):
    assert load(save(CLEAN.encode(encoding)))[0].equals(load(save(CLEAN))[0])


def test_another_encoding_needs_its_option(save, load):
    encoding = "cp1252"
    path = save(CLEAN.encode(encoding))
    with pytest.raises(StreamGridError, match="--encoding"):
        load(path)
    assert load(path, encoding=encoding)[0].equals(load(save(CLEAN))[0])


@pytest.mark.parametrize("pack", [gzip.compress, zstd.compress])
def test_a_cut_archive_is_an_error(save, load, pack):
    with pytest.raises(StreamGridError, match="cut short"):
        load(save(pack(CLEAN.encode())[:-10]))


def test_quotes_that_never_end_are_refused(save, load):
    with pytest.raises(StreamGridError, match="too many unclosed quotes"):
        load(save("time,text\n" + 'a","b\n' * 2000))


def test_a_row_with_only_other_cells_is_not_passed_over(save, load):
    assert load(save(f"note,^text$,time,text\n,,{T},x\nTotal,,,\n , , , \n"))[1] == [(3, "no time")]


def test_an_endless_line_is_refused(save, load, monkeypatch):
    monkeypatch.setattr(streams, "MAX_LINE_BYTES", 1000)
    with pytest.raises(StreamGridError, match="at line 5"):
        load(save(CLEAN + "x" * 2000))


@given(
    st.lists(
        st.sampled_from([*',;\t"\n\r\0\\ []{}:x1é', T, "time,text\n", '{"text":', '"time"']), max_size=30
    )
)
def test_junk_gives_posts_or_a_sentence(save, load, pieces):
    for start in ("", "time,text\n", f'{{"time": "{T}", "text": "x"}}\n'):
        try:
            posts, _ = load(save(start + "".join(pieces)))
        except StreamGridError as error:
            assert str(error).endswith(".")
        else:
            assert not any(posts[name].has_nulls() for name in ("id", "time_us", "text", "media"))
