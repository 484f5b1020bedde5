import click

from offline.base.progress import notices
from offline.training.options import TrainOptions
from stream_app.cli.options import changeable
from stream_app.cli.terminal import progress_bars
from stream_app.cli.training import training_options


@click.command()
@click.argument("source", metavar="SOURCE")
@training_options
def command(source: str, training: TrainOptions) -> None:
    """Train a new model on the event's own posts, in place. Questions are answered meanwhile."""
    with progress_bars() as progress, changeable(source, progress) as event:
        event.retrain(training, progress=progress)
        status = event.status()
    notices.info(
        f"{source} has model {status.model['fingerprint']} now, with {status.model['topics']} topics; "
        f"{status.assigned:,} of {status.posts:,} posts are assigned."
    )
