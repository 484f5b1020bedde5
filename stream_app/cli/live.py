"""What the commands that run until they are stopped have in common."""

import os
import signal
import sys
import time
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any, NoReturn

import click
import msgspec

import stream_app
from offline.base.progress import notices
from offline.posts.options import ReadOptions
from stream_app.cli import options
from stream_app.render import Format

sensitivity_option = click.option(
    "--sensitivity",
    type=float,
    default=1.0,
    show_default=True,
    help="From 0.1 to 5. Higher gives more alerts, and sooner.",
)


def alert_options(command: options.Command) -> options.Command:
    for option in (
        click.option(
            "--format", type=click.Choice(["table", "json", "md"]), default="table", show_default=True
        ),
        click.option(
            "--webhook",
            metavar="URL",
            envvar="STREAMGRID_WEBHOOK",
            show_envvar=True,
            help="Also post each alert there, as JSON that Slack accepts.",
        ),
        options.length_option(5, "posts of each such summary"),
        click.option(
            "--every", metavar="LENGTH", help="Also a summary of each stretch of this length, as 10m."
        ),
    ):
        command = option(command)
    return command


@contextmanager
def until_stopped() -> Iterator[None]:
    """Let Ctrl-C and SIGTERM end the process quietly."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        sys.stdout.flush()
        os._exit(0)  # all is committed and closed, but a thread may still wait on a silent pipe


def show_live(messages: Generator[msgspec.Struct, None, None], format: Format) -> None:
    with closing(messages):
        options.show(messages, format)


def follow_with_page(feed: Any, out: str, port: int | None, format: Format, **given: Any) -> NoReturn:
    """Follow a feed and serve the event's page, which stays after the feed has ended."""
    from stream_app.explorer.hosting import listen, serving
    from stream_app.explorer.title import title_of

    title = given.pop("title", None) or title_of(out)
    with ExitStack() as stack:
        listener = stack.enter_context(listen(port=port))
        address = ""

        def serve() -> None:
            nonlocal address
            source = stack.enter_context(stream_app.open(out, tz=given.get("reading", ReadOptions()).tz))
            address = stack.enter_context(serving(source, title=title, port=listener))
            notices.info(f"The live page is at {address}")

        show_live(stream_app.follow(feed, out, on_open=serve, **given), format)
        notices.info(f"The posts have ended. The page stays at {address} until Ctrl-C.")
        while True:
            time.sleep(3600)
