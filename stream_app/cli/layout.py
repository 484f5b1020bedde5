"""The options of the commands that create an event's topics."""

import functools
from collections.abc import Callable
from typing import Any

import click

from stream_app.kafka.address import USUAL_LAYOUT, Layout


def layout_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add --partitions and --replication, and pass them as `layout`."""

    @click.option(
        "--partitions",
        type=click.IntRange(1, 1000),
        default=USUAL_LAYOUT.partitions,
        show_default=True,
        help="Of a new NAME.posts: the most workers that can share the work.",
    )
    @click.option(
        "--replication", type=click.IntRange(1), help="Copies of new topics.  [default: 3, or all brokers]"
    )
    @functools.wraps(command)
    def run(*, partitions: int, replication: int | None, **given: Any) -> None:
        command(layout=Layout(partitions=partitions, replication=replication), **given)

    return run
