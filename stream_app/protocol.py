"""Requests and replies, shared by Kafka, HTTP, Python and the command line.

Times are ISO 8601 strings in the request's zone. A frame is half-open: [from, to).
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Protocol, get_args

import msgspec
from msgspec import Meta, Struct, field

from offline.base.errors import StreamGridError
from offline.base.progress import Progress
from offline.training.options import TrainOptions

if TYPE_CHECKING:
    from offline.model.model import Model
    from offline.posts.post import Removal

Kind = Literal["summary", "status", "topics", "bursts", "posts", "grid", "picture"]
Method = Literal["moments", "paper", "random", "popular", "tfidf", "kmeans", "lexrank"]
TopicOrder = Literal["posts", "peakiness", "persistence"]

METHODS: tuple[Method, ...] = get_args(Method)
MAX_LENGTH = 1000
MAX_REQUEST_BYTES = 10_000


class Request(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """One question about an event. A side of the frame that is left out is the event's own."""

    request_id: Annotated[str, Meta(max_length=200)]
    kind: Kind = "summary"
    start: str | None = field(default=None, name="from")
    end: str | None = field(default=None, name="to")
    tz: str = "UTC"
    length: Annotated[int, Meta(ge=1, le=MAX_LENGTH)] = 10
    """The most posts, topics or bursts to return."""
    method: Method = "moments"
    scale: str | None = None
    topic: Annotated[int, Meta(ge=0)] | None = None
    pictures: bool = False
    sort: TopicOrder = "posts"
    digest: str | None = None
    """Which picture a `picture` request wants."""
    last: str | None = None
    """In place of `from` and `to`: the frame of this length that ends at the event's latest post."""
    match: str | None = None
    author: tuple[str, ...] = ()
    not_author: tuple[str, ...] = ()
    lang: tuple[str, ...] = ()
    about: str | None = None
    """Plain words on which a summary should bear."""


FILTERS = ("topic", "pictures", "match", "author", "not_author", "lang", "about")


def filters_of(request: Request) -> dict[str, Any]:
    """Return the fields by which a request limits its posts, as JSON has them."""
    given = msgspec.json.decode(msgspec.json.encode(request))
    return {name: given[name] for name in FILTERS if name in given}


class Reply(Struct, kw_only=True):
    request_id: str = ""


class Failure(Struct):
    """The reply to a request that cannot be served. Its id is null if none could be read."""

    request_id: str | None
    error: str


class FramedReply(Reply, kw_only=True):
    start: str | None = field(name="from")
    """Null, like `end`, only when the event is empty and the request named no frame."""
    end: str | None = field(name="to")
    tz: str
    scale: str
    filters: dict[str, Any] = {}
    """The request's topic and filters. If there are any, the reply is about those posts alone."""


class Burst(Struct, kw_only=True):
    start: str = field(name="from")
    end: str = field(name="to")
    posts: int
    """Those in this time that have the first of `terms`. In a burst of the paper's grid, all of its posts."""
    rate: float
    """Posts a minute."""
    terms: list[str]
    """The terms that rose most."""
    topic: int | None = None
    """Null for a burst of the whole event."""


class RankedPost(Struct, kw_only=True):
    id: str
    time: str
    text: str
    author: str | None
    media: list[str]
    url: str | None
    language: str | None = None
    sensitive: bool = False
    """Its pictures should be covered until they are asked for."""
    topic: int | None
    topic_terms: list[str]
    rank: int
    score: float
    copies: int
    """The frame's posts that are folded into this one, itself included."""
    burst: Burst | None = None
    """Why it is here: the burst that it tells."""
    picture: str | None = None
    """In a picture summary, the entry of `media` that was chosen."""
    digest: str | None = None
    """Names that picture in a `picture` request; null if it was never opened."""


class Summary(FramedReply, kw_only=True):
    """Posts stand in time order; `rank` gives their importance."""

    method: Method
    posts_in_frame: int
    posts: list[RankedPost]
    note: str | None = None


class PostList(FramedReply, kw_only=True):
    """The posts behind a topic and frame, heaviest first."""

    topic: int | None
    posts_in_frame: int
    posts: list[RankedPost]


class Topic(Struct, kw_only=True):
    topic: int
    terms: list[str]
    posts: int
    peakiness: float | None
    persistence: float | None
    timeline: list[int]
    """Its posts in up to 24 equal parts of the frame, for a sparkline."""


class TopicList(FramedReply, kw_only=True):
    topics: list[Topic]


class Moment(Burst, kw_only=True):
    post: RankedPost | None = None
    """The post that tells it best; its `rank` is the moment's by strength. Null by the paper's method."""


class BurstList(FramedReply, kw_only=True):
    """The highest rate first."""

    bursts: list[Moment]


class GridRow(Struct, kw_only=True):
    topic: int
    terms: list[str]
    counts: list[int]
    """Its posts in each interval."""
    active: list[tuple[int, float]]
    """The index of each interval in which it is active, and its significance there."""


class GridView(FramedReply, kw_only=True):
    """The whole intervals that cover a frame. Topics with no post in them are left out."""

    edges_ms: list[int]
    """Where each interval starts, and then where the last one ends, in epoch milliseconds."""
    volume: list[int]
    """All posts in each interval, assigned or not."""
    rows: list[GridRow]


class Thumbnail(Reply, kw_only=True):
    digest: str
    jpeg: bytes


class Status(Reply, kw_only=True):
    """`read` = `posts` + `duplicates` + `rejected` + `removed`, and `posts` = `assigned` + `unassigned`."""

    read: int
    posts: int
    assigned: int
    unassigned: int
    duplicates: int
    rejected: int
    removed: int = 0
    """Posts that were read and taken out, their reposts included."""
    removals: int = 0
    """The distinct ids and authors whose removal was asked for, whether or not a post had them."""
    pictures: int
    """The posts' distinct picture files that were opened."""
    first: str | None
    last: str | None
    start: str | None = field(name="from")
    """With `end`, the default frame: the span without stray times."""
    end: str | None = field(name="to")
    now: str | None = None
    """Where `last` frames end: just after the latest post that no wrong clock dated."""
    tz: str
    model: dict[str, Any]
    pending: int = 0
    """On Kafka, the records of NAME.posts that are not yet absorbed."""
    expired: int = 0
    """On Kafka, the offsets of NAME.posts whose records Kafka deleted before they were read."""
    absorbed_offsets: dict[int, int] = {}
    """On Kafka, the offset of each partition of NAME.posts below which every record is absorbed."""


class BurstNotice(Burst, kw_only=True):
    """A topic's burst as it opens."""

    key: str
    scale: str
    topic_terms: list[str]
    post: RankedPost | None


REPLIES: dict[Kind, type[Reply]] = {
    "summary": Summary,
    "status": Status,
    "topics": TopicList,
    "bursts": BurstList,
    "posts": PostList,
    "grid": GridView,
    "picture": Thumbnail,
}


class NoWorker(StreamGridError):
    """The event is on Kafka, and nobody is there to answer."""


class Driver(Protocol):
    """Whatever answers requests: the engine on a local store, or a client of the workers."""

    def answer(self, request: Request) -> Reply:
        """Return the reply of the request's kind, or raise StreamGridError. Safe from several threads."""

    @property
    def model(self) -> "Model": ...

    def remove(self, removals: "Sequence[Removal]", progress: Progress) -> None: ...

    def retrain(self, options: TrainOptions, progress: Progress) -> None: ...

    def purge(self, worker_folders: "Sequence[Path]", progress: Progress) -> None: ...

    def close(self) -> None: ...


def make_request(fields: object) -> Request:
    """Check a request given as decoded JSON."""
    try:
        return msgspec.convert(fields, Request)
    except msgspec.ValidationError as error:
        choices = {"$.method": METHODS, "$.kind": get_args(Kind), "$.sort": get_args(TopicOrder)}
        hints = [f"; use one of {', '.join(names)}" for at, names in choices.items() if at in str(error)]
        raise StreamGridError(f"The request is not valid: {str(error)[:200]}{''.join(hints)}.") from None


def decode_request(data: bytes) -> Request | Failure:
    """Read a request from JSON, or return the reply that says why it is none."""
    if len(data) > MAX_REQUEST_BYTES:
        return Failure(None, f"The request has {len(data):,} bytes; send at most {MAX_REQUEST_BYTES:,}.")
    try:
        fields = msgspec.json.decode(data)
    except (ValueError, RecursionError):
        return Failure(None, 'The request is not JSON; send an object such as {"request_id": "r1"}.')
    try:
        return make_request(fields)
    except StreamGridError as error:
        request_id = fields.get("request_id") if isinstance(fields, dict) else None
        return Failure(None if request_id is None else str(request_id), str(error))
