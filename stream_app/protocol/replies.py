"""The reply to each kind of request, and what an event announces unasked."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct, field

from offline.base.times import find_zone, to_datetime
from stream_app.protocol.filters import describe_filters
from stream_app.protocol.requests import Kind, Method
from stream_app.tables import Table

if TYPE_CHECKING:
    import polars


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


class AlertList(Reply, kw_only=True):
    """The latest alerts whose `at` is in the frame, the oldest first."""

    tz: str
    filters: dict[str, Any] = {}
    alerts: list[Alert]
    feed: Literal["running", "ended", "stopped"] | None = None
    """In a folder that `follow` has written: it runs, it reached its feed's end, or it stopped before."""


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
    "alerts": AlertList,
}
