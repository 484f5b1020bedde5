"""Post text stays text."""

import csv
import io
import json
import re
from itertools import pairwise

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from stream_app.protocol import RankedPost, Summary
from stream_app.render import FORMATS, render, render_all

PIECES = [
    *"=+-@;,\"'|\\`*_[]()<>!#&~ \t\r\n\x1b\x07\x9b\u202ea1",
    "<img src=x>",
    "[red]",
    "&lt;",
    "http://a.b",
]
nasty = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


def summary(text, id="p1"):
    time = "2024-05-04T18:00:00Z"
    fields = {
        "media": [],
        "url": None,
        "topic": None,
        "topic_terms": [],
        "rank": 1,
        "score": -0.5,
        "copies": 1,
    }
    post = RankedPost(id=id, time=time, text=text, author=None, **fields)
    return Summary(start=time, end=time, tz="UTC", scale="1m", method="paper", posts_in_frame=1, posts=[post])


@given(nasty, st.sampled_from(FORMATS))
def test_no_control_code_reaches_the_terminal(text, format):
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", render(summary(text), format))


@given(nasty)
def test_json_keeps_the_text_whole(text):
    assert json.loads(render(summary(text), "json"))["posts"][0]["text"] == text


@given(nasty, st.sampled_from(",;\t"))
def test_no_cell_is_a_formula_whatever_the_spreadsheet_splits_on(text, delimiter):
    rows = csv.reader(io.StringIO(render(summary(text), "csv")), delimiter=delimiter)
    cells = [cell.strip() for row in rows for cell in row]
    assert all(cell == "-0.5" for cell in cells if cell.startswith(tuple("=+-@")))


@pytest.mark.parametrize(
    ("id", "cell"), [("629697200650592256", "'629697200650592256"), ("007", "'007"), ("17", "17")]
)
def test_a_spreadsheet_cannot_round_an_id(id, cell):
    (row,) = csv.DictReader(io.StringIO(render(summary("hello", id), "csv")))
    assert (row["id"], row["score"]) == (cell, "-0.5")


def quoted(text, **fields):
    """The inline pieces of a post's text in Markdown, and of the line under it."""
    reply = summary(text)
    reply.posts = [msgspec.structs.replace(reply.posts[0], **fields)]
    tokens = MarkdownIt("js-default", {"html": True}).parse(render(reply, "md"))
    assert {token.tag for token in tokens} == {"h3", "blockquote", "p", ""}
    return [token.children for token in tokens if token.type == "inline"][1:]


@given(nasty, st.sampled_from(["a", "1", ""]))
def test_markdown_holds_no_markup_of_the_post_but_links_that_show_their_address(text, first):
    pieces, _ = quoted(f"{first}{text}z")
    assert {piece.type for piece in pieces} <= {"text", "link_open", "link_close"}
    expected = re.sub("[\t\r\n\x1b\x07\x9b\u202e]+", " ", f"{first}{text}z").strip()
    assert "".join(piece.content for piece in pieces) == expected
    assert all(a.attrs["href"] == b.content for a, b in pairwise(pieces) if a.type == "link_open")


def test_markdown_links_work_and_diagnostics_stay_out():
    text, source = quoted("Look: http://t.co/a_b. Cut: http://t.co/c…", url="https://example.org/1", copies=7)
    assert [piece.attrs["href"] for piece in text + source if piece.type == "link_open"] == [
        "http://t.co/a_b",
        "https://example.org/1",
    ]
    assert "copies" not in repr(text + source)
    assert "link_open" not in repr(quoted("a", url="javascript:alert(1)"))


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_names_a_filter(format):
    assert "harbour" in render(msgspec.structs.replace(summary("a"), filters={"match": "harbour"}), format)


def test_excel_takes_a_csv_for_utf_8():
    assert "".join(render_all([summary("é"), summary("b")], "csv")).encode().split(b"\xef\xbb\xbf")[::2] == [
        b""
    ]


def test_a_table_shows_markup_as_it_is():
    assert "[bold]hi[/bold] :smile:" in render(summary("[bold]hi[/bold] :smile:"), "table")


def test_several_summaries_make_one_csv():
    assert len("".join(render_all([summary("a"), summary("b")], "csv")).splitlines()) == 3
