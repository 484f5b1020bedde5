"""A question about an event, and how it is read and checked."""

from typing import Annotated, Literal, get_args

import msgspec
from msgspec import Meta, Struct, field

from offline.base.errors import StreamGridError

Kind = Literal[
    "summary", "status", "topics", "bursts", "posts", "grid", "volume", "picture", "trace", "export", "alerts"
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


class Failure(Struct):
    """The reply to a request that cannot be served. Its id is null if none could be read."""

    request_id: str | None
    error: str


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
