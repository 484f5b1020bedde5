import json
import signal
import subprocess
import urllib.request
from contextlib import closing, contextmanager, suppress

import pytest

import stream_app
from scripts.local_worker import STREAMGRID, wait_for
from stream_app.protocol import Alert, Request
from tests.crowd import stream


def lines(posts):
    return "".join(json.dumps(post) + "\n" for post in posts)


def written(folder, posts):
    (folder / "posts.jsonl").write_text(lines(posts))
    return folder / "posts.jsonl"


def status(folder):
    with suppress(stream_app.StreamGridError):
        if (folder / "event.json").exists():
            with stream_app.open(folder) as event:
                return event.status()
    return None


@contextmanager
def piped(folder, *options):
    command = [*STREAMGRID, "follow", "-", "--out", folder, "--format=json", *options]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:

        def send(text, read):
            process.stdin.write(text)
            process.stdin.flush()
            wait_for(lambda: (found := status(folder)) and found.read == read, f"{read} records")

        try:
            yield process, send
        finally:
            process.kill()


def test_a_file_gives_alerts_rolling_summaries_and_a_trained_event(tmp_path):
    found = list(stream_app.follow(written(tmp_path, stream()), tmp_path / "event", every="2m", length=2))
    kinds = "".join("a" if isinstance(each, Alert) else "s" for each in found)
    assert kinds == "sasas"
    summaries = [each for each in found if not isinstance(each, Alert)]
    assert [each.start for each in summaries[1:]] == [each.end for each in summaries[:-1]]
    assert status(tmp_path / "event").model["posts"] == 4000


def test_a_pipe_is_answered_at_once_and_a_kill_loses_and_doubles_nothing(tmp_path):
    posts, folder = stream(), tmp_path / "event"
    posts[10:10] = [posts[5], {"text": "no time"}]
    expected = list(stream_app.follow(written(tmp_path, posts), tmp_path / "whole"))
    with piped(folder) as (process, send):
        send(lines(posts[:30]), 30)
        with stream_app.open(folder) as event:
            assert len(event.summarize().posts) > 1
        send(lines(posts[30:1700]), 1700)
        first = json.loads(process.stdout.readline())
        wait_for(lambda: status(folder).model["posts"] > 850, "a model")
    with piped(folder) as (process, _):
        (second,) = map(json.loads, process.communicate(lines(posts))[0].splitlines())
    assert [(each["at"], each["post"]["id"]) for each in (first, second)] == [
        (a.at, a.post.id) for a in expected
    ]
    found = status(folder)
    assert (found.read, found.posts, found.duplicates, found.rejected) == (4002, 4000, 1, 1)


def interrupted(file, folder):
    """Stop at the first alert, when both are committed and neither is delivered."""
    with closing(stream_app.follow(file, folder)) as alerts:
        return next(alerts)


def test_alerts_that_were_committed_and_not_delivered_come_with_the_next_run_once(tmp_path):
    file, folder = written(tmp_path, stream()), tmp_path / "event"
    expected = list(stream_app.follow(file, tmp_path / "whole"))
    assert interrupted(file, folder) == expected[0] and status(folder).posts == 4000
    with closing(stream_app.follow(file, folder)) as alerts:
        assert [next(alerts), next(alerts)] == expected
    assert list(stream_app.follow(file, folder)) == expected[1:]
    assert list(stream_app.follow(file, folder)) == []


def test_an_undelivered_alert_has_no_post_that_was_withdrawn_meanwhile(tmp_path):
    file, folder = written(tmp_path, stream()), tmp_path / "event"
    first = interrupted(file, folder)
    with stream_app.open(folder) as event:
        event.remove(ids=[first.post.id, *(post["id"] for post in stream() if "ferry" in post["text"])])
    (retold,) = stream_app.follow(file, folder)
    assert (retold.at, retold.terms) == (first.at, first.terms)
    assert "bridge" in retold.post.text and retold.post.id != first.post.id


def test_a_followed_and_a_built_folder_list_the_same_alerts(tmp_path):
    file = written(tmp_path, stream())
    expected = list(stream_app.follow(file, tmp_path / "followed"))
    stream_app.build(file, tmp_path / "built")
    for name, feed in (("followed", "ended"), ("built", None)):
        with stream_app.open(tmp_path / name) as event:

            def ask(**fields):
                return event.answer(Request(request_id="", kind="alerts", **fields))

            assert ask(start=expected[1].start).alerts == expected[1:]
            assert (ask().alerts, ask().feed) == (expected, feed)
            assert ask(length=1).alerts == expected[1:]
            assert ask(match="bridge").alerts == ask(end=expected[1].at).alerts == expected[:1]


def test_an_input_that_starts_alike_but_has_changed_loses_nothing(tmp_path):
    posts = stream(100)
    for part in (posts[::2], posts):
        list(stream_app.follow(written(tmp_path, part), tmp_path / "event"))
    assert status(tmp_path / "event").posts == 100


def test_while_it_follows_the_page_is_served_and_posts_can_be_removed(tmp_path):
    with piped(tmp_path / "event", "--explore", "--port=0") as (process, send):
        send(lines(stream(50)), 50)
        with urllib.request.urlopen(process.stderr.readline().split()[-1]) as page:
            assert b"<html" in page.read()
        with stream_app.open(tmp_path / "event") as event:
            event.remove(ids=["p7"], authors=["a8"])
            assert (event.status().posts, event.status().removed) == (48, 2)
        with pytest.raises(stream_app.StreamGridError, match="Another process is writing"):
            list(stream_app.follow(written(tmp_path, stream(5)), tmp_path / "event"))
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0 and process.stderr.read() == ""


def test_match_filters_and_posts_without_words_do_not_stop_it(tmp_path):
    list(stream_app.follow(written(tmp_path, stream()), tmp_path / "some", match="bridge"))
    assert status(tmp_path / "some").posts == sum("bridge" in post["text"] for post in stream())
    wordless = [post | {"text": "..."} for post in stream(500)]
    assert list(stream_app.follow(written(tmp_path, wordless), tmp_path / "none")) == []
    assert status(tmp_path / "none").posts == 500


def test_a_file_with_the_newest_first_is_kept_whole_and_the_user_is_told(tmp_path, caplog):
    list(stream_app.follow(written(tmp_path, stream(500)[::-1]), tmp_path / "event"))
    assert status(tmp_path / "event").posts == 500 and "not in time order" in caplog.text


@pytest.mark.parametrize(
    ("feed", "options", "cause"),
    [
        ("missing.csv", {}, "does not exist"),
        ("missing.csv", {"sensitivity": float("nan")}, "no sensitivity"),
        ("missing.csv", {"speed": 0}, "no speed"),
        ("missing.csv", {"every": "often"}, "not a duration"),
        ("missing.csv", {"webhook": "hooks"}, "no web address"),
        ("bluesky://127.0.0.1:1", {}, "--match"),
        ("mastodon://ana:secret@127.0.0.1:1", {"match": "#a"}, "no login"),
        ("mastodon", {"match": "#a"}, "mastodon://HOST"),
    ],
)
def test_bad_input_is_refused_and_leaves_nothing(tmp_path, feed, options, cause):
    with pytest.raises(stream_app.StreamGridError, match=cause):
        list(stream_app.follow(feed, tmp_path / "event", **options))
    assert list(tmp_path.iterdir()) == []
