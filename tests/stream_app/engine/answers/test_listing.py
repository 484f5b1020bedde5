import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offline.base.errors import StreamGridError
from stream_app.engine.answers import exports
from tests.streams import at

FRAME = {"kind": "posts", "from": at(9), "to": at(33)}
SORTS = ["weight", "earliest", "latest", "reposts"]


@settings(max_examples=16)
@given(st.sampled_from(SORTS), st.booleans(), st.integers(60, 300))
def test_pages_make_up_the_whole_list_once(rumour, sort, unfold, length):
    whole = rumour.ask(**FRAME, sort=sort, unfold=unfold, length=1000)
    pages = [
        rumour.ask(**FRAME, sort=sort, unfold=unfold, length=length, offset=at)
        for at in range(0, 700, length)
    ]
    assert [post for page in pages for post in page.posts] == whole.posts
    assert [page.more for page in pages] == [page.offset + length < len(whole.posts) for page in pages]
    assert sum(1 if unfold else post.copies for post in whole.posts) == whole.posts_in_frame
    assert len({post.id for post in whole.posts}) == len(whole.posts)


def test_each_order(rumour):
    def listed(sort, **more):
        return rumour.ask(**FRAME, sort=sort, length=1000, **more).posts

    times = [post.time.rstrip("Z") for post in listed("earliest", unfold=True)]
    assert times == sorted(times) == [post.time.rstrip("Z") for post in listed("latest", unfold=True)][::-1]
    assert [post.id for post in listed("reposts")[:2]] == ["claim", "denial"]
    assert sum("northern" in post.text for post in listed("weight")[:20]) == 1


def test_topics_and_posts_have_their_own_orders(rumour):
    for kind, sort in (("posts", "peakiness"), ("topics", "latest")):
        with pytest.raises(StreamGridError, match="not sorted by"):
            rumour.ask(kind=kind, sort=sort)


def test_an_export_has_every_post_once_however_small_its_pages(rumour, monkeypatch):
    monkeypatch.setattr(exports, "PAGE_BYTES", 9000)
    pages = [rumour.ask(kind="export")]
    while pages[-1].next:
        pages.append(rumour.ask(kind="export", after=pages[-1].next))
    posts = [post for page in pages for post in page.posts]
    assert len(pages) > 30 and len({post.id for post in posts}) == len(posts) == rumour.event.count
    assert sum(post.topic is not None for post in posts) == rumour.ask(kind="status").assigned
    (claim,) = (post for post in posts if post.id == "claim")
    assert sum(post.copy_set == claim.copy_set for post in posts) == 31
    with pytest.raises(StreamGridError, match="no place in an export"):
        rumour.ask(kind="export", after="1/2/-3")
