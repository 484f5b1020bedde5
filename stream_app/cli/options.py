"""What the commands that ask about an event have in common."""

import functools
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click
import msgspec

import stream_app
from offline.base.errors import StreamGridError
from offline.base.progress import Progress
from stream_app.api.source import Framing, Source
from stream_app.cli.picturing import picture_options
from stream_app.cli.reading import reading_options
from stream_app.cli.terminal import progress_bars
from stream_app.cli.training import training_options
from stream_app.protocol import MAX_LENGTH, METHODS, Request
from stream_app.render import FORMATS, Format, render_all
from stream_app.spreadsheets import BYTE_ORDER_MARK

Command = Callable[..., None]

format_option = click.option("--format", type=click.Choice(FORMATS), default="table", show_default=True)
method_option = click.option("--method", type=click.Choice(METHODS), default="moments", show_default=True)
model_option = click.option(
    "--model", type=click.Path(path_type=Path), help="Use this model instead of training one."
)


def length_option(default: int, what: str) -> Callable[[Command], Command]:
    bounds = click.IntRange(1, MAX_LENGTH)
    return click.option(
        "-n", "--length", type=bounds, default=default, show_default=True, help=f"The most {what}."
    )


def source_argument(command: Command) -> Command:
    """Add SOURCE and the options for building it on the spot; pass it, open, as `source`. Apply it first."""

    @click.argument("sources", metavar="SOURCE", nargs=-1, required=True)
    @model_option
    @training_options
    @reading_options
    @picture_options
    @functools.wraps(command)
    def run(*, sources: tuple[str, ...], **given: Any) -> None:
        options = {name: given.pop(name) for name in ("model", "reading", "training", "picturing")}
        if not sources[0].startswith("kafka:"):  # whose client need not load the engine
            _check_frame(given.get("framing", {}), options["reading"].tz)
        with progress_bars() as progress:
            source = stream_app.open(sources, progress=progress, **options)
        with source:
            command(source=source, **given)

    return run


def frame_options(command: Command) -> Command:
    """Add the options that narrow a question, and pass them as `framing`."""

    @click.option(
        "--from", "since", metavar="TIME", help="The frame's start, such as 2013-01-27T02:00, or 14:00."
    )
    @click.option("--to", "until", metavar="TIME", help="Its end, which is not part of it.")
    @click.option("--topic", type=click.IntRange(0), help="Only this topic's posts.")
    @click.option(
        "--scale", metavar="STEP", help="The grid's interval, from 1s to 365d.  [default: by the frame]"
    )
    @click.option("--pictures", is_flag=True, help="Only posts with pictures, and each picture once.")
    @click.option("--last", metavar="LENGTH", help="The frame that ends at the latest post, such as 30m.")
    @click.option(
        "--match", metavar="QUERY", help='Only posts that match: words, OR, -word, "a phrase", prefix*.'
    )
    @click.option("--author", metavar="NAME", multiple=True, help="Only this author's posts. Repeatable.")
    @click.option(
        "--not-author", metavar="NAME", multiple=True, help="None of this author's posts. Repeatable."
    )
    @click.option("--lang", metavar="CODE", multiple=True, help="Only posts in this language. Repeatable.")
    @functools.wraps(command)
    def run(*, since: str | None, until: str | None, **given: Any) -> None:
        framing = {name: given.pop(name) for name in Framing.__annotations__ if name not in ("start", "end")}
        command(framing=framing | {"start": since, "end": until}, **given)

    return run


def changeable(source: str, progress: Progress) -> Source:
    """Open an event that outlasts the command. A file would be built on the spot, and the change lost."""
    if not source.startswith("kafka:") and not Path(source, "event.json").is_file():
        raise StreamGridError(
            f"{source} is no event folder or Kafka address; make one with `streamgrid build`."
        )
    return stream_app.open(source, progress=progress)


def show(replies: Iterable[msgspec.Struct], format: Format) -> None:
    for text in render_all(replies, format):
        click.echo(text.removeprefix(BYTE_ORDER_MARK) if sys.stdout.isatty() else text, nl=False)


def _check_frame(framing: dict[str, Any], tz: str) -> None:
    """Refuse a bad frame or filter before a file is trained on."""
    from stream_app.engine.answers.framing import check_request

    check_request(Request(request_id="", tz=tz, **framing))
