"""Exports in, batches of posts out.

inputs.py opens each export as tables of strings (delimited.py, jsons.py with platforms/, frames.py,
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
from offline.posts.readers.table import NoPosts, Skip, Unreadable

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
        if rejected or part.posts.height:
            yield Batch(part.posts, rejected, export.folder)


def read_parts(
    inputs: Sequence[Input], options: ReadOptions, progress: Progress, *, tell_skips: bool = True
) -> Iterator[tuple[Export, Part]]:
    """Like `read`, with all that is known of how each part was read."""
    find_zone(options.tz)
    if options.date_order not in (None, "dmy", "mdy"):
        raise StreamGridError(f"{options.date_order!r} is not a date order; use dmy or mdy.")
    any_posts = False
    for export in find_exports(inputs, options, progress):
        try:
            for part in _checked(export, options, tell_skips):
                any_posts = any_posts or part.posts.height > 0
                yield export, part
        except Unreadable as error:
            if export.named or not isinstance(error, NoPosts):
                raise StreamGridError(f"{export.name} {error}") from None
            notices.warning("Left out %s, which %s", export.name, error)
    if not any_posts:
        raise StreamGridError("No file holds any posts; name an export, or its columns with --text-column.")


def _checked(export: Export, options: ReadOptions, tell_skips: bool) -> Iterator[Part]:
    posts = 0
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
        for line, reason in part.rejected:
            rejected[kind := reason.partition(":")[0]] += 1
            examples.setdefault(kind, (line, reason))
        non_posts.update(kind for _, kind in part.non_posts)
        notes.update(part.notes)
        if rejected.total() > max(posts, FEW_REJECTED):
            raise Unreadable(
                f"is largely unreadable, with {share()} records bad ({worst()}); "
                "mend it, or name its columns with --text-column and --time-column."
            )
        yield part
    if rejected and not posts:
        raise NoPosts(f"has no readable post ({worst()}); mend it, or give a file that holds posts.")
    if not posts:
        only = f" ({_listed(non_posts)})" if non_posts else ""
        raise NoPosts(f"has no posts{only}; give a file that holds some.")
    for note, count in notes.items():
        notices.info("%s: %s %s.", export.name, f"{count:,}", note)
    if rejected and tell_skips:
        notices.warning(
            "%s: rejected %s records (%s); `streamgrid inspect` lists them.", export.name, share(), worst()
        )
    if non_posts and tell_skips:
        notices.info("%s: skipped what is no post (%s).", export.name, _listed(non_posts))


def _listed(kinds: Counter[str]) -> str:
    return ", ".join(f"{kind}: {count:,}" for kind, count in kinds.most_common())
