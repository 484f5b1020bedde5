"""An open event. Every question is a request, so files, folders and Kafka answer alike."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack, cast

from offline.base.errors import StreamGridError
from offline.base.progress import Progress, silent
from offline.base.times import find_zone, parse_time, show_time
from offline.training.options import TrainOptions
from stream_app import protocol
from stream_app.api.comparison import Comparison, compare_summaries
from stream_app.api.slices import slice_edges
from stream_app.protocol import Driver, Method, PostOrder, Reply, Request, TopicOrder, make_request

if TYPE_CHECKING:
    from gensim.corpora import Dictionary
    from gensim.models import LdaModel

TOP_BURSTS = 5


class Framing(TypedDict, total=False):
    """What every question takes. The frame is [start, end), by default the whole event."""

    start: str | date | None
    end: str | date | None
    scale: str | None
    topic: int | None
    pictures: bool
    last: str | None
    match: str | None
    author: str | Sequence[str]
    not_author: str | Sequence[str]
    lang: str | Sequence[str]


class Source:
    """Close it when done, or use it in a `with` block. Safe to use from several threads."""

    def __init__(self, driver: Driver, tz: str = "UTC") -> None:
        self.tz = tz
        self._driver = driver

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._driver.close()

    def answer(self, request: Request, check: Callable[[], None] = lambda: None) -> Reply:
        return self._driver.answer(request, check)

    def status(self) -> protocol.Status:
        return cast(protocol.Status, self._ask("status", {}))

    def summarize(
        self,
        *,
        length: int = 10,
        method: Method = "moments",
        about: str | None = None,
        **framing: Unpack[Framing],
    ) -> protocol.Summary:
        return cast(
            protocol.Summary, self._ask("summary", framing, length=length, method=method, about=about)
        )

    def summarize_every(
        self,
        every: str,
        *,
        length: int = 10,
        method: Method = "moments",
        about: str | None = None,
        **framing: Unpack[Framing],
    ) -> Iterator[protocol.Summary]:
        """Yield a summary for each slice of the frame, such as each "15m" or each calendar "1d"."""
        zone = find_zone(self.tz)
        whole = self.topics(length=1, **framing)  # the cheapest reply that names the frame
        if whole.start is None or whole.end is None:
            return
        start_us, end_us = parse_time(whole.start, zone), parse_time(whole.end, zone)
        named = framing.pop("last", None) is not None or framing.get("start") is not None
        edges = slice_edges(start_us, end_us, every, zone, round_start=not named)
        for start_us, end_us in pairwise(edges):
            framing |= {"start": show_time(start_us, zone), "end": show_time(end_us, zone)}
            yield self.summarize(length=length, method=method, about=about, **framing)

    def topics(
        self, *, length: int = protocol.MAX_LENGTH, sort: TopicOrder = "posts", **framing: Unpack[Framing]
    ) -> protocol.TopicList:
        """List the topics that have posts in the frame. Those too small to rank by a measure come last."""
        return cast(protocol.TopicList, self._ask("topics", framing, length=length, sort=sort))

    def bursts(
        self, *, length: int = 10, method: Method = "moments", **framing: Unpack[Framing]
    ) -> protocol.BurstList:
        """List the event's top bursts, or a topic's. `method="paper"` uses the detector as published."""
        return cast(protocol.BurstList, self._ask("bursts", framing, length=length, method=method))

    def posts(
        self,
        *,
        length: int = 20,
        sort: PostOrder = "weight",
        offset: int = 0,
        unfold: bool = False,
        **framing: Unpack[Framing],
    ) -> protocol.PostList:
        """List a page of posts. Copies are folded into one unless `unfold`."""
        return cast(
            protocol.PostList,
            self._ask("posts", framing, length=length, sort=sort, offset=offset, unfold=unfold),
        )

    def trace(self, id: str, **framing: Unpack[Framing]) -> protocol.Trace:
        """Find a post's earliest telling, how it spread, and the posts that deny or correct it."""
        return cast(protocol.Trace, self._ask("trace", framing, id=str(id)))

    def export_pages(self, **framing: Unpack[Framing]) -> Iterator[protocol.Export]:
        """Yield every post with its topic, in time order, in pages of some thousands."""
        first = page = cast(protocol.Export, self._ask("export", framing))
        framing |= {"start": first.start, "end": first.end, "last": None}
        yield first
        while page.next is not None:
            page = cast(protocol.Export, self._ask("export", framing, after=page.next))
            if page.model != first.model:
                raise StreamGridError("The event got a new model during the export; export it again.")
            yield page

    def export(
        self, out: str | PathLike[str], *, progress: Progress = silent, **framing: Unpack[Framing]
    ) -> int:
        """Write every post to a .parquet, .csv or .jsonl file, whole or not at all; return their number."""
        from stream_app.api.exporting import write_export

        return write_export(self.export_pages(**framing), Path(out), progress)

    def grid(self, *, method: Method = "moments", **framing: Unpack[Framing]) -> protocol.GridView:
        return cast(protocol.GridView, self._ask("grid", framing, method=method))

    def volume(self, **framing: Unpack[Framing]) -> protocol.GridView:
        """Count just the frame's posts in each interval. It is a grid without rows, and much quicker."""
        return cast(protocol.GridView, self._ask("volume", framing))

    def compare(
        self,
        *,
        methods: Sequence[Method] = protocol.METHODS,
        length: int = 5,
        reference: str | None = None,
        **framing: Unpack[Framing],
    ) -> Iterator[Comparison]:
        """Yield the methods' summaries of the frame or, if none is given, of each of the top five bursts.

        `reference` is a summary in your own words, against which each gets ROUGE scores.
        """
        frames = [framing]
        if all(framing.get(side) is None for side in ("start", "end", "last")):
            bursts = self.bursts(length=TOP_BURSTS, **framing).bursts
            frames = [framing | {"start": burst.start, "end": burst.end} for burst in bursts] or frames
        for frame in frames:
            summaries = [self.summarize(length=length, method=method, **frame) for method in methods]
            yield compare_summaries(summaries, reference)

    def to_gensim(self) -> "tuple[LdaModel, Dictionary]":
        """Return the event's topics, under the same numbers, for gensim's tools and pyLDAvis."""
        from offline.training.gensim_model import to_gensim

        return to_gensim(self._driver.model)

    def remove(
        self, *, ids: str | Iterable[str] = (), authors: str | Iterable[str] = (), progress: Progress = silent
    ) -> None:
        """Take posts out of every answer, with their reposts. They stay out if they are sent again."""
        from offline.posts.post import Removal

        removals = [Removal("id", str(name).strip()) for name in _listed(ids)]
        removals += [Removal("author", name.strip()) for name in _listed(authors)]
        if not removals or not all(removal.name.lstrip("@") for removal in removals):
            raise StreamGridError("Name the ids or the authors to remove; none may be empty.")
        self._driver.remove(removals, progress)

    def purge(
        self, *, worker_folders: Iterable[str | PathLike[str]] = (), progress: Progress = silent
    ) -> None:
        """Erase what is left of removed and replaced posts. On Kafka the workers must be stopped."""
        self._driver.purge([Path(folder) for folder in worker_folders], progress)

    def retrain(self, training: TrainOptions = TrainOptions(), *, progress: Progress = silent) -> None:
        """Replace the model by one of the event's own posts. Questions are answered meanwhile."""
        self._driver.retrain(training, progress)

    def _ask(self, kind: protocol.Kind, framing: Framing, **others: object) -> Reply:
        fields: dict[str, Any] = {"request_id": "", "kind": kind, "tz": self.tz, **framing, **others}
        for name, key in (("start", "from"), ("end", "to")):
            side = fields.pop(name, None)
            fields[key] = side.isoformat() if isinstance(side, date) else side
        fields |= {name: _listed(fields[name]) for name in ("author", "not_author", "lang") if name in fields}
        return self.answer(make_request(fields))


def _listed(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
