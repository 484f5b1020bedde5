"""The options of every command that trains a model."""

import functools
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from offline.base.errors import StreamGridError
from offline.training.options import MAX_TOPICS, POOLINGS, TrainOptions

seed_option = click.option("--seed", type=int, default=0, help="The same seed gives the same model.")
stop_words_option = click.option(
    "--stop-words",
    metavar="FILE|WORDS",
    multiple=True,
    callback=lambda context, parameter, values: _stop_words(values),
    help="More words to ignore: a UTF-8 file of them, or a list such as sundance,festival.",
)


def topic_count(text: str) -> int:
    if not text.strip().isdecimal():
        raise StreamGridError(f"--topics {text} is no number of topics; give 1 to {MAX_TOPICS}, or auto.")
    return int(text)


def _stop_words(values: tuple[str, ...]) -> tuple[str, ...]:
    words = []
    for value in values:
        if os.path.isfile(value) or re.search(r"[/\\]|\.(txt|csv)$", value):  # noqa: PTH113 (never raises)
            try:
                value = Path(value).read_text(encoding="utf-8-sig")
            except UnicodeDecodeError:
                raise StreamGridError(f"The stop words in {value} are not UTF-8; save them so.") from None
        words += re.findall(r"[^\s,;]+", value)
    return tuple(words)


def training_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options, and pass them on as the one keyword argument `training`."""

    @click.option(
        "--pooling",
        type=click.Choice(("auto", *POOLINGS), case_sensitive=False),
        default="auto",
        help="How posts are merged into documents for LDA. The default suits the posts.",
    )
    @click.option("--topics", metavar="N|auto", default="auto", help="The number of topics. [default: auto]")
    @seed_option
    @stop_words_option
    @functools.wraps(command)
    def wrapper(*, pooling: str, topics: str, seed: int, stop_words: tuple[str, ...], **others: Any) -> None:
        count = None if topics.lower() == "auto" else topic_count(topics)
        training = TrainOptions(pooling=pooling, topics=count, seed=seed, stop_words=stop_words)
        command(training=training, **others)

    return wrapper
