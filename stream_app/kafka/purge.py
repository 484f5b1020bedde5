"""Purging an event on Kafka: its topics start anew from the posts that stand.

The event is rebuilt in a temporary folder, purged there, and appended to NAME.assigned under a new stamp.
Deleting the records before that stamp is the one step that replaces the old event, so a kill loses nothing.
"""

import socket
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import msgspec
from kafka import OffsetAndMetadata, TopicPartition

from offline.base.errors import StreamGridError
from offline.base.folders import sole_writer
from offline.base.progress import Progress, notices, silent
from offline.pictures.cache import forget_pictures
from stream_app.kafka import topics
from stream_app.kafka.address import Layout, Role
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.intake import Intake, Logged
from stream_app.kafka.models import Models, edition_records, read_models
from stream_app.kafka.segments import Chunk, Place, encode_segment, make_segments
from stream_app.kafka.stamp import FORMAT, STAMP_KEY, Origin, empty_folder, folder_stamp, read_origin
from stream_app.kafka.wire import read_records
from stream_app.storage import purging
from stream_app.storage.catalog import CATALOG_KEY, PICTURE_PREFIX, value_key
from stream_app.storage.store import Store
from stream_app.storage.writer import Writer

_CHUNK_BYTES = 1_500_000
_RECORDS_A_TURN = 16
_ANSWERS: tuple[Role, ...] = ("rejected", "requests", "summaries", "replies", "bursts", "alerts")


def purge(url: str, folders: Sequence[Path] = (), progress: Progress = silent) -> None:
    """`folders` are workers' folders to empty, besides those that workers on this host have used."""
    cluster = Cluster(url)
    topics.existing_topics(cluster)
    topics.require_stopped(cluster)
    topics.create_topics(cluster, Layout())
    origin, models = read_origin(cluster), read_models(cluster)
    if not origin or not models.latest:
        raise StreamGridError(f"No worker of this release has run on {cluster.address}; run one, then purge.")
    with (
        tempfile.TemporaryDirectory(prefix="streamgrid-") as scratch,
        closing(Store(Path(scratch, "store"), create=True)) as store,
    ):
        intake = Intake(store, origin, models.latest)
        _read_event(cluster, intake, progress)
        topics.close_files(cluster, "posts")
        place, ends = _read_waiting_posts(cluster, intake)
        assert intake.writer
        intake.note_progress()
        forget_pictures(purging.purge(intake.writer))
        topics.require_stopped(cluster)
        _replace_event(cluster, origin, intake.writer)
        _replace_models(cluster, models, intake.writer)
    _drop_posts(cluster, place, ends)
    topics.renew_topics(cluster, _ANSWERS)
    _empty_folders(origin, models, folders)


def _read_event(cluster: Cluster, intake: Intake, progress: Progress) -> None:
    first, (end,) = intake.progress.next_offset, cluster.end_offsets("assigned").values()
    for records in _turns(cluster.records("assigned"), _RECORDS_A_TURN):
        intake.take(Logged(record.offset, record.key, record.value) for record in records)
        progress("Reading the event", intake.progress.next_offset - first, end - first)


def _read_waiting_posts(cluster: Cluster, intake: Intake) -> tuple[str, dict[int, int]]:
    """Do stage 1 for what no worker has, the removals among it too. Return the topic's id and its ends."""
    assert intake.writer and intake.writer.model
    with cluster.explained(), cluster.admin() as admin:
        topic_id = cluster.topic_ids(admin, "posts")["posts"] or ""
    ends = cluster.end_offsets("posts")
    done = dict.fromkeys(ends, 0) | intake.progress.absorbed_offsets(topic_id)

    def take(partition: int, records: list[Any], end: int) -> None:
        assert intake.writer and intake.writer.model
        lines = read_records(partition, [r.offset for r in records], [r.value for r in records])
        for segment in make_segments(
            intake.writer.model, Place(topic_id, partition), range(done[partition], end), lines
        ):
            intake.take([Logged(intake.progress.next_offset, *encode_segment(segment))])
        done[partition] = end

    for partition, own in groupby(cluster.records("posts", done, ends), lambda record: record.partition):
        for records in _turns(own, 1000):
            take(partition, records, records[-1].offset + 1)
    for partition in (partition for partition, end in ends.items() if done[partition] < end):
        take(partition, [], ends[partition])
    return topic_id, ends


def _replace_event(cluster: Cluster, origin: Origin, writer: Writer) -> None:
    stamp = msgspec.structs.replace(origin.stamp, format=FORMAT, purges=origin.stamp.purges + 1)
    with topics.new_file(cluster, "assigned"):
        offset = cluster.send("assigned", [msgspec.json.encode(stamp)], STAMP_KEY)
    cluster.send("assigned", map(msgspec.msgpack.encode, _chunks(writer)), b"chunk")
    topics.drop_records(cluster, "assigned", {0: offset})


def _chunks(writer: Writer) -> Iterator[Chunk]:
    """Yield the record without the derived data, which each worker makes again; the catalog last."""
    catalog, store = writer.catalog, writer.draft.store
    assert catalog.generation
    catalog = msgspec.structs.replace(
        catalog, generation=msgspec.structs.replace(catalog.generation, derived={})
    )
    for key in [*map(value_key, catalog.serials()), *store.keys(PICTURE_PREFIX), CATALOG_KEY]:
        value = msgspec.msgpack.encode(catalog) if key == CATALOG_KEY else store.get(key) or b""
        for start in range(0, max(len(value), 1), _CHUNK_BYTES):
            yield Chunk(key, value[start : start + _CHUNK_BYTES], start + _CHUNK_BYTES >= len(value))


def _replace_models(cluster: Cluster, models: Models, writer: Writer) -> None:
    latest = models.latest
    assert latest and writer.model
    edition = latest.followed_by(writer.model, latest.trained_at, learnt_here=latest.learnt_here)
    records = [*edition_records(edition), *map(msgspec.msgpack.encode, models.folders)]
    with topics.new_file(cluster, "models"):
        offset = cluster.send("models", records[:1])
    cluster.send("models", records[1:])
    topics.drop_records(cluster, "models", {0: offset})


def _drop_posts(cluster: Cluster, topic_id: str, ends: dict[int, int]) -> None:
    topic = cluster.address.topic("posts")
    with cluster.explained(), cluster.admin() as admin:
        read = {TopicPartition(topic, at): OffsetAndMetadata(end, topic_id, -1) for at, end in ends.items()}
        admin.alter_group_offsets(cluster.address.assigners, read)
    if topics.is_ours(cluster, "posts"):
        topics.drop_records(cluster, "posts", ends)
    else:
        notices.warning(
            f"StreamGrid did not create {topic}, so it still holds every post as it was sent. "
            "The event no longer needs those records; delete them with Kafka's own tools."
        )


def _empty_folders(origin: Origin, models: Models, named: Sequence[Path]) -> None:
    here = {Path(known.path) for known in models.folders if known.host == socket.gethostname()}
    for folder in here | set(named):
        stamp = folder_stamp(folder)
        if stamp and stamp.event == origin.stamp.event:
            with sole_writer(folder):
                empty_folder(folder)
        elif folder in named:
            notices.warning(f"{folder} is no worker's folder of this event, and is left as it is.")
    if others := sorted(f"{at.host}:{at.path}" for at in models.folders if at.host != socket.gethostname()):
        notices.warning(
            f"Delete the folders of the workers on other hosts, or start those workers, which empties them: "
            f"{', '.join(others)}."
        )


def _turns(records: Iterable[Any], size: int) -> Iterator[list[Any]]:
    rest = iter(records)
    while turn := list(islice(rest, size)):
        yield turn
