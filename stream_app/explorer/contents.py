"""What a report holds, cut to sizes that keep the file under 5 MB whatever the event."""

from typing import Unpack

from msgspec import Struct
from msgspec.structs import replace

from offline.base.errors import StreamGridError
from stream_app.api.source import Framing, Source
from stream_app.protocol import (
    Burst,
    GridView,
    Method,
    RankedPost,
    Request,
    Status,
    Summary,
    Thumbnail,
    TopicList,
    TopicOrder,
)

MAX_SUMMARY_LENGTH = 50
BURSTS = 8
POSTS_A_BURST = 3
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
    grid: GridView
    summary: Summary
    bursts: list[tuple[Burst, Summary]]
    """The highest rate first."""
    topics: dict[TopicOrder, TopicList]
    gallery: list[RankedPost]
    thumbnails: dict[str, bytes]
    """JPEG files by digest."""


def gather(source: Source, title: str, length: int, method: Method, **framing: Unpack[Framing]) -> Contents:
    status = source.status()
    if not status.posts:
        raise StreamGridError("The event has no posts yet; write the report when some have arrived.")
    summary = source.summarize(length=min(length, MAX_SUMMARY_LENGTH), method=method, **framing)
    framing |= {"start": summary.start, "end": summary.end}  # a live event grows between the questions
    bursts: list[tuple[Burst, Summary]] = []
    for burst in source.bursts(length=BURSTS, method=method, **framing).bursts:
        own = framing | {"start": burst.start, "end": burst.end, "scale": None}
        # Other stories of the same minutes do not belong under these words.
        about = " ".join(burst.terms) if burst.post else None
        bursts.append(
            (burst, _cut_summary(source.summarize(length=POSTS_A_BURST, method=method, about=about, **own)))
        )
    gallery = source.summarize(length=PICTURES, method=method, **framing | {"pictures": True}).posts
    return Contents(
        title=title,
        status=status,
        grid=_cut_grid(source.grid(method=method, **framing)),
        summary=_cut_summary(summary),
        bursts=bursts,
        topics={
            "posts": source.topics(**framing),
            "peakiness": source.topics(length=RANKED_TOPICS, sort="peakiness", **framing),
            "persistence": source.topics(length=RANKED_TOPICS, sort="persistence", **framing),
        },
        gallery=[_cut_post(post) for post in gallery],
        thumbnails=_thumbnails(source, [*gallery, *summary.posts, *(p for _, s in bursts for p in s.posts)]),
    )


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
