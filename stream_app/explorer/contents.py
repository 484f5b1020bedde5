"""What a report holds, cut to sizes that keep the file under 5 MB whatever the event."""

from typing import Unpack

from msgspec import Struct
from msgspec.structs import replace

from offline.base.errors import StreamGridError
from stream_app.api.source import Framing, Source
from stream_app.explorer.busy import BusyFrame, busy_frame
from stream_app.protocol import (
    GridView,
    Method,
    Moment,
    RankedPost,
    Request,
    Status,
    Summary,
    Thumbnail,
    TopicList,
    TopicOrder,
)

MAX_SUMMARY_LENGTH = 50
MOMENTS = 8
POSTS_A_MOMENT = 3
RANKED_TOPICS = 8
PICTURES = 12
MAX_PICTURE_BYTES = 600_000
MAX_CELLS = 150_000
MAX_TEXT = 1000
MAX_NAME = 100
MAX_ADDRESS = 400


class Contents(Struct, kw_only=True):
    title: str
    status: Status
    busy: BusyFrame | None
    """The frame of `grid`, if that is not the whole."""
    grid: GridView
    timeline: list[int]
    """The posts in its intervals. Unlike its `volume`, only those of a chosen topic."""
    summary: Summary
    moments: list[tuple[Moment, Summary]]
    """The highest rate first."""
    topics: dict[TopicOrder, TopicList]
    gallery: list[RankedPost]
    thumbnails: dict[str, bytes]
    """JPEG files by digest."""


def gather(
    source: Source, title: str, length: int, method: Method, about: str | None, **framing: Unpack[Framing]
) -> Contents:
    status = source.status()
    if not status.posts:
        raise StreamGridError("The event has no posts yet; write the report when some have arrived.")
    summary = source.summarize(length=min(length, MAX_SUMMARY_LENGTH), method=method, about=about, **framing)
    named = any(framing.get(side) for side in ("start", "end", "last"))
    framing |= {"start": summary.start, "end": summary.end, "last": None}  # a live event grows meanwhile
    busy = None if named else busy_frame(source, **framing)
    charted = framing | {"start": busy.start, "end": busy.end} if busy else framing
    moments = [
        (replace(moment, post=None), _cut_summary(_telling(source, moment, method, framing)))
        for moment in source.bursts(length=MOMENTS, method=method, **framing).bursts
    ]
    gallery = source.summarize(length=PICTURES, method=method, **framing | {"pictures": True}).posts
    grid = source.grid(method=method, **charted)
    own = grid.rows[0].counts if grid.rows else [0] * len(grid.volume)
    return Contents(
        title=title,
        status=status,
        busy=busy,
        grid=_cut_grid(grid),
        timeline=grid.volume if framing.get("topic") is None else own,
        summary=_cut_summary(summary),
        moments=moments,
        topics={
            "posts": source.topics(**framing),
            "peakiness": source.topics(length=RANKED_TOPICS, sort="peakiness", **framing),
            "persistence": source.topics(length=RANKED_TOPICS, sort="persistence", **framing),
        },
        gallery=[_cut_post(post) for post in gallery],
        thumbnails=_thumbnails(source, [*gallery, *summary.posts, *(p for _, s in moments for p in s.posts)]),
    )


def _telling(source: Source, moment: Moment, method: Method, framing: Framing) -> Summary:
    """Return a moment's posts, its best first. Other stories of the same minutes are not among them."""
    own = framing | {"start": moment.start, "end": moment.end, "scale": None}
    about = " ".join(moment.terms) if moment.post else None
    summary = source.summarize(length=POSTS_A_MOMENT, method=method, about=about, **own)
    return replace(summary, posts=sorted(summary.posts, key=lambda post: post.rank), note=None)


def _thumbnails(source: Source, posts: list[RankedPost]) -> dict[str, bytes]:
    found, room = {}, MAX_PICTURE_BYTES
    for digest in dict.fromkeys(post.digest for post in posts if post.digest):
        picture = source.answer(Request(request_id="", kind="picture", digest=digest))
        assert isinstance(picture, Thumbnail)
        if len(picture.jpeg) <= room:
            found[digest] = picture.jpeg
            room -= len(picture.jpeg)
    return found


def _cut_grid(grid: GridView) -> GridView:
    """Keep the largest topics of a grid that is both very long and very tall."""
    rows = sorted(grid.rows, key=lambda row: -sum(row.counts))
    return replace(grid, rows=rows[: MAX_CELLS // max(len(grid.volume), 1)])


def _cut_summary(summary: Summary) -> Summary:
    return replace(summary, posts=[_cut_post(post) for post in summary.posts])


def _cut_post(post: RankedPost) -> RankedPost:
    def shortened(text: str, most: int) -> str:
        return text if len(text) <= most else f"{text[:most]}…"

    def whole(address: str | None) -> str | None:
        return address if address and len(address) <= MAX_ADDRESS else None

    return replace(
        post,
        id=shortened(post.id, MAX_NAME),
        text=shortened(post.text, MAX_TEXT),
        author=post.author and shortened(post.author, MAX_NAME),
        url=whole(post.url),
        picture=whole(post.picture),
        media=[],
    )
