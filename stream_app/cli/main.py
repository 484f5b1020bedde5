"""The `streamgrid` command: finds a subcommand, and turns what a user can fix into one sentence."""

import atexit
import gc
import importlib
import io
import logging
import sys

import click

from offline.base.errors import StreamGridError
from offline.base.progress import notices
from stream_app.cli.terminal import NoticeHandler, plain

COMMANDS = (
    *("demo", "inspect", "train", "build"),
    *("summarize", "status", "topics", "bursts", "posts", "trace", "export", "compare", "study"),
    *("explore", "report"),
    *("remove", "purge", "retrain"),
    *("follow", "worker", "replay", "watch", "delete"),
)
"""Each is the `command` of the module of that name, which imports heavy libraries only when it runs."""


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"stream_app.cli.{cmd_name}").command
        return command


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="streamgrid")
def streamgrid() -> None:
    """Find the few posts that tell what happened in any time frame of an event.

    SOURCE is a file of posts, an event folder, or kafka://HOST:PORT/NAME.
    """


def main() -> None:
    gc.set_threshold(100_000)  # imports and batches make many objects, and little garbage
    atexit.register(gc.freeze)  # nor need the interpreter look through them as it ends
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    notices.addHandler(NoticeHandler())
    notices.setLevel(logging.INFO)
    notices.propagate = False
    try:
        streamgrid(prog_name="streamgrid", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.ClickException as error:  # click itself would put the usage first
        click.echo(f"Error: {plain(error.format_message())}", err=True)
        sys.exit(error.exit_code)
    except click.Abort:
        sys.exit(130)
    except StreamGridError as error:
        sys.exit(f"Error: {plain(str(error))}")
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        sys.exit(plain(f"Error: {error.strerror or error}{place}; fix that and run the command again."))
