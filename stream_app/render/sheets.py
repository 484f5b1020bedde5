"""What each kind of reply shows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import singledispatch

import msgspec

from offline.base.times import find_zone, show_time
from stream_app.api.comparison import MEASURES, Comparison
from stream_app.protocol import (
    Burst,
    BurstList,
    BurstNotice,
    FramedReply,
    PostList,
    RankedPost,
    Status,
    Summary,
    TopicList,
    Trace,
)
from stream_app.render.formats import Sheet
from stream_app.render.markdown import Quote

_BARS = "▁▂▃▄▅▆▇█"
_SPARKLINE_BARS = 40
_POST_FIELDS = (
    *("rank", "id", "time", "author", "text", "copies", "score", "topic", "topic_terms", "url", "media"),
    *("picture", "burst_from", "burst_to", "burst_posts", "burst_terms", "reposts", "language", "challenges"),
)
_BURST_FIELDS = ("from", "to", "posts", "rate", "terms", "topic")


@singledispatch
def sheet_of(reply: msgspec.Struct) -> Sheet:
    raise TypeError(f"{type(reply).__name__} has no text form")


@sheet_of.register
def _summary(summary: Summary) -> Sheet:
    return Sheet(
        objects=[summary],
        fields=("from", "to", "method", *_POST_FIELDS),
        records=[(summary.start, summary.end, summary.method, *_post_record(post)) for post in summary.posts],
        title=f"{_chosen(summary)}, by {summary.method}",
        columns=("Time", "Rank", "Post"),
        rows=[(_clock(post.time, summary), post.rank, _told(post)) for post in summary.posts],
        notes=[summary.note] if summary.note else [],
        quotes=[_quote(post, summary) for post in summary.posts],
    )


@sheet_of.register
def _posts(found: PostList) -> Sheet:
    return Sheet(
        objects=found.posts,
        fields=_POST_FIELDS,
        records=[_post_record(post) for post in found.posts],
        title=_chosen(found),
        columns=("Rank", "Time", "Post"),
        rows=[(post.rank, _clock(post.time, found), _told(post)) for post in found.posts],
        notes=[f"There are more after the first {found.offset + len(found.posts):,}."] if found.more else [],
        quotes=[_quote(post, found) for post in found.posts],
    )


@sheet_of.register
def _trace(trace: Trace) -> Sheet:
    roles = [
        ("traced", trace.post),
        ("first", trace.first),
        *(("challenge", post) for post in trace.challenges),
    ]
    leads = {
        "traced": "The post:",
        "first": "Its earliest telling:",
        "challenge": "It may deny or correct it:",
    }
    zone, peak = find_zone(trace.tz), trace.timeline.index(max(trace.timeline))
    first, busiest, last = (_clock(show_time(trace.edges_ms[at] * 1000, zone), trace) for at in (0, peak, -1))
    step = -(-len(trace.timeline) // _SPARKLINE_BARS)
    bars = sparkline([sum(trace.timeline[at : at + step]) for at in range(0, len(trace.timeline), step)])
    told = f"{trace.posts:,} posts tell" if trace.posts > 1 else "1 post tells"
    verdict = "Challenges are found by their wording; judge them yourself."
    return Sheet(
        objects=[trace],
        fields=("role", *_POST_FIELDS),
        records=[(role, *_post_record(post)) for role, post in roles],
        title=f"{_frame(trace)}: {told} the same thing",
        columns=("Role", "Time", "Post"),
        rows=[(role, _clock(post.time, trace), _told(post)) for role, post in roles],
        notes=[
            f"Spread: {first} {bars} {last}, most in the {trace.scale} from {busiest}.",
            verdict if trace.challenges else "No post was found that denies or corrects it.",
            *filter(None, [trace.note]),
        ],
        quotes=[replace(_quote(post, trace), lead=leads[role]) for role, post in roles],
    )


@sheet_of.register
def _topics(found: TopicList) -> Sheet:
    return Sheet(
        objects=found.topics,
        fields=("topic", "terms", "posts", "peakiness", "persistence", "name"),
        records=[
            (t.topic, " ".join(t.terms), t.posts, t.peakiness, t.persistence, t.name) for t in found.topics
        ],
        title=f"{_frame(found)}: {len(found.topics)} topics, in intervals of {found.scale}",
        columns=("Topic", "Posts", "Timeline", "Peakiness", "Persistence", "Name"),
        rows=[
            (str(t.topic), t.posts, sparkline(t.timeline), t.peakiness, t.persistence, t.name)
            for t in found.topics
        ],
    )


@sheet_of.register
def _bursts(found: BurstList) -> Sheet:
    return Sheet(
        objects=found.bursts,
        fields=_BURST_FIELDS,
        records=[_burst_record(burst) for burst in found.bursts],
        title=f"{_frame(found)}: top bursts",
        columns=("From", "To", "Posts", "A minute", "Rising terms"),
        rows=[
            (_clock(b.start, found), _clock(b.end, found), b.posts, b.rate, " ".join(b.terms))
            for b in found.bursts
        ],
        notes=[] if found.bursts else ["Nothing burst in this frame."],
    )


@sheet_of.register
def _notice(notice: BurstNotice) -> Sheet:
    post, terms = notice.post, " ".join(notice.terms)
    return Sheet(
        objects=[notice],
        fields=(*_BURST_FIELDS, "id", "text"),
        records=[(*_burst_record(notice), post and post.id, post and post.text)],
        title=f"Burst from {notice.start} in topic {notice.topic}, {notice.posts:,} posts: {terms}",
        columns=(),
        rows=[],
        notes=[post.text] if post else [],
    )


@sheet_of.register
def _status(status: Status) -> Sheet:
    flat = {name: value for name, value in msgspec.to_builtins(status).items() if not isinstance(value, dict)}
    del flat["request_id"]
    flat |= {
        f"model {name}": value for name, value in status.model.items() if not isinstance(value, dict | list)
    }
    made = dict(status.model.get("provenance") or {})
    made |= {f"option {name}": value for name, value in made.pop("options", {}).items()}
    flat.pop("model provenance", None)
    flat |= {
        f"model {name}": " ".join(at) if isinstance(at, list | tuple) else at for name, at in made.items()
    }
    return Sheet(
        objects=[status],
        fields=list(flat),
        records=[list(flat.values())],
        title=f"{status.posts:,} posts",
        columns=("Field", "Value"),
        rows=list(flat.items()),
    )


@sheet_of.register
def _comparison(comparison: Comparison) -> Sheet:
    sheets = [_summary(summary) for summary in comparison.summaries]
    rouge = comparison.rouge or {}
    f1 = {method: [scores[measure].f1 for measure in MEASURES] for method, scores in rouge.items()}
    return Sheet(
        objects=[comparison],
        fields=(*sheets[0].fields, *(MEASURES if f1 else ())),
        records=[
            (*record, *f1.get(summary.method, ()))
            for summary, sheet in zip(comparison.summaries, sheets, strict=True)
            for record in sheet.records
        ],
        title=f"{_frame(comparison)}: {comparison.posts_in_frame:,} posts",
        columns=("Method", "Time", "Post"),
        rows=[
            ("" if at else summary.method, _clock(post.time, summary), post.text)
            for summary in comparison.summaries
            for at, post in enumerate(summary.posts)
        ],
        notes=[
            f"{method}: F1 of ROUGE-1 {a:.3f}, ROUGE-2 {b:.3f}, ROUGE-L {c:.3f}"
            for method, (a, b, c) in f1.items()
        ],
    )


def sparkline(counts: Sequence[int]) -> str:
    """
    >>> sparkline([0, 1, 4, 8])
    '·▁▄█'
    """
    peak = max(counts, default=0)
    return "".join(_BARS[(count * len(_BARS) - 1) // peak] if count else "·" for count in counts)


def _frame(reply: FramedReply | Comparison) -> str:
    if reply.start is None or reply.end is None:
        return "An empty event"
    return f"{reply.start[:19].replace('T', ' ')} to {_clock(reply.end, reply, seconds=True)} ({reply.tz})"


def _chosen(reply: Summary | PostList) -> str:
    return f"{_frame(reply)}: {len(reply.posts)} of {reply.posts_in_frame:,} posts"


def _clock(time: str, reply: FramedReply | Comparison, *, seconds: bool = False) -> str:
    """Leave out the date in a frame of one day."""
    one_day = (reply.start or "")[:10] == (reply.end or "")[:10] == time[:10]
    return time[11:19] if one_day else time[: 19 if seconds else 16].replace("T", " ")


def _quote(post: RankedPost, reply: FramedReply) -> Quote:
    lead = "This may deny or correct an earlier post:" if post.challenges else ""
    return Quote(post.text, post.author, _clock(post.time, reply), post.url, lead)


def _told(post: RankedPost) -> tuple[str, ...]:
    remarks = [post.author, f"{post.copies:,} copies" if post.copies > 1 else None]
    remarks += [
        f"{post.reposts:,} reposts" if (post.reposts or 0) > 1 else None,
        post.picture,
        f"id {post.id}",
    ]
    remarks.append(post.challenges and f"may deny or correct {post.challenges}")
    if burst := post.burst:
        start = (
            burst.start[11:16] if burst.start[:10] == post.time[:10] else burst.start[:16].replace("T", " ")
        )
        remarks.append(f"burst of {burst.posts:,} from {start}: {' '.join(burst.terms)}")
    return post.text, " · ".join(filter(None, remarks))


def _post_record(post: RankedPost) -> tuple[object, ...]:
    burst = post.burst
    return (
        *(post.rank, post.id, post.time, post.author, post.text, post.copies, post.score, post.topic),
        *(" ".join(post.topic_terms), post.url, " ".join(post.media), post.picture),
        *((burst.start, burst.end, burst.posts, " ".join(burst.terms)) if burst else (None,) * 4),
        *(post.reposts, post.language, post.challenges),
    )


def _burst_record(burst: Burst) -> tuple[object, ...]:
    return burst.start, burst.end, burst.posts, burst.rate, " ".join(burst.terms), burst.topic
