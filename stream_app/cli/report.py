from pathlib import Path
from typing import Any

import click

from offline.base.errors import StreamGridError
from stream_app.api.source import Framing, Source
from stream_app.cli import options
from stream_app.explorer.contents import MAX_SUMMARY_LENGTH
from stream_app.explorer.title import title_of


def _html_file(context: click.Context, option: click.Parameter, out: Path) -> Path:
    """A slip of the hand must not put the report in the place of the posts."""
    if out.suffix.lower() not in (".html", ".htm") or out.is_dir():
        raise StreamGridError(f"{out} is no HTML file; give --out a name such as report.html.")
    return out


@click.command()
@click.option(
    "--out",
    metavar="FILE.html",
    type=click.Path(path_type=Path),
    required=True,
    callback=_html_file,
    help="The file to write.",
)
@click.option("--title", help="The report's heading.  [default: from SOURCE]")
@click.option(
    "-n",
    "--length",
    type=click.IntRange(1, MAX_SUMMARY_LENGTH),
    default=10,
    show_default=True,
    help="The most posts in the event's summary.",
)
@options.method_option
@click.option("--about", metavar="TEXT", help="Summarise what bears on these plain words.")
@options.frame_options
@options.source_argument
def command(source: Source, framing: Framing, out: Path, title: str | None, **asked: Any) -> None:
    """Write one self-contained HTML file with the event's charts, summaries and topics."""
    from stream_app.explorer.report import write_report

    title = title or title_of(click.get_current_context().params["sources"][0])
    write_report(source, out, title=title, **asked, **framing)
    click.echo(f"Wrote {click.format_filename(out)} ({out.stat().st_size / 1e6:.1f} MB).", err=True)
