"""The lead, figures that change, moments, subjects and topics, on made-up events."""

import pytest

import stream_app
from tests.streams import Stream, at, labels

CAPSIZE = "Norwegian boat capsizes near northern buoy crew rescued"
RECORD = "Kenyan rower Achieng breaks course record by nine seconds"
PROTEST = "Jury upholds protest against Italian team after collision"


def opened(stream, folder, **training):
    return stream_app.open(stream.write(folder / "posts.jsonl"), training=stream_app.TrainOptions(**training))


@pytest.fixture(scope="module")
def regatta(tmp_path_factory):
    stream = Stream().chatter(minutes=90)
    stream.moment("capsize", 20, CAPSIZE, voices=200)
    stream.moment("record", 40, RECORD, voices=80)
    stream.moment("protest", 70, PROTEST, voices=40)
    with opened(stream, tmp_path_factory.mktemp("regatta")) as event:
        yield event, stream


def test_the_first_post_says_what_happened_although_a_later_story_is_louder(tmp_path):
    stream = Stream().chatter(rate=4)
    stream.moment("capsize", 0, "Norwegian boat capsizes, 2 crew missing, coastguard confirms", voices=40)
    stream.moment(
        "record", 30, "Police confirm 3 rowers injured as officials evacuate Achieng pavilion", voices=150
    )
    with opened(stream, tmp_path) as event:
        assert labels(event.summarize(length=2)) == ["capsize", "record"]
        assert labels(event.summarize(length=1, start=at(0.2))) == ["record"]


def test_a_figure_that_changed_is_given_as_it_last_stood(tmp_path):
    stream = Stream().chatter()
    for label, minute, count, voices in (("early", 15, 4, 30), ("late", 45, 11, 8)):
        stream.post(
            label, minute, f"Officials say {count} injured after Harwick grandstand collapse #regatta"
        )
        for n in range(voices):
            own = " ".join(stream.random.sample(["Harwick", "grandstand", "collapse"], 2))
            stream.post(label, minute + n / 30, f"{count} injured {own} {stream.words(3)}")
    with opened(stream, tmp_path) as event:
        assert labels(event.summarize(length=1)) == ["late"]
        assert labels(event.summarize(length=1, end=at(40))) == ["early"]


def test_a_moment_has_the_count_and_the_time_of_its_first_term(regatta):
    event, stream = regatta
    bursts = event.bursts().bursts
    assert [burst.post.id.split("-")[0] for burst in bursts] == ["capsize", "record", "protest"]
    for burst, minute in zip(bursts, (20, 40, 70), strict=True):
        having = [post for post in stream.posts if burst.terms[0] in post["text"].lower().split()]
        assert burst.posts == sum(burst.start[:19] <= post["time"][:19] < burst.end[:19] for post in having)
        assert burst.posts > 0.9 * len(having) and at(minute) <= burst.start < at(minute + 0.3)
        assert burst.terms[0] in burst.post.text.lower()


def test_a_summary_names_the_same_moments_as_the_list(regatta):
    event, _ = regatta
    listed = {(burst.start, burst.end, burst.posts, *burst.terms) for burst in event.bursts().bursts}
    told = [post.burst for post in event.summarize(length=3).posts]
    assert {(burst.start, burst.end, burst.posts, *burst.terms) for burst in told} == listed


def test_a_name_that_stays_on_every_tongue_has_its_moment(tmp_path):
    stream = Stream().chatter()
    for n in range(900):
        stream.post("record", 20 + n / 25, f"Achieng {stream.words(5)}")
    with opened(stream, tmp_path) as event:
        (burst,) = event.bursts().bursts
    assert (burst.terms[0], burst.start) == ("achieng", at(20))


def test_a_moment_of_seconds_in_a_chat(tmp_path):
    stream = Stream().chatter(minutes=6, rate=300)
    for n in range(80):
        stream.post("win", 3 + n / 600, f"Halvorsen {stream.words(1)}")
    with opened(stream, tmp_path) as event:
        found = event.bursts()
    assert (found.scale, found.bursts[0].start, found.bursts[0].end) == ("10s", at(3), at(3 + 8 / 60))


@pytest.mark.parametrize(
    ("about", "label"),
    [("protests", "protest"), ("the rowers' RECORDS", "record"), ("boat weather", "capsize")],
)
def test_about_finds_its_subject_in_any_inflection(regatta, about, label):
    assert set(labels(regatta[0].summarize(about=about, length=3))) == {label}


@pytest.mark.parametrize("about", ["zeppelin", "the of", "?!"])
def test_about_nothing_known_is_empty_and_says_so(regatta, about):
    summary = regatta[0].summarize(about=about)
    assert not summary.posts and "bears on" in summary.note


def test_about_two_stories_tells_both(regatta):
    assert sorted(labels(regatta[0].summarize(about="collision record", length=2))) == ["protest", "record"]


def test_a_topic_is_summarized_by_its_own_story_and_not_by_its_strays(tmp_path):
    stream = Stream().chatter(rate=3)
    stream.moment("capsize", 20, CAPSIZE, voices=500)
    with opened(stream, tmp_path, topics=1) as event:
        assert labels(event.summarize(topic=0)).count("capsize") >= 9


def test_a_long_summary_goes_past_the_candidates(regatta):
    ids = [post.id for post in regatta[0].summarize(length=700).posts]
    assert len(ids) == len(set(ids)) == 700


@pytest.mark.parametrize(
    "texts", [["hello"], ["the of and"] * 3, ["", "!!!", "https://example.org"], ["go go go go"] * 40]
)
def test_posts_with_next_to_nothing_in_them_still_give_a_summary(tmp_path, texts):
    stream = Stream()
    for text in texts:
        stream.post("bare", 0, text)
    with opened(stream, tmp_path) as event:
        assert event.summarize().posts and not event.bursts().bursts


def test_a_topic_is_named_by_phrases_with_common_terms_and_loses_removed_words(tmp_path):
    stream = Stream().chatter(rate=10)
    for n in range(90):
        stream.post("record", n / 2, f"{stream.words(6)} Achieng")
        own = " ".join(stream.random.sample(["sprint", "finish", "stroke", "oars", "lane"], 3))
        stream.post("record", 20 + n / 100, f"it is Wanjiru Achieng with the {own}")
    with opened(stream, tmp_path, topics=12) as event:
        assert event._driver.model.common[event._driver.model.terms.index("achieng")]
        (post,) = event.summarize(length=1).posts
        assert "Wanjiru Achieng" in post.topic_name
        assert post.topic_name in [topic.name for topic in event.topics().topics]
        event.remove(ids=[post["id"] for post in stream.posts if post["id"].startswith("record")])
        assert not any("achieng" in topic.name.lower() for topic in event.topics().topics)


def test_the_lead_is_found_in_an_export_that_begins_before_its_event(tmp_path):
    stream = Stream()
    for n in range(500):
        stream.post("chatter", n / 10, f"{stream.words(7)} {n}")
    stream.moment("capsize", 60, "Norwegian boat capsizes, 2 crew missing, coastguard confirms", voices=90)
    stream.moment("record", 90, "Police confirm 3 rowers injured as officials evacuate pavilion", voices=400)
    with opened(stream, tmp_path) as event:
        assert labels(event.summarize(length=2)) == ["capsize", "record"]


def test_a_chat_without_a_great_moment_opens_with_its_gist(tmp_path):
    stream = Stream().chatter(minutes=10, rate=150)
    for n in range(600):
        own = stream.random.choice(["halvorsen", "champion", "unbeaten"])
        stream.post("chatter", n / 60, f"{own} {stream.words(6)} #regatta")
    stream.post("gist", 0.2, f"halvorsen is the unbeaten champion {stream.words(4)} #regatta")
    stream.moment("joke", 5, "seagull steals umpire sandwich again", voices=30)
    with opened(stream, tmp_path) as event:
        assert labels(event.summarize(length=2)) == ["gist", "joke"]


def test_two_moments_under_one_tag_within_a_step_are_both_found(tmp_path):
    stream = Stream().chatter(minutes=6000, rate=1)
    for minute, names in ((3000, ("Halvorsen", "sculls")), (3010, ("Okafor", "sprint"))):
        for n in range(120):
            stream.post("medal", minute + n / 40, f"#podium {names[0]} {stream.words(4)} {names[1]}")
    with opened(stream, tmp_path) as event:
        first, second = sorted(event.bursts().bursts, key=lambda burst: burst.start)
    assert "halvorsen" in first.terms and "okafor" in second.terms and "okafor" not in first.terms
    assert (first.posts, second.posts, first.start, second.start) == (120, 120, at(3000), at(3010))
