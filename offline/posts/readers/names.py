"""Which field of the post a column holds, by its name."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

from offline.posts.options import ReadOptions
from offline.posts.readers.table import NoPosts

FIELDS = (
    *("id", "time", "text", "author", "reposts", "repost_of", "media", "url"),
    *("version_of", "edited", "account", "language", "sensitive"),
)
"""Those of the documented post."""

_USUAL = {
    "id": "tweetid statusid idstr commentid messageid msgid id postid uri cid noteid",
    "time": """createdat createdutc created createdtime createtime creationtime createddate creationdate
        createdon takenat createtimeiso
        publishedat published publishtime publishdate pubdate postedat posted postedtime sentat
        datetime timestamp timestamputc timestampms timestampusec unixtimestamp unixtime epoch dateunixtime
        timeparsed localtime
        ts time timeutc utctime datetimeutc dateutc utc date day hour clock timeofday
        datum zeit uhrzeit zeitstempel fecha hora heure ora
        日時 日付 時刻 時間 时间 日期 发布时间 发表时间 发布日期 评论时间 创建时间
        작성일 날짜 дата время tanggal
        offset offsetseconds offsetms contentoffsetseconds timeinseconds videooffsettimemsec
        elapsed seconds""",
    "text": """extendedtweetfulltext fulltext text rawcontent content body message tweet comment
        textoriginal textdisplay contents msg post tweets caption captiontext selftext hitsentence openingtext
        texte texto testo tekst mensaje mensagem nachricht inhalt 本文 コメント 内容 內容 正文
        微博正文 微博内容 评论内容 내용 текст videodescription desc description title headline""",
    "author": """author screenname userscreenname username userusername authorusername authorhandle handle
        fromuser user authorname authordisplayname acct accountacct uniqueid sender sendername
        from nickname displayname influencer autor auteur usuario benutzer 投稿者
        用户 用户昵称 用户名 昵称 작성자 автор
        postedby poster commenter chatter creator writer uploader owner profilename""",
    "reposts": """reposts repostcount retweetcount retweetscount retweets nretweets publicmetricsretweetcount
        reblogscount reblogs boosts sharecount shares numcrossposts forwards 转发数""",
    "repost_of": """repostof retweetof retweetedid retweetedstatusidstr retweetedstatusid retweetedtweetid
        retweetid retweettweetid retweetstatusid referencedtweetsretweetedid reblogid""",
    "media": """media mediaurls mediaurl mediaurlhttps attachmentsmedia images image imageurls imageurl
        imagepath photos photo photourl pictures picture displayurl fullpicture 微博图片url""",
    "url": "permalink statusurl tweeturl posturl twitterurl url link webvideourl",
    "version_of": "versionof",
    "edited": "edited editedat editedus editdate editedunixtime",
    "account": """account authorid userid useridstr userdid authordid fromuserid fromid ownerid senderid
        pubkey""",
    "language": "language lang",
    "sensitive": "sensitive possiblysensitive over18 nsfw isnsfw",
    "private": """visibility privacy private isprivate protected isprotected userprotected authorprotected
        userisprivate ownerisprivate privateitem authorprivateaccount authormetaprivateaccount
        subreddittype""",
}
"""Best first: a post's own id comes before a row number, and its time of writing before any other."""

_RANKS = {name: (field, rank) for field in _USUAL for rank, name in enumerate(_USUAL[field].split())}
_SUBJECT = re.compile(r"^(?:tweet|post|status|message|comment|msg|snippet|chat)")
_WRITER = (
    r"(?:post|extra|comment)?(?:author|user|owner|from|sender|commenter|creator|poster|page|channel|account)"
)
_PATTERNS = (
    ("author", rf"{_WRITER}\w{{0,10}}?(?:username|screenname|handle|uniqueid|shortname|login)"),
    ("author", rf"{_WRITER}(?:meta|attributes|profile|info|details)?(?:display|nick|full|real)?name|name"),
    ("reposts", r"(?!user|author|quoted)\w*(?:retweet|repost|share|reblog)(?:s|s?count)"),
)
"""For the names that each tool builds in its own way. They rank after the usual ones."""


@lru_cache(maxsize=4096)
def bare(name: str) -> str:
    """Drop what varies between spellings of a name.

    >>> bare(" Created At (UTC)")
    'createdat'
    """
    return re.sub(r"\([^()]*\)|\[[^][]*\]|[\W_]", "", unicodedata.normalize("NFKC", name[:200]).casefold())


@lru_cache(maxsize=4096)
def _usual(name: str) -> tuple[str, int] | None:
    if found := _RANKS.get(bare(name)):
        return found
    field, rank = _RANKS.get(_SUBJECT.sub("", bare(name)), ("id", 0))
    if field in ("time", "text", "author", "reposts", "repost_of", "media", "url", "language"):
        return field, 1000 + rank
    found_by = (at for at, (_, pattern) in enumerate(_PATTERNS) if re.fullmatch(pattern, bare(name)))
    return next(((_PATTERNS[at][0], 2000 + at) for at in found_by), None)


def asked(options: ReadOptions) -> dict[str, str]:
    """Return the column that the user named for each field."""
    return {field: name for field in FIELDS[:8] if (name := getattr(options, f"{field}_column")) is not None}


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
    found = {field: [name for (its, _), name in ranked if its == field] for field in _USUAL}
    if found["text"]:  # Beside a text, a description is that of its author or its link.
        found["text"][1:] = [name for name in found["text"][1:] if bare(name) not in ("desc", "description")]
    if not found["author"]:
        found["author"] = found["account"]
    return found | named


def is_clock(name: str) -> bool:
    """Tell a column that may repeat the post's time in another form."""
    other = re.search(r"(?i)edit|updat|modif|collect|retriev|scrap|crawl|index|query|user|author|^\^", name)
    return not other and bool(re.search(r"(?i)unix|epoch|utc|gmt|iso|stamp|time$|date$|creat", name))


def useful(names: Iterable[str], options: ReadOptions) -> dict[str, str]:
    """Return the columns worth loading, each with the field it may hold."""
    names = list(names)
    zones = {name: "zone" for name in names if re.fullmatch(r"(?i)time[ _]?zone|utc[ _]?offset|tz", name)}
    clocks = {name: "time" for name in names if is_clock(name)}
    return (
        clocks
        | zones
        | {name: field for field, found in candidates(names, options).items() for name in found}
    )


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
    shown = ", ".join(name if len(name) <= 200 else "..." for name in names[:100]) + ", ..." * (
        len(names) > 100
    )
    if (name := asked(options).get(field)) is not None:
        return NoPosts(
            f"has no column {name[:60]!r}; give --{field.replace('_', '-')}-column one of: {shown}."
        )
    return NoPosts(
        f"has no column that looks like the {field}; name it with --{field}-column, one of: {shown}."
    )
