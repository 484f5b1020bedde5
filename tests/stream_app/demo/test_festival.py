import json
from datetime import datetime

import pytest

from offline.base.times import to_us
from stream_app.demo import write_festival


@pytest.fixture(scope="module")
def festival(tmp_path_factory):
    return write_festival(tmp_path_factory.mktemp("festival"))


@pytest.fixture(scope="module")
def posts(festival):
    return {post["id"]: post for post in map(json.loads, festival.posts.read_bytes().splitlines())}


def test_the_seed_decides_the_festival(festival, tmp_path):
    assert write_festival(tmp_path / "again").posts.read_bytes() == festival.posts.read_bytes()
    assert write_festival(tmp_path / "other", seed=1).posts.read_bytes() != festival.posts.read_bytes()


def test_the_posts_are_many_varied_and_fully_worded(posts):
    texts = [post["text"] for post in posts.values()]
    assert 19_000 < len(texts) < 22_000
    assert len(set(texts)) > 0.7 * len(texts)
    assert not set("".join(texts)) & set("{}[]|")


def test_each_moment_opens_with_its_complete_telling(festival, posts):
    assert len(festival.moments) == 10
    for moment in festival.moments:
        first = posts[min(moment.ids)]
        assert to_us(datetime.fromisoformat(first["time"])) == moment.time_us
        assert first["reposts"] > 10
        assert len({posts[told]["text"] for told in moment.ids}) > 50


def test_reposts_follow_their_originals(posts):
    reposts = [post for post in posts.values() if post["repost_of"]]
    assert len(reposts) == sum(post["reposts"] for post in posts.values()) > 2000
    assert all(posts[post["repost_of"]]["time"] <= post["time"] for post in reposts)


def test_every_picture_is_there(festival, posts):
    paths = {path for post in posts.values() for path in post["media"]}
    assert len(paths) > 20
    assert all((festival.posts.parent / path).is_file() for path in paths)
