"""`streamgrid inspect`"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

import click

from offline.posts.options import ReadOptions
from stream_app.cli.options import format_option
from stream_app.cli.reading import reading_options
from stream_app.cli.terminal import progress_bars
from stream_app.render import Format, Sheet, render_sheet

if TYPE_CHECKING:
    from stream_app.api.inspection import Inspection

_COUNTS = ("posts", "duplicates", "rejected", "non_posts", "first", "last")
_MOST_RUNS = 1000
"""A table gives up on a reason's lines past this many; JSON and CSV never do."""


@click.command("inspect")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@format_option
@reading_options
def command(files: tuple[str, ...], format: Format, reading: ReadOptions) -> None:
    """Show what is read from exports, and what is skipped.

    FILE may also be a folder, or - for standard input.
    """
    from stream_app.api.inspection import inspect

    with progress_bars() as progress:
        found = inspect(files, reading, progress)
    sheets = [_overview(found), *(_details(found) if format in ("table", "md") else ())]
    for number, sheet in enumerate(sheets):
        click.echo(render_sheet(sheet, format, first=number == 0), nl=False)


def _overview(found: "Inspection") -> Sheet:
    counts = [getattr(found, name) for name in _COUNTS]
    skips = [(skip.file, skip.line, skip.reason) for skip in found.skipped]
    notes = [
        f"Duplicates: {found.duplicates:,}. Rejected: {found.rejected:,}. Not posts: {found.non_posts:,}.",
    ]
    if found.removals:
        notes.append(f"Removals, which an event applies to these posts: {found.removals:,}.")
    if found.stray_times:
        notes.append(f"Far from the rest in time, and outside the default frame: {found.stray_times:,}.")
    return Sheet(
        objects=[found],
        fields=(*_COUNTS, "skipped_file", "skipped_line", "skipped_reason"),
        records=[(*counts, *skip) for skip in skips] or [(*counts, None, None, None)],
        title=f"{found.posts:,} post{'s' * (found.posts != 1)} "
        f"from {found.first} to {found.last} ({found.tz})",
        columns=("File", "Format", "Records", "Fields taken"),
        rows=[
            (
                file.file,
                file.format,
                file.records,
                tuple(f"{field}: {name}" for field, name in file.fields.items()),
            )
            for file in found.files
        ],
        notes=notes,
    )


def _details(found: "Inspection") -> Iterator[Sheet]:
    posts = [
        (post["time"], (str(post["text"])[:500], post["author"], f"id {post['id']}")) for post in found.sample
    ]
    yield _plain_sheet("The first posts", ("Time", "Post"), posts)
    groups: dict[tuple[str, str], tuple[str, list[int]]] = {}
    for skip in found.skipped:
        kind, _, value = skip.reason.partition(": ")
        reason = f"{'rejected' if skip.rejected else 'not a post'}: {kind}"
        groups.setdefault((skip.file, reason), (value and f"such as {value}", []))[1].append(skip.line)
    several = len({file for file, _ in groups} | {file.file for file in found.files}) > 1
    rows = [
        ((reason, example, file if several else None), len(lines), _runs(lines))
        for (file, reason), (example, lines) in groups.items()
    ]
    if rows:
        yield _plain_sheet("Skipped", ("Reason", "Records", "Lines"), rows)


def _plain_sheet(title: str, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> Sheet:
    return Sheet(objects=(), fields=(), records=(), title=title, columns=columns, rows=rows)


def _runs(lines: list[int]) -> str:
    """
    >>> _runs([2, 3, 4, 4, 9])
    '2-4, 9'
    """
    numbered = enumerate(dict.fromkeys(lines))
    runs = [[line for _, line in run] for _, run in groupby(numbered, lambda pair: pair[1] - pair[0])]
    shown = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:_MOST_RUNS])
    return shown + (", ... (--format csv lists all)" if len(runs) > _MOST_RUNS else "")
