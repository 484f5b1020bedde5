"""A search over several blocks, beside a plain reading of every post."""

from collections import Counter
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offline.posts.readers.records import posts_of_records
from offline.training.train import train
from stream_app.engine.search import matches_text, parse_query
from tests.stored import Fed
from tests.streams import Stream, at

WORDS = ["boat", "boats", "buoy", "crew", "sank", "wind"]
DAY = 24 * 60


@pytest.fixture(scope="module")
def harbour():
    """Three days of posts with few texts, and all that is known of each."""
    stream = Stream()
    for number in range(20_000):
        text = " ".join(stream.random.choices(WORDS, k=3))
        stream.post("p", number * 13 // 60, text, author=f"user{number % 7}")
    fed = Fed(train(posts_of_records(stream.posts[:500]).posts), stream.posts[::2], stream.posts[1::2])
    assert len(fed.event.stored.blocks) > 2
    pages = [fed.ask(kind="export")]
    while pages[-1].next:
        pages.append(fed.ask(kind="export", after=pages[-1].next))
    return fed, [post for page in pages for post in page.posts]


unit = st.builds(
    str.format,
    st.sampled_from(["{}", "-{}", "{}*", '"{} {}"', '-"{} {}*"', "{} OR {}"]),
    *[st.sampled_from([*WORDS, "nothing"])] * 2,
)


@given(
    st.lists(unit, min_size=1, max_size=3).map(" ".join),
    st.lists(st.integers(0, 3 * DAY), min_size=2, max_size=2, unique=True).map(sorted),
    st.sampled_from([[], ["user3"]]),
    st.sampled_from(["70s", "1h", "1d"]),
    st.integers(0, 3000),
)
def test_a_search_counts_and_lists_just_what_matches(harbour, match, frame, author, scale, offset):
    (fed, posts), (start, end) = harbour, map(at, frame)
    texts = {text for text in {post.text for post in posts} if matches_text(parse_query(match), text)}
    posts = [
        post
        for post in posts
        if post.text in texts and start <= post.time < end and (not author or post.author in author)
    ]
    asked = {"match": match, "from": start, "to": end, "author": author}

    page = fed.ask(kind="posts", sort="earliest", unfold=True, offset=offset, length=30, **asked)
    copies = Counter(post.copy_set for post in posts)
    assert page.posts_in_frame == len(posts)
    assert [(post.id, post.time, post.text, post.topic, post.copies) for post in page.posts] == [
        (post.id, post.time, post.text, post.topic, copies[post.copy_set]) for post in posts[offset:][:30]
    ]

    view = fed.ask(kind="volume", scale=scale, tz="Asia/Kathmandu", **asked)
    first_ms, step_ms = view.edges_ms[0], view.edges_ms[1] - view.edges_ms[0]
    counts = Counter(
        (datetime.fromisoformat(post.time).timestamp() * 1000 - first_ms) // step_ms for post in posts
    )
    assert view.volume == [counts[interval] for interval in range(len(view.edges_ms) - 1)]
    assert sum(view.volume) == len(posts)
