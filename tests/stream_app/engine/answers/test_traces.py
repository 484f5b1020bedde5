import polars as pl
import pytest

from offline.base.errors import StreamGridError
from offline.base.times import LATEST_US
from stream_app.engine.selection import Selection
from stream_app.engine.tracing.claims import Claim
from stream_app.engine.tracing.denials import Stance, cue_pattern, strength
from tests.stream_app.engine.answers.conftest import CLAIM
from tests.streams import at


@pytest.mark.parametrize("id", ["claim", "repost-1210", "first"])
def test_any_telling_leads_to_the_first_and_counts_them_all(rumour, id):
    trace = rumour.ask(kind="trace", id=id)
    assert (trace.post.id, trace.first.id, trace.posts) == (id, "first", 38)
    assert sum(trace.timeline) == 38 and len(trace.edges_ms) == len(trace.timeline) + 1


def test_challenges_are_denials_and_replies_each_once_the_clearest_first(rumour):
    found = [post.id for post in rumour.ask(kind="trace", id="claim").challenges]
    assert found[0] == "denial" and sorted(found) == ["denial", "negation", "reply"]


def test_a_frame_and_a_filter_limit_a_trace(rumour):
    assert [post.id for post in rumour.ask(kind="trace", id="claim", to=at(20)).challenges] == ["reply"]
    assert rumour.ask(kind="trace", id="claim", author=["pier_news"]).posts == 1


@pytest.mark.parametrize(("id", "cause"), [(None, "Name the post"), ("nobody", "No post has the id")])
def test_a_post_that_is_not_there_is_named(rumour, id, cause):
    with pytest.raises(StreamGridError, match=cause):
        rumour.ask(kind="trace", id=id)


@pytest.mark.parametrize(
    "text",
    [
        "Desmienten el naufragio",
        "O barco não afundou",
        "C'est une intox",
        "Das ist falsch",
        "沈没はデマです",
        "官方辟谣",
    ],
)
def test_denials_in_other_languages(text):
    assert pl.Series([text]).str.contains(cue_pattern()).item()
    assert strength(Stance.of(text), Stance.of("O barco afundou"), {"barco": 1, "afund": 1}) == 1


def test_a_summary_follows_a_claim_with_its_widely_told_correction(rumour):
    for length in (2, 10):
        ranked = sorted(rumour.ask(length=length).posts, key=lambda post: post.rank)
        (denial,) = (post for post in ranked if post.id == "denial")
        assert "sank" in next(post.text for post in ranked if post.id == denial.challenges)
    assert not any(post.challenges for post in rumour.ask(to=at(29)).posts)


@pytest.mark.parametrize(
    ("text", "clearly"),
    [
        ("Coastguard: it was not a second boat", 1),
        ("Second boat sank near the northern lighthouse? A hoax", 0.5),
        ("Second boat sank near the northern lighthouse. No one is hurt", 0),
        ("Second boat still missing near the northern lighthouse", 0),
    ],
)
def test_only_a_plain_denial_is_a_correction(rumour, text, clearly):
    posts = Selection(rumour.event.stored).between(0, LATEST_US)
    claim = posts.where(posts.reposts == 90)
    assert Claim(claim, CLAIM, rumour.event.model).denial_by(text) == clearly
