"""Which field of the post a column holds, by its name."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

from offline.posts.options import ReadOptions
from offline.posts.readers.table import NoPosts

FIELDS = ("id", "time", "text", "author", "reposts", "repost_of", "media", "url")

_USUAL = {
    "id": "tweetid statusid idstr commentid messageid msgid id postid uri",
    "time": """createdat createdutc created createdtime createtime creationtime createddate creationdate
        createdon takenat
        publishedat published publishtime publishdate pubdate postedat posted postedtime sentat
        datetime timestamp timestamputc timestampms timestampusec unixtimestamp unixtime epoch localtime
        ts time timeutc utctime datetimeutc dateutc utc date day hour clock timeofday
        datum zeit uhrzeit zeitstempel fecha hora heure ora
        日時 日付 時刻 時間 时间 日期 发布时间
        offset offsetseconds offsetms contentoffsetseconds timeinseconds videooffsettimemsec
        elapsed seconds""",
    "text": """extendedtweetfulltext fulltext text rawcontent content body message tweet comment
        textoriginal textdisplay contents msg post tweets caption captiontext selftext title
        texte texto testo tekst mensaje nachricht inhalt 本文 コメント 内容 內容 正文""",
    "author": """author screenname userscreenname username userusername authorusername authorhandle handle
        fromuser user authorname authordisplayname acct accountacct account sender from nickname displayname
        autor auteur usuario benutzer 投稿者 用户 name authorid userid""",
    "reposts": """reposts repostcount retweetcount retweetscount retweets nretweets publicmetricsretweetcount
        reblogscount reblogs boosts sharecount shares numcrossposts""",
    "repost_of": """repostof retweetof retweetedid retweetedstatusidstr retweetedstatusid retweetedtweetid
        retweetstatusid referencedtweetsretweetedid reblogid""",
    "media": """media mediaurls mediaurl mediaurlhttps attachmentsmedia images image imageurls imageurl
        imagepath photos photo photourl pictures picture""",
    "url": "permalink statusurl tweeturl posturl twitterurl url link",
}
"""Best first: a post's own id comes before a row number, and its time of writing before any other."""

_RANKS = {name: (field, rank) for field in FIELDS for rank, name in enumerate(_USUAL[field].split())}
_SUBJECT = re.compile(r"^(?:tweet|post|status|message|comment|msg|snippet|chat)")


@lru_cache(maxsize=4096)
def bare(name: str) -> str:
    """Drop what varies between spellings of a name.

    >>> bare(" Created At (UTC)")
    'createdat'
    """
    return re.sub(r"\([^()]*\)|\[[^][]*\]|[\W_]", "", unicodedata.normalize("NFKC", name[:200]).casefold())


def _usual(name: str) -> tuple[str, int] | None:
    if found := _RANKS.get(bare(name)):
        return found
    field, rank = _RANKS.get(_SUBJECT.sub("", bare(name)), ("id", 0))
    return None if field == "id" else (field, 1000 + rank)


def asked(options: ReadOptions) -> dict[str, str]:
    """Return the column that the user named for each field."""
    return {field: name for field in FIELDS if (name := getattr(options, f"{field}_column")) is not None}


def _find(name: str, names: Sequence[str]) -> list[str]:
    """Return the column called `name`, or else the one spelled like it, or nothing."""
    return [name] if name in names else [each for each in names if bare(each) == bare(name) != ""][:1]


def candidates(names: Iterable[str], options: ReadOptions) -> dict[str, list[str]]:
    """Return, best first, the columns that may hold each field. A named column has no rival."""
    names = [name for name in names if not name.startswith("^")]  # Polars would take it for a pattern.
    named = {field: _find(name, names) for field, name in asked(options).items()}
    if options.time_column and options.time_column not in names and "+" in options.time_column:
        parts = [_find(part, names) for part in options.time_column.split("+", 1)]
        named["time"] = parts[0] + parts[1] if all(parts) else []
    taken = {name for field, found in named.items() for name in found if field != "id"}
    ranked = sorted((usual, name) for name in names if name not in taken and (usual := _usual(name)))
    return {field: [name for (its, _), name in ranked if its == field] for field in FIELDS} | named


def useful(names: Iterable[str], options: ReadOptions) -> dict[str, str]:
    """Return the columns worth loading, each with the field it may hold."""
    names = list(names)
    zones = {name: "zone" for name in names if re.fullmatch(r"(?i)time[ _]?zone|utc[ _]?offset|tz", name)}
    return zones | {name: field for field, found in candidates(names, options).items() for name in found}


def find_header(rows: Sequence[Sequence[str]], options: ReadOptions) -> int | None:
    """Return the index of the first row that names a text and a time, or a text and an id."""
    for at, row in enumerate(rows):
        found = candidates(row, options)
        if found["text"] and (found["time"] or found["id"]):
            return at
    return None


def distinct(header: Sequence[str]) -> list[str]:
    """Give every column a name of its own."""
    names: dict[str, None] = {}
    for number, name in enumerate(map(str.strip, header), 1):
        names[name if name and name not in names else f"column {number}"] = None
    return list(names)


def missing(field: str, names: Sequence[str], options: ReadOptions) -> NoPosts:
    shown = ", ".join(name[:30] for name in names[:25]) + (", ..." if len(names) > 25 else "")
    if (name := asked(options).get(field)) is not None:
        return NoPosts(
            f"has no column {name[:60]!r}; give --{field.replace('_', '-')}-column one of: {shown}."
        )
    return NoPosts(
        f"has no column that looks like the {field}; name it with --{field}-column, one of: {shown}."
    )
