"""Replies that hold posts: a summary, and the ranked posts behind a topic."""

from dataclasses import replace
from itertools import islice
from typing import Any

from stream_app.engine.answers.showing import Showing
from stream_app.engine.summaries.frame import Frame, Pick
from stream_app.engine.summaries.methods import SELECTORS
from stream_app.engine.summaries.pictures import pick_pictures
from stream_app.engine.summaries.vectors import best_first, first_of_each, post_weights
from stream_app.protocol import PostList, Request, Summary


def summary(request: Request, frame: Frame, show: Showing, head: dict[str, Any]) -> Summary:
    posts_in_frame = len(frame.posts)
    if request.pictures:
        frame = _picture_posts(frame)
    picks: list[Pick] = []
    note = None
    if not len(frame.posts):
        note = f"There are no {'picture ' if request.pictures else ''}posts in this frame."
    elif request.pictures:
        picks = list(
            islice(pick_pictures(frame, request.method, request.length, show.shelf.look), request.length)
        )
    else:
        picks = list(islice(SELECTORS[request.method](frame, request.length), request.length))
    if picks and request.method in ("moments", "paper") and not any(pick.burst for pick in picks):
        note = "Nothing burst in this frame; these are its best posts."
    if request.start is None and request.end is None and (strays := frame.event.strays):
        remark = f"Posts dated far from the rest are left out ({strays:,}); name a frame to include them."
        note = f"{note} {remark}" if note else remark
    shown = show.posts(frame.posts, picks)
    shown.sort(key=lambda post: (frame.posts.time_us[picks[post.rank - 1].post], _id_order(post.id)))
    return Summary(**head, method=request.method, posts_in_frame=posts_in_frame, posts=shown, note=note)


def post_list(request: Request, frame: Frame, show: Showing, head: dict[str, Any]) -> PostList:
    posts = (_picture_posts(frame) if request.pictures else frame).posts
    picks = heaviest(replace(frame, posts=posts), request.length)
    return PostList(
        **head, topic=frame.topic, posts_in_frame=len(frame.posts), posts=show.posts(posts, picks)
    )


def heaviest(frame: Frame, length: int) -> list[Pick]:
    """Rank posts by W(m, F) within their topics, with copies folded into the earliest."""
    weights = post_weights(frame.posts, frame.posts.topic, frame.model)
    order = first_of_each(frame.posts.copy_key, best_first(weights))
    return [Pick(int(post), float(weights[post])) for post in order[:length]]


def _picture_posts(frame: Frame) -> Frame:
    return replace(frame, posts=frame.posts.where(frame.posts.picture_count > 0), pictures=True)


def _id_order(post_id: str) -> tuple[int, str]:
    return len(post_id) if post_id.isdigit() else 1 << 30, post_id
