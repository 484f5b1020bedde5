"""Exports in, batches of posts out.

inputs.py opens each export as tables of strings (delimited.py, jsons.py with shapes/, frames.py,
workbook.py), plan.py and columns.py choose their columns, and checks.py makes the posts.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from offline.base.errors import StreamGridError
from offline.base.progress import Progress, notices, silent
from offline.base.times import find_zone
from offline.posts.options import ReadOptions
from offline.posts.post import Batch, Rejection
from offline.posts.readers.columns import Part, convert
from offline.posts.readers.inputs import Export, Input, find_exports
from offline.posts.readers.table import NOT_PUBLIC, NoPosts, Skip, Unreadable

__all__ = ["Input", "ReadOptions", "read", "read_parts"]

FEW_REJECTED = 10
"""A file is unreadable once it has more rejected records than this, and more than it has posts."""

_DEFAULTS = ReadOptions()


def read(
    inputs: Sequence[Input], options: ReadOptions = _DEFAULTS, progress: Progress = silent
) -> Iterator[Batch]:
    """Yield the posts of every input, repeats included, and give notice of what was skipped.

    Raises StreamGridError for an input that is missing, holds no post or is largely unreadable.
    """
    for export, part in read_parts(inputs, options, progress):
        rejected = [Rejection(export.name, line, reason) for line, reason in part.rejected]
        if rejected or part.posts.height or part.removals:
            yield Batch(part.posts, rejected, export.folder, part.removals)


def read_parts(
    inputs: Sequence[Input], options: ReadOptions, progress: Progress, *, tell_skips: bool = True
) -> Iterator[tuple[Export, Part]]:
    """Like `read`, with all that is known of how each part was read."""
    find_zone(options.tz)
    if options.date_order not in (None, "dmy", "mdy", "ymd"):
        raise StreamGridError(f"{options.date_order!r} is not a date order; use dmy, mdy or ymd.")
    any_posts = False
    for export in find_exports(inputs, options, progress):
        try:
            for part in _checked(export, options, tell_skips):
                any_posts = any_posts or part.posts.height > 0 or bool(part.removals)
                yield export, part
        except Unreadable as error:
            if export.named or not isinstance(error, NoPosts):
                raise StreamGridError(f"{export.name} {error}") from None
            notices.warning("Left out %s, which %s", export.name, error)
    if not any_posts:
        raise StreamGridError("No file holds any posts; name an export, or its columns with --text-column.")


def _checked(export: Export, options: ReadOptions, tell_skips: bool) -> Iterator[Part]:
    posts = authors = removals = private = 0
    rejected: Counter[str] = Counter()
    non_posts: Counter[str] = Counter()
    notes: Counter[str] = Counter()
    examples: dict[str, Skip] = {}

    def share() -> str:
        return f"{rejected.total():,} of {rejected.total() + posts:,}"

    def worst() -> str:
        line, reason = examples[rejected.most_common(1)[0][0]]
        return f"line {line:,}: {reason}"

    for part in convert(export.tables(), options):
        posts += part.posts.height
        authors += part.posts["author"].count()
        removals += len(part.removals)
        for line, reason in part.rejected:
            if reason == NOT_PUBLIC:
                private += 1
                continue
            rejected[kind := reason.partition(":")[0]] += 1
            examples.setdefault(kind, (line, reason))
        non_posts.update(kind for _, kind in part.non_posts)
        notes.update(part.notes)
        if rejected.total() > max(posts + private + removals, FEW_REJECTED):
            raise Unreadable(
                f"is largely unreadable, with {share()} records bad ({worst()}); "
                "mend it, or name its columns with --text-column and --time-column."
            )
        yield part
    if private and not posts + removals:
        raise NoPosts(f"has only posts that are not public ({private:,}); give a file of public posts.")
    if rejected and not posts + removals:
        raise NoPosts(f"has no readable post ({worst()}); mend it, or give a file that holds posts.")
    if not posts + removals:
        only = f" ({_listed(non_posts)})" if non_posts else ""
        raise NoPosts(f"has no posts{only}; give a file that holds some.")
    for note, count in notes.items():
        notices.info("%s: %s %s.", export.name, f"{count:,}", note)
    if posts and not authors:
        notices.warning(
            "%s: no author was found, so one account's posts may count as many people's; "
            "--author-column names the column.",
            export.name,
        )
    if private:
        notices.info("%s: left out %s posts that are not public.", export.name, f"{private:,}")
    if rejected and tell_skips:
        notices.warning(
            "%s: rejected %s records (%s); `streamgrid inspect` lists them.", export.name, share(), worst()
        )
    if non_posts and tell_skips:
        notices.info("%s: skipped what is no post (%s).", export.name, _listed(non_posts))


def _listed(kinds: Counter[str]) -> str:
    return ", ".join(f"{kind}: {count:,}" for kind, count in kinds.most_common())
