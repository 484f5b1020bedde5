"""One export's tables into posts, with an account of each row."""

import dataclasses
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import polars as pl

from offline.posts.options import ReadOptions
from offline.posts.post import SCHEMA, Removal
from offline.posts.readers.checks import to_posts, without_blanks
from offline.posts.readers.clock import (
    DateOrder,
    date_orders,
    tweet_times,
)
from offline.posts.readers.ids import IdMaker
from offline.posts.readers.names import candidates, useful
from offline.posts.readers.plan import Plan, make_plan, written_time
from offline.posts.readers.table import Skip, Table, Unreadable

_GONE = r"^\[(?:deleted|removed|deleted by user| Removed by [^\]]*)\](?:$|\n)"


@dataclass(frozen=True, slots=True)
class Part:
    """What became of one table."""

    format: str
    posts: pl.DataFrame
    rejected: list[Skip]
    non_posts: list[Skip]
    fields: dict[str, str]
    """Where each field was taken from."""
    notes: dict[str, int]
    """How many posts were kept with some doubt, by the doubt."""
    removals: list[Removal]


def convert(tables: Iterable[Table], options: ReadOptions) -> Iterator[Part]:
    """Yield a part for each table. Tables wait until some date shows whether days or months come first."""
    ids = IdMaker()
    plan: Plan | None = None
    orders: dict[DateOrder | None, str] = {}
    waiting: list[tuple[Table, pl.DataFrame, dict[str, str]]] = []
    for table in tables:
        if plan is None and table.names and len(table.lines):
            plan = make_plan(table, options)
        if plan is None or table.lines.is_empty():
            yield Part(
                table.format, SCHEMA.to_frame(), _strays(table), table.non_posts, {}, {}, table.removals
            )
            continue
        cells, fields = _select(table, plan, options)
        waiting.append((table, cells, fields))
        if not options.date_order:
            orders = date_orders(cells["time"]) | orders
        if "dmy" in orders and "mdy" in orders:
            raise Unreadable(
                f"has dates with the day first ({orders['dmy']}) and with the month first ({orders['mdy']}); "
                "mend them, or choose with --date-order dmy or --date-order mdy."
            )
        order = options.date_order or ("ymd" if "ymd" in orders else next(filter(None, orders), None))
        if order or not orders:
            yield from (_finish(*held, plan, order, ids) for held in waiting)
            waiting.clear()
    if waiting:
        raise Unreadable(
            f"has dates such as {orders[None][:40]!r}, where the day or the month may come first; "
            "say which with --date-order dmy, mdy or ymd."
        )


def _strays(table: Table) -> list[Skip]:
    return sorted([*table.broken, *((line, "no text") for line in table.lines)])


def _select(table: Table, plan: Plan, options: ReadOptions) -> tuple[pl.DataFrame, dict[str, str]]:
    """Return a column for each field, from the best of its candidates that each row fills."""
    found = candidates(table.names, options)
    found["id"] = [name for name in found["id"] if name not in plan.parent_ids]
    nothing = pl.repeat(None, len(table.lines), dtype=pl.String, eager=True)
    absent = (nothing.alias(name) for name in plan.time if name not in table.cells)
    source = pl.DataFrame([*table.cells, *absent])
    cells, fields = {"text": nothing}, {}
    for field, names in found.items():
        if field != "time" and names:
            cells[field], used = _first_filled(source, names, field)
            fields[field] = table.origins.get(field) or ", else ".join(used)
    if plan.title and plan.title in source:
        body = source.get_column(found["text"][0], default=nothing)
        cells["text"] = _titled(
            source[plan.title], body if body.name != plan.title else nothing, cells["text"]
        )
        fields["text"] = f"{plan.title} + {body.name}"
    gone = cells["text"].str.contains(_GONE) if plan.reddit else nothing.is_not_null()
    if gone.any():  # Nothing of a deleted post is kept.
        cells |= {
            field: cells[field].set(gone, "") for field in ("text", "author", "media") if field in cells
        }
    if table.needs_text and cells["text"].has_nulls():  # Many tools leave out the caption that nobody wrote.
        signs = ("media",) if plan.time == ["time"] else ("media", "id")
        for sign in filter(cells.__contains__, signs):
            cells["text"] = cells["text"].set(cells["text"].is_null() & cells[sign].is_not_null(), "")
    elif not table.needs_text:
        cells["text"] = cells["text"].fill_null("")
        if "author" in cells:  # pandas writes snscrape's whole user into the cell.
            cells["author"] = cells["author"].str.replace(r"(?s)^\{.*?'username': '([^']*)'.*", "$1")
    if plan.time:
        time = written_time(source, plan.time)
        if table.needs_text and time.has_nulls():  # Records of several kinds may share a JSON file.
            time = time.fill_null(source.select(pl.coalesce(*found["time"], nothing)).to_series())
        cells["time"] = _with_zone(time, source, options)
        fields["time"] = table.origins.get("time") or " + ".join(plan.time)
    else:
        cells["time"] = tweet_times(cells.get("id", nothing)).cast(pl.String)
        fields["time"] = "the tweet id"
    return pl.DataFrame(cells), fields


def _titled(title: pl.Series, body: pl.Series, otherwise: pl.Series) -> pl.Series:
    """Put a submission's title before its body, unless it is deleted or the body repeats it."""
    title, body = without_blanks(title).replace("Comment", None), without_blanks(body)
    alone = body.str.contains(_GONE) | pl.select(pl.lit(body).str.starts_with(pl.lit(title))).to_series()
    both = pl.select(pl.concat_str(title, body, separator="\n\n", ignore_nulls=True)).to_series()
    return body.zip_with(alone.fill_null(False), both).zip_with(otherwise.is_not_null(), otherwise)


def _first_filled(source: pl.DataFrame, names: list[str], field: str) -> tuple[pl.Series, list[str]]:
    def filled(name: str) -> pl.Series:
        return source[name].replace("", None) if field == "text" else without_blanks(source[name])

    if field == "private":  # Any of these columns may close a post, but a visibility of 1 does not.
        marks = (
            pl.col(name).str.replace(r"(?i)^(?:true|yes|1.*)$", "") if "visib" in name.lower() else name
            for name in names
        )
        return source.select(pl.concat_str(marks, separator="\n", ignore_nulls=True)).to_series(), names
    if len(names) == 1:
        return source[names[0]], names
    cells, used = filled(names[0]), names[:1]
    for name in names[1:]:
        if cells.has_nulls() and (more := cells.fill_null(filled(name))).count() > cells.count():
            cells, used = more, [*used, name] if cells.count() else [name]
    return cells.fill_null(source[names[0]]), used


def _with_zone(times: pl.Series, source: pl.DataFrame, options: ReadOptions) -> pl.Series:
    """Add the offset from UTC that some tools keep in a column of its own."""
    for name, field in useful(source.columns, options).items():
        if field == "zone":
            offset = source[name].str.extract(r"^\s*(?:UTC|GMT)?([+-]\d\d?:?\d\d)\s*$")
            bare_time = (
                times.str.contains(r"[ T]\d\d?:\d\d(?::[\d.]+)?(?: ?[APap][Mm])?$") & offset.is_not_null()
            )
            return (times + " " + offset).zip_with(bare_time.fill_null(False), times)
    return times


def _finish(
    table: Table,
    cells: pl.DataFrame,
    fields: dict[str, str],
    plan: Plan,
    order: DateOrder | None,
    ids: IdMaker,
) -> Part:
    posts = to_posts(cells, dataclasses.replace(plan.clock, date_order=order))
    good = posts["fault"].is_null()
    rejected, non_posts = list(table.broken), list(table.non_posts)
    if not good.all():
        for at, fault in zip((~good).arg_true(), posts["fault"].drop_nulls(), strict=True):
            if fault.replace("\ufeff", "") == f"unreadable time: {' '.join(plan.time)}":
                non_posts.append((table.lines[at], "repeated header"))
            else:
                rejected.append((table.lines[at], fault))
        posts, cells = posts.filter(good), cells.filter(good)

    def lost(field: str) -> int:
        unread = field in cells and posts[field].null_count() > cells[field].null_count()
        return without_blanks(cells[field]).count() - posts[field].count() if unread else 0

    notes = {
        "ids were rounded by a spreadsheet, so new ones were made": lost("id"),
        "repost counts are not numbers, and were left unknown": lost("reposts"),
        "posts have no text": int((posts["text"] == "").sum()),
        "times were taken from the ids, read as tweet ids": len(posts) * (not plan.time),
        "times lack a time of day, and were read as midnight": len(posts) * plan.only_days,
    }
    taken = {field: name for field, name in fields.items() if field in ("time", "text") or _has(posts, field)}
    noted = {note: count for note, count in notes.items() if count}
    if "id" in cells and "url" not in cells and (link := _link(fields["id"], posts["id"])) is not None:
        posts = posts.with_columns(url=link)
    posts = ids.fill(posts.drop("fault"))
    return Part(table.format, posts, sorted(rejected), non_posts, taken, noted, table.removals)


def _link(column: str, ids: pl.Series) -> pl.Expr | None:
    """Make the address of a post whose id tells its platform."""
    if re.fullmatch(r"(?i)\W*(?:tweet.?id|id_str)\W*", column):
        return "https://x.com/i/status/" + pl.col("id").str.extract(r"^(\d{17,19})$")
    if ids.head(1).str.starts_with("at://").any():
        post = pl.col("id").str.extract(r"^at://([^/]+/app\.bsky\.feed\.post/.+)")
        return "https://bsky.app/profile/" + post.str.replace("app.bsky.feed.", "", literal=True)
    return None


def _has(posts: pl.DataFrame, field: str) -> bool:
    column = posts.get_column("edited_us" if field == "edited" else field, default=pl.Series())
    return bool(column.list.len().sum() if field == "media" else column.count())
