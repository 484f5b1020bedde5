import json

import stream_app
from stream_app.demo import write_festival


def test_the_demo_tells_its_planted_moments_and_writes_a_report(streamgrid, tmp_path):
    for _ in range(2):  # the second run replaces the first
        done = streamgrid("demo", "--seed", 3, "--format", "json", cwd=tmp_path)
        assert done.returncode == 0, done.stderr
    told = {post["id"] for post in json.loads(done.stdout.splitlines()[0])["posts"]}
    moments = write_festival(tmp_path, 3).moments
    assert [len(moment.ids & told) for moment in moments] == [1] * 10
    assert (tmp_path / "streamgrid-demo/report.html").stat().st_size < 5_000_000


def test_each_planted_moment_has_one_alert(tmp_path):
    festival = write_festival(tmp_path)
    told = [alert.post.id for alert in stream_app.follow(festival.posts, tmp_path / "event")]
    assert [len(moment.ids.intersection(told)) for moment in festival.moments] == [1] * len(told) == [1] * 10


def test_the_demo_leaves_a_foreign_folder_alone(streamgrid, tmp_path):
    (tmp_path / "posts.jsonl").write_text("mine")
    done = streamgrid("demo", "--out", tmp_path)
    assert done.returncode == 1 and "no StreamGrid demo" in done.stderr
    assert (tmp_path / "posts.jsonl").read_text() == "mine"


def test_the_guides_trace_leads_to_the_original_and_not_to_a_repost_that_was_cut_off(tmp_path):
    festival = write_festival(tmp_path)
    (moment,) = (moment for moment in festival.moments if "109157" in moment.ids)
    with stream_app.open(festival.posts) as event:
        assert event.trace("109157").first.id == min(moment.ids)
