"""Writing an export's pages to a file, in bounded memory."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from operator import attrgetter
from pathlib import Path

import msgspec

from offline.base.errors import StreamGridError
from offline.base.progress import Progress
from stream_app.protocol import Export, ExportedPost
from stream_app.spreadsheets import BYTE_ORDER_MARK, csv_lines

_PAGES_A_GROUP = 32


def write_export(pages: Iterable[Export], out: Path, progress: Progress) -> int:
    write = _WRITERS.get(out.suffix.lower())
    if write is None or out.is_dir():
        raise StreamGridError(f"{out} names no format; end a file's name in .parquet, .csv or .jsonl.")
    if not out.parent.is_dir():
        raise StreamGridError(f"There is no folder {out.parent}; make it, or name another.")
    count = 0

    def counted() -> Iterator[Export]:
        nonlocal count
        for page in pages:
            yield page
            count += len(page.posts)
            progress("Exporting", count, None)

    with tempfile.TemporaryDirectory(prefix=f".{out.name}.", dir=out.parent) as scratch:
        write(counted(), partial := Path(scratch, "whole"))
        partial.replace(out)
    return count


def _json_lines(pages: Iterator[Export], path: Path) -> None:
    with path.open("wb") as file:
        file.writelines(msgspec.json.Encoder().encode_lines(page.posts) for page in pages)


def _csv(pages: Iterator[Export], path: Path) -> None:
    fields = attrgetter(*ExportedPost.__struct_fields__[:-1])  # all but `media`
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(BYTE_ORDER_MARK + csv_lines([ExportedPost.__struct_fields__]))
        for page in pages:
            file.write(csv_lines((*fields(post), " ".join(post.media)) for post in page.posts))


def _parquet(pages: Iterator[Export], path: Path) -> None:
    """polars writes a file only whole, or from other files."""
    import polars as pl

    parts: list[Path] = []
    while group := list(islice(pages, _PAGES_A_GROUP)):
        zone, schema = group[0].tz, msgspec.structs.replace(group[0], posts=[]).to_polars().schema
        lines = b"".join(msgspec.json.Encoder().encode_lines(page.posts) for page in group)
        texts = dict(schema) | {"time": pl.String}
        posts = pl.read_ndjson(lines, schema=texts) if lines else pl.DataFrame(schema=texts)
        times = (
            pl.col("time").str.to_datetime("%+", time_unit="us", time_zone="UTC").dt.convert_time_zone(zone)
        )
        parts.append(path.with_name(f"{len(parts)}.parquet"))
        posts.with_columns(times).write_parquet(parts[-1], compression="lz4")
    pl.scan_parquet(parts, glob=False).sink_parquet(path)


_WRITERS: dict[str, Callable[[Iterator[Export], Path], None]] = {
    ".parquet": _parquet,
    ".csv": _csv,
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
}
