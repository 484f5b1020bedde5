"""`streamgrid train`"""

from pathlib import Path

import click

from offline.base.progress import notices
from offline.posts.options import ReadOptions
from offline.training.options import TrainOptions
from stream_app.cli.reading import reading_options
from stream_app.cli.terminal import progress_bars
from stream_app.cli.training import training_options


@click.command("train")
@click.argument("files", nargs=-1, required=True)
@click.option(
    "--out", required=True, type=click.Path(path_type=Path), metavar="MODEL", help="The model folder."
)
@training_options
@reading_options
def command(files: tuple[str, ...], out: Path, training: TrainOptions, reading: ReadOptions) -> None:
    """Learn an event's vocabulary and topics from its posts."""
    from offline.training.job import train_model

    with progress_bars() as progress:
        model = train_model(files, out, reading=reading, training=training, progress=progress)
    notices.info(
        f"Saved the model {model.fingerprint} to {out}: "
        f"posts {model.settings.posts:,}, terms {len(model.terms):,}, topics {model.topic_count}."
    )
