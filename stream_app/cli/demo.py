from pathlib import Path

import click

from offline.base.progress import notices
from stream_app.cli import live, options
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
@click.option("--live", "is_live", is_flag=True, help="Play it in a minute, with alerts and a live page.")
@click.option("--port", type=click.IntRange(0, 65535), help="The live page's port.  [default: 8642, if free]")
@options.format_option
def command(out: Path, seed: int, is_live: bool, port: int | None, format: Format) -> None:
    """Make up a film festival, build it, and print summaries."""
    from stream_app.demo import write_festival
    from stream_app.demo.run import EVENT, LIVE_SPEED, REPORT, TITLE, demo_folder, run_demo

    if is_live:
        with live.until_stopped(), demo_folder(out):
            posts = write_festival(out, seed).posts
            notices.info("Five days of made-up posts follow in a minute, with an alert for each moment.")
            live.follow_with_page(posts, str(out / EVENT), port, format, title=TITLE, speed=LIVE_SPEED)
    with progress_bars() as progress:
        summaries = run_demo(out, seed, progress)
    options.show(summaries, format)
    notices.info("\nOpen %s in a browser, or try:  streamgrid explore %s", out / REPORT, out / EVENT)
