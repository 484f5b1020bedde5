from collections import Counter
from datetime import UTC, datetime
from itertools import pairwise
from random import Random
from zoneinfo import ZoneInfo

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offline.posts.readers.records import posts_of_records
from offline.training.blank import blank_model
from stream_app.engine.alerts import rule, watcher
from stream_app.engine.alerts.raised import tell
from stream_app.engine.alerts.scan import Scan
from stream_app.engine.alerts.watcher import Memory, Watcher
from stream_app.engine.alerts.window import _commonest_first
from stream_app.engine.selection import Selection
from stream_app.storage.record.runs import Run
from tests.crowd import BRIDGE, FERRY, START_S, stream
from tests.stored import Fed


def told(raised, event):
    return tell(raised, Selection(event.stored), ZoneInfo("UTC"))


def alerts_of(posts, cuts=(), *, sensitivity=1.0, restart=False):
    fed, watcher, found = Fed(blank_model()), Watcher(Memory(), sensitivity), []
    for low, high in zip([0, *cuts], [*cuts, len(posts)], strict=True):
        if restart:
            watcher = Watcher(msgspec.msgpack.decode(msgspec.msgpack.encode(watcher.memory), type=Memory))
            watcher.resume(fed.event.stored)
        fed.feed(posts[low:high])
        columns = Run.of(posts_of_records(posts[low:high]).posts, blank_model()).columns
        found += [told(raised, fed.event) for raised in watcher.take(columns, fed.event.stored)]
    return found


def seconds(time):
    return datetime.fromisoformat(time).timestamp() - START_S


@pytest.fixture(scope="module")
def usual():
    return alerts_of(stream())


@pytest.mark.parametrize("gap_s", [0.1, 5, 120])
def test_each_moment_has_one_early_alert_at_any_pace(gap_s):
    posts = stream(gap_s=gap_s)
    found = alerts_of(posts)
    assert [alert.terms[0] for alert in found] == ["bridge", "ferry"]
    for alert, first, terms in zip(found, (1500, 3000), (BRIDGE, FERRY), strict=True):
        assert first <= seconds(alert.start) / gap_s + 10 and seconds(alert.at) / gap_s <= first + 150
        assert set(alert.terms) <= set(terms) and terms[0] in alert.post.text
        inside = (p for p in posts if seconds(alert.start) <= p["time"] / 1e6 - START_S < seconds(alert.at))
        assert alert.posts == sum(terms[0] in post["text"] for post in inside)


def test_a_very_fast_stream_is_sampled_and_still_counted_whole():
    posts = stream(30_000, [(first, BRIDGE) for first in range(24_000, 30_000, 400)], gap_s=0.005)
    (alert,) = alerts_of(posts)
    assert seconds(alert.at) <= 130 and alert.posts > 250


def test_chatter_campaigns_and_repost_storms_raise_none():
    posts, random = stream(moments=()), Random(1)
    for post in posts[1500:1900:2]:
        post["text"] = f"Win a free phone today at luckybet casino, code {random.randrange(9999)}"
    for post in posts[3000:3400:2]:
        post["text"] = "RT @joker: my cat wears tiny sunglasses indoors"
    assert alerts_of(posts) == []


@settings(max_examples=5, deadline=None, derandomize=True)
@given(st.lists(st.integers(1, 3999), unique=True, max_size=6).map(sorted), st.booleans())
def test_batches_and_restarts_change_nothing(usual, cuts, restart):
    assert alerts_of(stream(), sorted({*cuts, 1520, 1700}), restart=restart) == usual


def test_later_posts_change_nothing(usual):
    late = [post | {"id": "late" + post["id"]} for post in stream(seed=5)[1400:1500]]
    assert alerts_of(stream()[:2000] + late) == usual[:1]


@pytest.mark.parametrize("wrong_s", [0, START_S + 7200])
@pytest.mark.parametrize("places", [range(0, 4000, 100), [900] * 8])
def test_wrong_clocks_delay_nothing(usual, wrong_s, places):
    posts = stream()
    for number, place in enumerate(places):
        posts.insert(
            place,
            {"id": f"w{number}", "time": datetime.fromtimestamp(wrong_s, UTC).isoformat(), "text": "hi"},
        )
    assert [(alert.at, alert.terms[0]) for alert in alerts_of(posts)] == [(a.at, a.terms[0]) for a in usual]


def test_a_removed_post_is_never_shown(usual):
    found = alerts_of([{"remove": {"id": usual[0].post.id}}, *stream()])
    assert found[0].terms[0] == "bridge" and found[0].post.id != usual[0].post.id
    gone = [{"remove": {"id": post["id"]}} for post in stream() if "bridge" in post["text"]]
    assert [alert.terms[0] for alert in alerts_of(gone + stream())] == ["ferry"]


def test_sensitivity_gives_more_or_fewer():
    posts = stream(moments=[(1500, BRIDGE)])
    for post in posts[3000:3100:6]:
        post["text"] += " fireworks"
    assert [len(alerts_of(posts, sensitivity=value)) for value in (0.05, 1, 4)] == [0, 1, 2]


def scanned(scan, event, before_us=None):
    found, is_behind = [], True
    while is_behind:
        more, is_behind = scan.advance(event, before_us)
        found += [(told(raised, event), memory) for raised, memory in more]
    return found


def test_a_scan_of_shuffled_posts_gives_the_same_alerts_and_its_successor_repeats_none(usual):
    posts = stream()
    Random(0).shuffle(posts)
    event = (fed := Fed(blank_model(), posts)).event
    ((first, memory),) = scanned(Scan(Memory(), 1), event, (START_S + 200) * 10**6)
    ((second, _),) = scanned(Scan(msgspec.msgpack.decode(memory, type=Memory), 1), fed.event)
    assert [first, second] == usual


def test_a_scan_comes_back_from_many_posts_with_clocks_ahead():
    posts = stream()
    ahead = [post | {"id": "w" + post["id"], "time": post["time"] + 7200 * 10**6} for post in posts[:60]]
    fed, scan = Fed(blank_model(), posts[:1000] + ahead), Scan(Memory(), 1)
    assert scanned(scan, fed.event) == []
    found = []
    for end in range(1100, 4001, 100):
        found += scanned(scan, fed.feed(posts[end - 100 : end]).event, posts[end - 100]["time"])
    assert [alert.terms[0] for alert, _ in found] == ["bridge", "ferry"]


@pytest.mark.parametrize("sensitivity", [0.5, 1, 4])
def test_the_screen_spares_looks_and_loses_no_alert(monkeypatch, sensitivity):
    posts, looks, find_surge = stream(), [], watcher.find_surge
    monkeypatch.setattr(watcher, "find_surge", lambda *given: looks.append(given[1]) or find_surge(*given))
    screened, count = alerts_of(posts, sensitivity=sensitivity), len(looks)
    monkeypatch.setattr(rule, "SHARE", 0)
    assert alerts_of(posts, sensitivity=sensitivity) == screened != []
    assert count < (len(looks) - count) / 2


def test_terms_are_ordered_by_their_use():
    posts = Run.of(posts_of_records(stream(600, [(100, BRIDGE)])).posts, blank_model()).columns
    uses, ordered = Counter(posts.terms.tolist()), _commonest_first(posts.term_offsets, posts.terms)
    for low, high in pairwise(posts.term_offsets):
        assert ordered[low:high].tolist() == sorted(posts.terms[low:high], key=lambda term: -uses[term])
