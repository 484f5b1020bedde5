"""Markdown that can be pasted into an article. Of a post's text, only its links are markup."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from stream_app.spreadsheets import plain

_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$!#]|(?<=\w)[:@](?=//|\w+\.)|(?<=www)\.")
_OPENING = re.compile(r"^(\d*)([-+=.)])")
"""At the start of a line these would open a list or underline a heading."""
_LINK = re.compile(
    r"(https?://[\w.-]+(?::\d+)?(?:/[\w./?=%#+~:@,;&-]*[\w/=-]|/)?)(?![\w./?=%#+~&-]*…)(?![\w/])", re.ASCII
)
"""A whole address. One that an ellipsis cuts off leads nowhere."""


@dataclass(frozen=True, slots=True)
class Quote:
    text: str
    author: str | None
    time: str
    url: str | None
    lead: str = ""
    """A line of our own before it."""


def escaped(text: str) -> str:
    r"""
    >>> print(escaped("*Live* at http://t.co/a_b, or http://t.co/c…"))
    \*Live\* at <http://t.co/a_b>, or http\://t.co/c…
    """
    parts = _LINK.split(plain(text))
    return "".join(f"<{part}>" if at % 2 else _MARKUP.sub(r"\\\g<0>", part) for at, part in enumerate(parts))


def paragraph(text: str) -> str:
    return _OPENING.sub(r"\1\\\2", escaped(text).strip())


def quoted(quote: Quote) -> str:
    """The time links to the original."""
    has_link = (
        quote.url is not None and re.fullmatch(r"https?://[^\s<>\\]+", quote.url) and quote.url.isprintable()
    )
    time = f"[{quote.time}](<{quote.url}>)" if has_link else quote.time
    source = f"{escaped(quote.author)}, {time}" if quote.author else time
    lead = f"{paragraph(quote.lead)}\n\n" if quote.lead else ""
    return f"{lead}> {paragraph(quote.text)}\n>\n> — {source}"


def table(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    head, *body = ("| " + " | ".join(map(escaped, cells)) + " |" for cells in (columns, *rows))
    return "\n".join([head, "|" + "---|" * len(columns), *body])
