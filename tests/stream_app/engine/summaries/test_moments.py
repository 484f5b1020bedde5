import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import stream_app
from stream_app.engine.summaries.moments.groups import best_of_each, groups_of, most_of_each, places
from tests.streams import Stream, at, labels

CAPSIZE = "Norwegian boat capsizes near northern buoy crew rescued"
RECORD = "Kenyan rower Achieng breaks course record by nine seconds"


@pytest.fixture
def summarize(tmp_path):
    def run(stream, topics=None, **asked):
        training = stream_app.TrainOptions(topics=topics)
        with stream_app.open(stream.write(tmp_path / "posts.jsonl"), training=training) as event:
            return event.summarize(**asked)

    return run


def test_a_spam_wave_is_left_out(summarize):
    stream = Stream().chatter()
    stream.moment("capsize", 20, CAPSIZE, voices=30)
    for n in range(600):
        prize, code = stream.random.choice(["phone", "tablet", "watch"]), stream.words(1)
        text = f"Claim your free Zentro {prize} voucher before midnight, code {code} https://example.org/{n}"
        stream.post("spam", 40 + n / 200, text)
    found = labels(summarize(stream))
    assert found[0] == "capsize"
    assert "spam" not in found


def test_a_headline_that_many_retype_is_no_campaign(summarize):
    stream = Stream().chatter()
    stream.post("headline", 20, f"{CAPSIZE} #regatta https://example.org/news", reposts=400)
    for n in range(40):
        stream.post("headline", 20 + n / 20, f"{CAPSIZE} #regatta https://example.org/{n}")
    assert labels(summarize(stream, length=2)) == ["headline", "chatter"]


def test_a_giveaway_and_a_bot_are_left_out(summarize):
    stream = Stream().chatter()
    plea = "Follow us and RT to win 2 signed paddles from Oarsome Sports"
    stream.post("giveaway", 10, plea, author="oarsome")
    for n in range(200):
        stream.post("giveaway", 10 + n / 50, f"RT @oarsome: {plea}")
    for n in range(60):
        text = f"Harbour gauge reading: {n} knots, {stream.words(2)}, tide {n * 7} cm https://example.org/{n}"
        stream.post("bot", n, text, author="gauge")
    assert set(labels(summarize(stream))) == {"chatter"}
    assert set(labels(summarize(stream, start=at(50), end=at(53)))) == {"chatter"}


def test_one_author_cannot_make_a_moment(summarize):
    stream = Stream().chatter()
    stream.moment("record", 40, RECORD, voices=12)
    flood = len(stream.posts)
    stream.moment("flood", 20, "Vote Brannigan for harbour master next Tuesday everybody", voices=60)
    for post in stream.posts[flood:]:
        post["author"] = "brannigan"
    assert labels(summarize(stream, length=1)) == ["record"]


def test_a_mixed_topic_gives_each_of_its_stories(summarize):
    stream = Stream().chatter()
    stream.moment("capsize", 20, CAPSIZE, voices=900)
    stream.moment("record", 20, RECORD, voices=25)
    stream.moment("protest", 45, "Jury upholds protest against Italian team after collision")
    assert sorted(labels(summarize(stream, topics=2, length=3))) == ["capsize", "protest", "record"]


def test_a_repost_storm_is_told_once_by_its_original(summarize):
    stream = Stream().chatter()
    original = stream.moment("capsize", 20, CAPSIZE, voices=15)
    stream.moment("record", 40, RECORD, voices=15)
    for n in range(1500):
        whole = f"RT @{original['author']}: {original['text']}"
        forms = [whole, whole, f"wow {whole}", f"{whole[:-18]}…"]
        stream.post("storm", 20 + n / 300, forms[n % 4])
    summary = summarize(stream, length=5)
    assert sorted(labels(summary)) == ["capsize", "chatter", "chatter", "chatter", "record"]
    (told,) = (post for post in summary.posts if post.id == original["id"])
    assert told.copies > 750


def test_two_moments_a_minute_apart_are_both_told_once(summarize):
    stream = Stream().chatter()
    stream.moment("first", 30, "Gold medal won by Halvorsen in single sculls final", voices=300)
    stream.moment("second", 31, "Gold medal won by Okafor in coastal sprint final", voices=100)
    found = labels(summarize(stream, length=5))
    assert sorted(found[:2]) == ["first", "second"]
    assert found[2:] == ["chatter"] * 3


def test_a_story_that_spreads_slowly_is_told_once_by_its_original(summarize):
    stream = Stream().chatter()
    stream.post("original", 10, RECORD, reposts=300)
    for n in range(1, 1200):  # ever faster, for half an hour
        own = " ".join(stream.random.sample(RECORD.split(), 5))
        stream.post("record", 10 + 3 * n ** (1 / 3), f"{own} {stream.words(4)}")
    assert labels(summarize(stream, length=4)) == ["original", "chatter", "chatter", "chatter"]


def test_a_post_says_why_it_is_there(summarize):
    stream = Stream().chatter()
    stream.moment("record", 20, RECORD)
    summary = summarize(stream, length=1)
    (post,) = summary.posts
    assert summary.note is None
    assert at(20) <= post.burst.start < at(20.5) < post.burst.end <= at(22)
    assert 20 <= post.burst.posts <= 120
    assert post.burst.terms and set(post.burst.terms) <= set(RECORD.lower().split())


def test_a_quiet_frame_gives_its_best_posts_and_says_so(summarize):
    stream = Stream().chatter(minutes=600, rate=1)
    stream.moment("record", 20, RECORD)
    summary = summarize(stream, start=at(100), end=at(500))
    assert labels(summary) == ["chatter"] * 10
    assert "Nothing burst" in summary.note


def test_weeks_of_thin_talk_afterwards_do_not_blur_the_busy_hour(summarize):
    stream = Stream().chatter()
    stream.moment("capsize", 20, CAPSIZE)
    stream.moment("record", 40, RECORD)
    for n in range(300):
        stream.post("chatter", 60 + n * 100, stream.words(7))
    summary = summarize(stream, length=2)
    assert (summary.scale, sorted(labels(summary))) == ("1m", ["capsize", "record"])


def test_a_stray_time_is_left_out_and_mentioned(summarize):
    stream = Stream().chatter()
    stream.post("stray", 0, stream.words(7), time="2099-01-01T00:00:00Z")
    summary = summarize(stream)
    assert (summary.start, summary.posts_in_frame) == (at(0), 1200)
    assert "left out (1)" in summary.note


def test_a_frame_of_two_minutes(summarize):
    stream = Stream().chatter()
    stream.moment("record", 20, RECORD)
    assert labels(summarize(stream, start=at(20), end=at(22), length=3)) == ["record", "chatter", "chatter"]


@given(st.lists(st.tuples(st.sampled_from([-(2**63), -1, 0, 1, 7, 2**40]), st.integers(0, 3))))
def test_grouping_agrees_with_plain_python(members):
    keys, scores = [key for key, _ in members], [score for _, score in members]
    distinct = list(dict.fromkeys(keys))
    groups = groups_of(np.array(keys, np.int64))
    assert groups.tolist() == [distinct.index(key) for key in keys]
    assert places(groups).tolist() == [keys[: n + 1].count(key) for n, key in enumerate(keys)]
    best = [max((n for n in range(len(keys)) if keys[n] == key), key=scores.__getitem__) for key in distinct]
    assert best_of_each(groups, np.array(scores, float)).tolist() == best
    assert most_of_each(groups, np.array(scores, np.int64)).tolist() == [scores[best[at]] for at in groups]
