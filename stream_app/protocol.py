"""Requests and replies, shared by Kafka, HTTP, Python and the command line.

Times are ISO 8601 strings in the request's zone. A frame is half-open: [from, to).
"""

from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Protocol, get_args

import msgspec
from msgspec import Meta, Struct, field

from offline.base.errors import StreamGridError
from offline.base.progress import Progress
from offline.base.times import find_zone, to_datetime
from offline.training.options import TrainOptions
from stream_app.tables import Table

if TYPE_CHECKING:
    import polars

    from offline.model.model import Model
    from offline.posts.post import Removal

Kind = Literal[
    "summary", "status", "topics", "bursts", "posts", "grid", "volume", "picture", "trace", "export"
]
Method = Literal["moments", "paper", "random", "popular", "tfidf", "kmeans", "lexrank"]
TopicOrder = Literal["posts", "peakiness", "persistence"]
PostOrder = Literal["weight", "earliest", "latest", "reposts"]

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
    sort: TopicOrder | PostOrder = "posts"
    """Of topics, or of posts, for which the default stands for "weight"."""
    offset: Annotated[int, Meta(ge=0, le=1 << 40)] = 0
    """The posts to pass over in a `posts` request."""
    unfold: bool = False
    """List every copy of a text, not just one."""
    id: Annotated[str, Meta(max_length=2000)] | None = None
    """The post to trace."""
    after: str | None = None
    """In an `export` request, the `next` of the reply before."""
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


def describe_filters(filters: dict[str, Any]) -> str:
    """Say in words to which posts a reply is limited; nothing if to none.

    >>> describe_filters({"topic": 3, "match": "boat", "not_author": ["ana", "bo"]})
    'Only posts of topic 3; that match “boat”; not by ana, bo.'
    """
    return f"Only posts {word_filters(filters)}." if filters else ""


def word_filters(filters: dict[str, Any]) -> str:
    """Return what follows the word "posts" in such a sentence."""
    wordings = {
        "topic": "of topic {}",
        "pictures": "with pictures",
        "match": "that match “{}”",
        "author": "by {}",
        "not_author": "not by {}",
        "lang": "in the language {}",
        "about": "that bear on “{}”",
    }
    values = {name: ", ".join(value) if isinstance(value, list) else value for name, value in filters.items()}
    return "; ".join(wordings[name].format(at) for name, at in values.items())


class Reply(Struct, kw_only=True):
    request_id: str = ""

    def table(self) -> Table:
        return Table.of(type(self), [self], getattr(self, "tz", "UTC"))

    def to_polars(self) -> "polars.DataFrame":
        return self.table().to_polars()

    def to_pandas(self) -> Any:
        return self.table().to_pandas()

    def _repr_html_(self) -> str:
        return self.table().to_html(describe_filters(getattr(self, "filters", {})))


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
    topic_name: str = ""
    rank: int
    score: float
    copies: int
    """The frame's posts that are folded into this one, itself included."""
    reposts: int | None = None
    """As the export counts them."""
    challenges: str | None = None
    """In a summary, the id of the post there that this one denies or corrects."""
    burst: Burst | None = None
    """Why it is here: the burst that it tells."""
    picture: str | None = None
    """In a summary or list of pictures, the entry of `media` that was chosen."""
    digest: str | None = None
    """Names that picture in a `picture` request; null if it was never opened."""


class Summary(FramedReply, kw_only=True):
    """Posts stand in time order; `rank` gives their importance."""

    method: Method
    posts_in_frame: int
    posts: list[RankedPost]
    note: str | None = None

    def table(self) -> Table:
        return Table.of(RankedPost, self.posts, self.tz)


class PostList(FramedReply, kw_only=True):
    """A page of the posts behind a topic and frame."""

    topic: int | None
    posts_in_frame: int
    posts: list[RankedPost]
    offset: int = 0
    more: bool = False
    """There is a further page."""

    def table(self) -> Table:
        return Table.of(RankedPost, self.posts, self.tz)


class Trace(FramedReply, kw_only=True):
    post: RankedPost
    first: RankedPost
    """The earliest post that tells the same thing."""
    posts: int
    """All that tell it, reposts included."""
    edges_ms: list[int]
    timeline: list[int]
    """Those posts in each interval from the first of them to the last."""
    challenges: list[RankedPost]
    """Posts that seem to deny or correct it, the strongest first. They are no verdict."""
    note: str | None = None

    def table(self) -> Table:
        return Table.of(RankedPost, [self.first, *self.challenges], self.tz)


class ExportedPost(Struct, kw_only=True, gc=False):
    id: str
    time: str
    text: str
    author: str | None
    topic: int | None
    topic_probability: float
    """Of its likeliest topic, also if that was too low to assign it."""
    language: str | None
    copy_set: str
    """Equal for a text, its reposts and its copies."""
    reposts: int | None
    repost_of: str | None
    url: str | None
    media: list[str]


class Export(Reply, kw_only=True):
    """A page of posts in time order."""

    tz: str
    filters: dict[str, Any] = {}
    model: str
    """The fingerprint of the model behind `topic`."""
    posts: list[ExportedPost]
    end: str | None = field(name="to")
    start: str | None = field(name="from")
    next: str | None
    """Null on the last page."""

    def table(self) -> Table:
        return Table.of(ExportedPost, self.posts, self.tz)


class Topic(Struct, kw_only=True):
    topic: int
    name: str = ""
    """The phrases that set its posts apart."""
    terms: list[str]
    posts: int
    peakiness: float | None
    persistence: float | None
    timeline: list[int]
    """Its posts in up to 24 equal parts of the frame, for a sparkline."""


class TopicList(FramedReply, kw_only=True):
    topics: list[Topic]

    def table(self) -> Table:
        return Table.of(Topic, self.topics, self.tz)


class Moment(Burst, kw_only=True):
    post: RankedPost | None = None
    """The post that tells it best; its `rank` is the moment's by strength. Null by the paper's method."""


class BurstList(FramedReply, kw_only=True):
    """The highest rate first."""

    bursts: list[Moment]

    def table(self) -> Table:
        return Table.of(Burst, self.bursts, self.tz)


class GridRow(Struct, kw_only=True):
    topic: int
    name: str = ""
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

    def table(self) -> Table:
        """A row for each interval, and a column for each topic."""
        zone = find_zone(self.tz)
        times = [to_datetime(edge_ms * 1000, zone) for edge_ms in self.edges_ms[:-1]]
        columns: dict[str, Sequence[Any]] = {
            "time": times,
            "volume": self.volume,
            **{f"topic_{row.topic}": row.counts for row in self.rows},
        }
        return Table(dict.fromkeys(columns, int) | {"time": datetime}, columns, self.tz)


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


class Alert(Struct, kw_only=True):
    """A moment as it happens."""

    at: str
    """The event time up to which posts had been read."""
    start: str = field(name="from")
    terms: list[str]
    """The terms that rose, the strongest first."""
    posts: int
    """The posts in [from, at) that have the first term."""
    post: RankedPost
    """The post that tells it best. Its `score` is the moment's strength."""


REPLIES: dict[Kind, type[Reply]] = {
    "summary": Summary,
    "status": Status,
    "topics": TopicList,
    "bursts": BurstList,
    "posts": PostList,
    "grid": GridView,
    "volume": GridView,
    "picture": Thumbnail,
    "trace": Trace,
    "export": Export,
}


class NoWorker(StreamGridError):
    """The event is on Kafka, and nobody is there to answer."""


class Abandoned(StreamGridError):
    """Nobody waits for the answer any more."""


class Driver(Protocol):
    """Whatever answers requests: the engine on a local store, or a client of the workers."""

    def answer(self, request: Request, check: Callable[[], None] = ...) -> Reply:
        """Return the reply of the request's kind, or raise StreamGridError. Safe from several threads.

        `check` is called now and then, and may raise Abandoned to end the work.
        """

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
        choices = {
            "$.method": METHODS,
            "$.kind": get_args(Kind),
            "$.sort": get_args(TopicOrder) + get_args(PostOrder),
        }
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
