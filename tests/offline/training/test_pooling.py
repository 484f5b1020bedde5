import random

import pytest

from offline.base.errors import StreamGridError
from offline.training.corpus import prepare
from offline.training.pooling import choose_pooling, pool
from tests.offline.stories import START_US, frame, story_posts


def documents(posts, scheme):
    corpus = prepare(posts)
    names = corpus.vocabulary.terms
    return sorted(
        " ".join(sorted(name for name, count in zip(names, row, strict=False) for _ in range(int(count))))
        for row in pool(corpus, scheme).toarray()
    )


def test_a_post_joins_each_of_its_tags_or_else_the_most_similar():
    texts = ["#aa rain", "#aa wind", "#bb soup", "#bb pizza", "#aa #bb tent", "soup spoon", "far away"]
    assert documents(frame(texts), "hashtag") == [
        "aa aa aa bb rain tent wind",
        "aa bb bb bb pizza soup soup spoon tent",
        "away far",
    ]


def test_authors_pool_and_posts_without_one_stand_alone():
    posts = frame(["aa bb", "cc dd", "ee ff", "gg hh", "ii jj"], author=["ana", "bo", "ana", None, ""])
    assert documents(posts, "author") == ["aa bb ee ff", "cc dd", "gg hh", "ii jj"]


def test_ten_minutes_pool_whatever_the_stray_times():
    minutes = [-20_000_000, 0, 9, 10, 1000, 1001]
    posts = frame(["aa", "bb", "cc", "dd", "ee", "ff"], time_us=[START_US + m * 60_000_000 for m in minutes])
    assert documents(posts, "time") == ["aa", "bb cc", "dd", "ee ff"]


def test_a_post_joins_the_nearest_cluster_or_starts_one():
    posts = frame(["rain wind hail", "soup pizza", "rain wind gale", "pizza soup hot", "drums bass"])
    assert documents(posts, "nearest") == [
        "bass drums",
        "gale hail rain rain wind wind",
        "hot pizza pizza soup soup",
    ]


def test_copies_and_posts_of_one_term_are_left_out():
    texts = [f"aa{number} bb{number}" for number in range(10)]
    assert documents(frame([*texts, "RT @ana: aa1 bb1", "AA1 BB1!", "the alone"]), "none") == texts


@pytest.mark.parametrize(
    ("scheme", "columns", "reason"),
    [
        ("hashtag", {}, "fewer than two hashtags"),
        ("author", {}, "no authors"),
        ("author", {"author": ["ana"] * 3}, "only one author"),
        ("author", {"author": ["ana", "bo", "cy"]}, "more than one post"),
        ("time", {"time_us": [START_US] * 3}, "same time"),
    ],
)
def test_a_scheme_that_cannot_work_says_why(scheme, columns, reason):
    with pytest.raises(StreamGridError, match=reason):
        pool(prepare(frame(["aa bb", "cc dd", "ee ff"], **columns)), scheme)


def test_the_default_takes_hashtags_only_if_they_tell_stories_apart():
    dice = random.Random(0)
    tagged = frame(
        [f"#tag{number % 40} w{dice.randrange(99)} w{dice.randrange(99)}" for number in range(400)]
    )
    assert choose_pooling(prepare(tagged))[0] == "hashtag"
    assert choose_pooling(prepare(story_posts(400)))[0] == "nearest"
