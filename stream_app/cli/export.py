from pathlib import Path

import click

from offline.base.progress import notices
from stream_app.api.source import Framing, Source
from stream_app.cli import options
from stream_app.cli.terminal import progress_bars
from stream_app.protocol import Request, describe_filters, filters_of


@click.command()
@click.option(
    "--out", type=click.Path(path_type=Path), required=True, help="A .parquet, .csv or .jsonl file."
)
@options.frame_options
@options.source_argument
def command(source: Source, framing: Framing, out: Path) -> None:
    """Write every post with its topic, probability, language and set of copies."""
    with progress_bars() as progress:
        count = source.export(out, progress=progress, **framing)
    limits = describe_filters(filters_of(Request(request_id="", **framing)))  # type: ignore[arg-type]
    notices.info(f"Wrote {count:,} posts to {out}. {limits}".strip())
