"""Frames and filters as people type them, and posts far from the rest."""

import pytest

from offline.base.errors import StreamGridError
from offline.posts.readers.records import posts_of_records
from offline.training.train import train
from tests.stored import Fed
from tests.streams import Stream, at

DAY = 24 * 60


@pytest.fixture(scope="module")
def regatta():
    stream = Stream().chatter()
    stream.moment("capsize", 20, "Norwegian boat capsizes near northern buoy crew rescued")
    stream.post(
        "desk", 25, "Le bateau de l'équipe a chaviré près de la bouée", author="Desk", language="fr-CA"
    )
    return stream.posts


@pytest.fixture(scope="module")
def model(regatta):
    return train(posts_of_records(regatta).posts)


def stray(time):
    return {"id": f"stray-{time}", "time": time, "text": f"wrong clock {time}"}


@pytest.mark.parametrize("day", [-3, 3])
def test_a_cluster_days_away_is_part_of_the_event(model, regatta, day):
    stream = Stream(1)
    for number in range(10):
        stream.post("calm", day * DAY + number, stream.words(6))
    stream.moment("fire", day * DAY + 10, "Boathouse ablaze firefighters evacuate grandstand", voices=14)
    fed = Fed(model, regatta, stream.posts)
    assert fed.ask().posts_in_frame == len(regatta) + 25
    frame = {"from": at(day * DAY), "to": at(day * DAY + 60)}
    assert fed.ask(kind="bursts", method="paper", **frame).bursts


def test_strays_are_noted_and_an_open_side_reaches_them(model, regatta):
    early = [stray(f"1970-01-01T00:{minute:02}:01Z") for minute in range(50)]
    fed = Fed(model, regatta, [*early, stray(at(9 * DAY))])
    assert fed.ask().posts_in_frame == len(regatta) and "(51)" in fed.ask().note
    assert fed.ask(**{"from": at(8 * DAY)}).posts_in_frame == 1
    assert fed.ask(to=at(0)).posts_in_frame == 50
    assert len(fed.ask(kind="grid").volume) == 60


def test_the_last_minutes_move_with_the_stream_but_not_with_a_wrong_clock(model, regatta):
    fed = Fed(model, regatta)
    last = fed.ask(last="10m")
    assert last.posts_in_frame == 200
    assert fed.feed([stray(at(180))]).ask(last="10m") == last
    assert fed.feed([stray(at(62))]).ask(last="10m").end == at(62 + 1 / 60)


def test_a_time_of_day_needs_no_date_in_a_short_event(model, regatta):
    fed = Fed(model, regatta)
    assert fed.ask(**{"from": "18:10", "to": "2024-05-04 18:20"}) == fed.ask(**{"from": at(10), "to": at(20)})
    assert fed.ask(**{"from": "3:10", "tz": "Asia/Tokyo"}).start == "2024-05-05T03:10:00+09:00"
    fed.feed([post | {"time": at(2 * DAY), "id": f"later-{post['id']}"} for post in regatta])
    with pytest.raises(StreamGridError, match="write it as 2024-05-04 18:10"):
        fed.ask(**{"from": "18:10"})


@pytest.mark.parametrize("given", [{"match": "BOUEE"}, {"author": ["@desk"]}, {"lang": ["fr"]}])
def test_every_question_obeys_a_filter_and_says_so(model, regatta, given):
    fed = Fed(model, regatta)
    for kind in ("summary", "posts"):
        reply = fed.ask(kind=kind, **given)
        assert ([post.author for post in reply.posts], reply.filters) == (["Desk"], given)
    assert sum(volume := fed.ask(kind="grid", **given).volume) == 1
    assert fed.ask(kind="volume", **given).volume == volume
    assert fed.ask(kind="volume").volume == fed.ask(kind="grid").volume
    assert sum(topic.posts for topic in fed.ask(kind="topics", **given).topics) <= 1
    assert fed.ask(kind="bursts", **given).bursts == []
    assert fed.ask(not_author=["desk"], **given).posts == []


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"lang": ["french"]}, "language code"),
        ({"last": "5m", "to": at(5)}, "leave one out"),
        ({"author": ["@"]}, "empty"),
    ],
)
def test_a_bad_filter_names_its_cause(model, fields, cause):
    with pytest.raises(StreamGridError, match=cause):
        Fed(model).ask(**fields)
