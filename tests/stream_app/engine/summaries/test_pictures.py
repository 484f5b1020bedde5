import json
import shutil

import pytest
from PIL import ImageOps

import stream_app
from stream_app.engine.summaries import pictures
from stream_app.protocol import METHODS, Request
from tests import places
from tests.columns import columns, frame_of
from tests.pictures import drawing, look_of

SHARED = places.SHARED / "pictures"


@pytest.fixture(scope="module")
def looks():
    """Pictures 1 to 3, their mirror images 11 to 13, and 4 with a look that is no look."""
    looks = {key: look_of(drawing(key)).data for key in (1, 2, 3)}
    return looks | {10 + key: look_of(ImageOps.mirror(drawing(key))).data for key in looks} | {4: b"\1junk"}


def picked(looks, media, length=10, reposts=None):
    """Return (post, picture, copies) of each pick, by default among ever less reposted posts."""
    posts = columns(
        range(len(media)),
        reposts=reposts or range(100 * len(media), 0, -100),
        picture_count=[len(keys) for keys in media],
        picture_keys=[key for keys in media for key in keys],
    )
    picks = pictures.pick_pictures(frame_of(posts, [1]), "popular", length, looks.get)
    return [(pick.post, pick.picture_key, pick.copies) for pick in picks]


@pytest.mark.parametrize("folded_beforehand", [0, 2, 2000])
def test_copies_fold_and_are_counted(looks, monkeypatch, folded_beforehand):
    monkeypatch.setattr(pictures, "FOLDED_PICTURES", folded_beforehand)
    media = [[11], [1], [1, 11], [2], [4], [99], [12], [4]]
    assert picked(looks, media) == [(0, 11, 3), (3, 2, 2), (4, 4, 2), (5, 99, 1)]


def test_popular_counts_the_copies_of_a_picture(looks):
    assert picked(looks, [[2], [1], [11], [1]], reposts=[-1] * 4) == [(1, 1, 3), (0, 2, 1)]


def test_a_post_that_repeats_a_picture_waits(looks):
    assert picked(looks, [[1], [11, 2], [3]], 2) == [(0, 1, 2), (2, 3, 1)]
    assert picked(looks, [[1], [11, 2], [3]], 3)[2] == (1, 2, 1)


def test_further_pictures_of_a_post_fill_the_summary_last(looks):
    assert [pick[:2] for pick in picked(looks, [[1, 2, 11], [3]])] == [(0, 1), (1, 3), (0, 2)]


@pytest.fixture(scope="module")
def event(tmp_path_factory):
    """Six pictures in three versions each, all under one text; the files are gone once it is built."""
    export = tmp_path_factory.mktemp("export")
    posts = [{"text": f"queue number {n} at the harbour cinema", "media": []} for n in range(30)]
    posts += [{"text": "look at this", "media": ["gone.jpg"]}]
    for seed in range(6):
        versions = (drawing(seed), drawing(seed).crop((60, 40, 440, 330)), drawing(seed).convert("L"))
        for number, version in enumerate(versions):
            version.save(export / f"{seed}-{number}.jpg")
            posts.append({"text": "look at this", "media": [f"{seed}-{number}.jpg"]})
    lines = (json.dumps(post | {"time": f"2025-01-01T10:{n:02}:00Z"}) for n, post in enumerate(posts))
    (export / "posts.jsonl").write_text("\n".join(lines))
    folder = tmp_path_factory.mktemp("event")
    stream_app.build(export / "posts.jsonl", folder)
    shutil.rmtree(export)
    with stream_app.open(folder) as source:
        yield source


@pytest.mark.parametrize("method", METHODS)
def test_every_method_is_full_and_shows_no_picture_twice(event, method):
    for length in (4, 10):
        posts = event.summarize(pictures=True, method=method, length=length).posts
        assert len({post.picture[0] for post in posts}) == len(posts) == min(length, 6)
        assert {post.copies for post in posts} == {3}


def test_a_thumbnail_needs_no_file(event):
    digest = event.summarize(pictures=True).posts[0].digest
    assert event.answer(Request(request_id="", kind="picture", digest=digest)).jpeg[:2] == b"\xff\xd8"


@pytest.mark.skipif(not SHARED.is_dir(), reason="the real pictures in ../shared are absent")
def test_real_posts_give_fifteen_different_pictures():
    groups = json.loads((SHARED / "same.json").read_bytes())["same"]
    original = {f"media/{name}": names[0] for names in groups for name in names}
    with stream_app.open(SHARED / "posts.csv") as source:
        for method in METHODS:
            posts = source.summarize(pictures=True, method=method, length=15).posts
            assert len({original.get(post.picture, post.picture) for post in posts}) == 15
