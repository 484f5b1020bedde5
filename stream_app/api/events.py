"""The ways into an event from Python. Each imports the heavy libraries only when it is called."""

from __future__ import annotations

import os
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from offline.base.progress import Progress, silent
from offline.base.times import find_zone
from offline.pictures.options import PictureOptions
from offline.posts.options import ReadOptions
from offline.training.options import TrainOptions
from stream_app.api.source import Source
from stream_app.protocol import Status

if TYPE_CHECKING:
    from offline.posts.readers import Input
    from stream_app.api.inspection import Inspection

    Inputs = Input | list[Input] | tuple[Input, ...]

Folder = str | os.PathLike[str]


def open(
    source: Inputs,
    *,
    tz: str | None = None,
    model: Folder | None = None,
    reading: ReadOptions = ReadOptions(),
    training: TrainOptions = TrainOptions(),
    picturing: PictureOptions = PictureOptions(),
    progress: Progress = silent,
) -> Source:
    """Open an event folder or kafka://HOST:PORT/NAME; or build exports or a data frame on the spot.

    `tz` is the zone in which zoneless times are read and all times are shown. The other options
    matter only for a source that has to be built, as in `build`.
    """
    reading = _in_zone(reading, tz)
    inputs = _listed(source)
    only = os.fspath(inputs[0]) if len(inputs) == 1 and isinstance(inputs[0], str | os.PathLike) else None
    if only is not None and only.startswith("kafka:"):
        from stream_app.kafka.client import KafkaDriver

        return Source(KafkaDriver(only), reading.tz)

    from stream_app.storage.folder.embedded import EmbeddedDriver
    from stream_app.storage.folder.manifest import MANIFEST

    if only is not None and Path(only, MANIFEST).is_file():
        return Source(EmbeddedDriver(Path(only), progress=progress), reading.tz)
    scratch = tempfile.TemporaryDirectory(prefix="streamgrid-")
    try:
        event = Path(scratch.name, "event")
        build(
            inputs,
            event,
            model=model,
            reading=reading,
            training=training,
            picturing=picturing,
            progress=progress,
        )
        return Source(EmbeddedDriver(event, on_close=scratch.cleanup), reading.tz)
    except BaseException:
        scratch.cleanup()
        raise


def build(
    inputs: Inputs,
    out: Folder,
    *,
    model: Folder | None = None,
    reading: ReadOptions = ReadOptions(),
    training: TrainOptions = TrainOptions(),
    picturing: PictureOptions = PictureOptions(),
    progress: Progress = silent,
) -> None:
    """Fill the event folder `out`, training a model unless given one. An existing event gains posts."""
    from offline.model.folder import load_model
    from stream_app.storage.folder.building import build_event

    given = None if model is None else load_model(Path(model))
    build_event(
        _listed(inputs),
        Path(out),
        model=given,
        reading=reading,
        training=training,
        picturing=picturing,
        progress=progress,
    )


def train(
    inputs: Inputs,
    out: Folder,
    *,
    reading: ReadOptions = ReadOptions(),
    training: TrainOptions = TrainOptions(),
    progress: Progress = silent,
) -> None:
    """Train a model and write it to the folder `out`."""
    from offline.training.job import train_model

    train_model(_listed(inputs), Path(out), reading=reading, training=training, progress=progress)


def inspect(
    inputs: Inputs, *, reading: ReadOptions = ReadOptions(), progress: Progress = silent
) -> Inspection:
    """Tell what would be read from the inputs: the counts, the fields taken and every skipped row."""
    from stream_app.api import inspection

    return inspection.inspect(_listed(inputs), reading, progress)


def replay(inputs: Inputs, url: str, **options: Any) -> Status | None:
    """Publish posts to kafka://HOST:PORT/NAME. The options are those of `stream_app.kafka.replay.replay`."""
    from stream_app.kafka.replay import replay

    return replay(inputs, url, **options)


def _listed(inputs: Inputs) -> list[Input]:
    return list(inputs) if isinstance(inputs, list | tuple) else [inputs]


def _in_zone(reading: ReadOptions, tz: str | None) -> ReadOptions:
    return replace(reading, tz=find_zone(tz or reading.tz).key)
