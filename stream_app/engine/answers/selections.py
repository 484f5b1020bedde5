"""Replies that hold posts: a summary, and the ranked posts behind a topic."""

from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from stream_app.engine.answers.corrections import with_corrections
from stream_app.engine.answers.showing import Showing
from stream_app.engine.event import Event
from stream_app.engine.summaries.frame import Frame, Pick
from stream_app.engine.summaries.methods import SELECTORS
from stream_app.engine.summaries.pictures import pick_pictures
from stream_app.protocol import Request, Summary


def summary(request: Request, frame: Frame, show: Showing, head: dict[str, Any]) -> Summary:
    posts_in_frame = frame.count
    frame = replace(frame, pictures=True) if request.pictures else frame
    picks: list[Pick] = []
    note = None
    if not frame.count:
        matching = "" if frame.stream.is_whole else " that pass the filter"
        note = f"There are no {'picture ' if request.pictures else ''}posts{matching} in this frame."
    elif request.pictures:
        picks = pick_pictures(frame, request.method, request.length, partial(_look, frame.event))
    else:
        picks = list(islice(SELECTORS[request.method](frame, request.length), request.length))
        note = None if picks else "No post in this frame bears on those words."
        picks = with_corrections(frame, picks, request.length) if request.method == "moments" else picks
    if (
        picks
        and not request.about
        and request.method in ("moments", "paper")
        and not any(pick.burst for pick in picks)
    ):
        note = "Nothing burst in this frame; these are its best posts."
    if (request.start, request.end, request.last) == (None, None, None) and (strays := frame.event.strays):
        remark = f"Posts dated far from the rest are left out ({strays:,}); name a frame to include them."
        note = f"{note} {remark}" if note else remark
    times_us = [pick.posts.time_us[pick.post] for pick in picks]
    shown = sorted(show.posts(picks), key=lambda post: (times_us[post.rank - 1], _id_order(post.id)))
    return Summary(**head, method=request.method, posts_in_frame=posts_in_frame, posts=shown, note=note)


def _look(event: Event, key: int) -> bytes | None:
    picture = event.picture(key)
    return picture.look if picture else None


def _id_order(post_id: str) -> tuple[int, str]:
    return len(post_id) if post_id.isdigit() else 1 << 30, post_id
