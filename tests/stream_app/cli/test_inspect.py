import gzip
import json

from click.testing import CliRunner

from stream_app.cli.inspect import command

POSTS = """id,time,text
a,2024-05-17 20:00:01.9,\x1b[31m[red](x)
a,2024-05-17 20:00:01.9,again
b,0000-01-01 00:00:00,impossible
c,2024-05-17 21:00:00,
d,2024-05-17 21:30:00,fine
e,2099-01-01 00:00:00,stray
"""


def run(*arguments):
    piped = gzip.compress(POSTS.encode())
    return CliRunner().invoke(command, ["-", *arguments], input=piped, catch_exceptions=False).stdout


def test_json_accounts_for_every_record():
    found = json.loads(run("--format", "json", "--tz", "Europe/Athens"))
    assert [found[key] for key in ("posts", "duplicates", "rejected", "non_posts", "stray_times")] == [
        4,
        1,
        1,
        0,
        1,
    ]
    assert (found["first"], found["last"]) == ("2024-05-17T20:00:01+03:00", "2099-01-01T00:00:00+02:00")
    assert found["fields"] == {"id": "id", "time": "time", "text": "text"}
    assert [(skip["line"], skip["reason"]) for skip in found["skipped"]] == [
        (4, "impossible time: 0000-01-01 00:00:00")
    ]


def test_every_format_names_the_skipped_row_and_keeps_text_inert():
    for format in ("table", "md", "csv"):
        shown = run("--format", format)
        assert "impossible time" in shown
        assert "\x1b" not in shown
    assert "[red](x)" not in run("--format", "md")
