"""Opens the pictures that posts name: files beside the export and, if asked, addresses."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import polars as pl
import xxhash

from offline.picture import Picture
from offline.picture_options import PictureOptions
from offline.posts import Batch
from offline.progress import Progress, silent


def gather(
    batches: Iterable[Batch], options: PictureOptions, progress: Progress = silent
) -> Iterator[Batch | Picture]:
    """Fill each batch's `digests`, and yield each distinct picture once, before its first batch."""
    seen: set[str] = set()
    for batch in batches:
        folder = options.media_folder or batch.folder
        names = batch.posts["media"].explode().drop_nulls().unique(maintain_order=True)
        names = names.filter(~names.str.contains("://"))
        if folder is None or names.is_empty():
            yield batch
            continue
        digests = dict.fromkeys(names, "")
        for name in names:
            path = (folder / name).resolve()
            if path.is_relative_to(folder.resolve()) and path.is_file():
                digest = digests[name] = xxhash.xxh3_128_hexdigest(path.read_bytes())
                if digest not in seen:
                    seen.add(digest)
                    yield Picture(digest, b"", b"")
        found = pl.col("media").list.eval(pl.element().replace_strict(digests, default=None))
        yield replace(batch, posts=batch.posts.with_columns(digests=found))
