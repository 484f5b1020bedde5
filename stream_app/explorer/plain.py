"""The report as it reads without scripts: in a mail program's preview, or with JavaScript switched off."""

from html import escape

from stream_app.explorer.contents import Contents
from stream_app.explorer.marks import tally
from stream_app.protocol import Burst, GridView, RankedPost, Summary, describe_filters

_TOPICS = 12


def plain_report(contents: Contents) -> str:
    summary, grid = contents.summary, contents.grid
    count = f"{len(summary.posts)} {tally(summary.posts_in_frame, summary.filters)}"
    moments = sorted(contents.moments, key=lambda told: told[0].start)
    topics = "".join(
        f"<tr><td><bdi>{escape(topic.name or ' '.join(topic.terms))}</bdi></td><td>{topic.posts:,}</td></tr>"
        for topic in contents.topics["posts"].topics[:_TOPICS]
    )
    chapters = {
        "What happened": _card(_hint(f"{_frame(summary)} ({summary.tz}) · {count}"), _posts(summary)),
        "The top moments": "".join(_moment(*told) for told in moments),
        "The largest topics": topics
        and _card(f"<table><tr><th>Topic</th><th>Posts</th></tr>{topics}</table>"),
    }
    counts = contents.timeline
    scale = f"Posts in intervals of {grid.scale}, at most {max(counts, default=0):,} · {_frame(grid)}"
    limits = f'<p class="error">{escape(describe_filters(grid.filters))}</p>' if grid.filters else ""
    body = (f'<h2 class="chapter">{title}</h2>{body}' for title, body in chapters.items() if body)
    return limits + _card(_bars(counts), _hint(scale)) + "".join(body)


def _bars(counts: list[int]) -> str:
    top = max([1, *counts])
    outline = "".join(f"V{top - count}h1" for count in counts)
    return (
        f'<svg viewBox="0 0 {len(counts)} {top}" preserveAspectRatio="none" aria-hidden="true">'
        f'<path d="M0 {top}{outline}V{top}z"/></svg>'
    )


def _moment(moment: Burst, summary: Summary) -> str:
    heading = f"<h3><bdi>{escape(' '.join(moment.terms))}</bdi></h3>"
    return _card(heading, _hint(f"{_frame(moment)} · {moment.posts:,} posts"), _posts(summary))


def _posts(summary: Summary) -> str:
    note = f'<p class="notice">{escape(summary.note)}</p>' if summary.note else ""
    return f'{note}<ol class="posts">{"".join(map(_post, summary.posts))}</ol>'


def _post(post: RankedPost) -> str:
    day, time = _minute(post.time).split()
    facts = [f'<bdi class="author">{escape(post.author)}</bdi>'] if post.author else []
    facts += [f"<span>{post.copies:,} copies</span>"] if post.copies > 1 else []
    facts += ["<span>Seems to deny or correct an earlier post</span>"] if post.challenges else []
    if post.url and post.url.lower().startswith(("http://", "https://")):
        facts.append(f'<a href="{escape(post.url)}" rel="noopener noreferrer nofollow">Original</a>')
    return (
        f'<li class="post"><time><span>{day} </span>{time}</time><div>'
        f'<p class="words" dir="auto">{escape(post.text)}</p><p class="facts">{"".join(facts)}</p></div></li>'
    )


def _frame(framed: Summary | GridView | Burst) -> str:
    return " – ".join(_minute(side or "") for side in (framed.start, framed.end))


def _minute(time: str) -> str:
    return time[:16].replace("T", " ")


def _card(*parts: str) -> str:
    return f'<section class="card">{"".join(parts)}</section>'


def _hint(text: str) -> str:
    return f'<p class="hint">{escape(text)}</p>'
