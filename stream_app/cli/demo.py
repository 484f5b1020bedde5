from pathlib import Path

import click

from offline.base.progress import notices
from stream_app.cli import options
from stream_app.cli.terminal import progress_bars
from stream_app.render import Format


@click.command()
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    default="streamgrid-demo",
    show_default=True,
    help="The folder for its posts, its event and its report.",
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@options.format_option
def command(out: Path, seed: int, format: Format) -> None:
    """Make up a film festival, build it, and print summaries."""
    from stream_app.demo.run import EVENT, REPORT, run_demo

    with progress_bars() as progress:
        summaries = run_demo(out, seed, progress)
    options.show(summaries, format)
    notices.info("\nOpen %s in a browser, or try:  streamgrid explore %s", out / REPORT, out / EVENT)
