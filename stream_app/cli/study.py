"""`streamgrid study`"""

from pathlib import Path

import click

from offline.base.errors import StreamGridError
from offline.base.progress import notices
from offline.posts.options import ReadOptions
from offline.training.options import POOLINGS
from stream_app.cli.options import format_option
from stream_app.cli.reading import reading_options
from stream_app.cli.terminal import progress_bars
from stream_app.cli.training import seed_option, stop_words_option, topic_count
from stream_app.render import Format, render_sheet
from stream_app.render.formats import Sheet

_FIELDS = ("pooling", "documents", "topics", "perplexity", "coherence", "similarity", "empty", "chosen")


def _listed(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> list[str]:
    return " ".join(values).lower().replace(",", " ").split()


@click.command("study")
@click.argument("files", nargs=-1, required=True)
@click.option(
    "--pooling",
    metavar="NAME,...",
    multiple=True,
    callback=_listed,
    help=f"Some of {', '.join(POOLINGS)}.  [default: all that can work]",
)
@click.option(
    "--topics",
    metavar="N,...",
    multiple=True,
    callback=_listed,
    help="The numbers of topics to try.  [default: by the event's size]",
)
@click.option(
    "--plot",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Also draw the curves, in a .png, .svg or .pdf file.",
)
@seed_option
@stop_words_option
@format_option
@reading_options
def command(
    files: tuple[str, ...],
    pooling: list[str],
    topics: list[str],
    plot: Path | None,
    seed: int,
    stop_words: tuple[str, ...],
    format: Format,
    reading: ReadOptions,
) -> None:
    """Compare poolings and numbers of topics, as the paper does."""
    counts = [topic_count(text) for text in topics if text != "auto"]
    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise StreamGridError(f"Cannot draw the plot in {plot}; name a .png, .svg or .pdf file.")
    if plot and not plot.parent.is_dir():
        raise StreamGridError(f"There is no folder {plot.parent} for the plot; make it first.")
    from offline.posts.readers import read
    from offline.training.corpus import collect

    with progress_bars() as progress:
        posts = collect(read(files, reading, progress))
        from offline.training import study

        findings = study.study(
            posts, poolings=pooling, topics=counts, seed=seed, stop_words=stop_words, progress=progress
        )
    sheet = Sheet(
        objects=findings,
        fields=_FIELDS,
        records=[[getattr(finding, field) for field in _FIELDS] for finding in findings],
        title="Poolings and numbers of topics, on held-out posts",
        columns=_FIELDS,
        rows=[
            [
                f.pooling,
                f.documents,
                f.topics,
                round(f.perplexity),
                f"{f.coherence:.2f}",
                f"{f.similarity:.4f}",
                f"{f.empty:.0%}",
                "*" * f.chosen,
            ]
            for f in findings
        ],
        notes=[
            "Higher coherence is better, and lower in the rest. * marks each pooling's best number of topics."
        ],
    )
    click.echo(render_sheet(sheet, format), nl=False)
    if plot:
        study.plot(findings, plot)
        notices.info(f"Drew the curves in {plot}.")
