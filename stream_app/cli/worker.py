import logging
import os
import signal
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from offline.base.progress import notices
from stream_app.cli.layout import layout_options
from stream_app.cli.live import sensitivity_option


@click.command()
@click.argument("url", metavar="kafka://HOST:PORT/NAME")
@click.option(
    "--model",
    type=click.Path(path_type=Path),
    help="A folder from `train`. Without one, a new event trains its own as it grows.",
)
@click.option(
    "--data-dir", "folder", type=click.Path(path_type=Path), required=True, help="This worker's own folder."
)
@sensitivity_option
@layout_options
@click.option(
    "--metrics-port", type=click.IntRange(1, 65535), help="Serve /metrics and /health on this port."
)
@click.option("--metrics-host", default="127.0.0.1", show_default=True, help="The address to serve them on.")
@click.option("--verbose", is_flag=True, help="Also log what Faust and the Kafka clients do.")
def command(url: str, model: Path | None, verbose: bool, **options: Any) -> None:
    """Assign topics, keep the grid and answer requests, on Kafka. Start more to scale."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # until the worker sets its own
    with suppress(KeyboardInterrupt):
        from offline.model.folder import load_model
        from stream_app.kafka.worker import WorkerOptions, run_worker

        for handler in notices.handlers:
            handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%dT%H:%M:%S%z"))
        logging.basicConfig(level=logging.INFO if verbose else logging.CRITICAL + 1)
        run_worker(url, load_model(model) if model else None, WorkerOptions(**options))
        os._exit(0)  # all is stopped, except perhaps a thread with a costly request that nobody awaits
