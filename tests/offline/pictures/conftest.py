import polars as pl
import pytest

from offline.pictures.gather import gather
from offline.pictures.options import PictureOptions
from offline.posts.post import SCHEMA, Batch


@pytest.fixture
def gathered(tmp_path, monkeypatch, caplog):
    """Gathers one batch for each list of media, with an empty cache; gives the digests and the pictures."""
    monkeypatch.setenv("STREAMGRID_CACHE", str(tmp_path / "cache"))
    caplog.set_level("INFO", "streamgrid")

    def run(*media, folder=None, **options):
        posts = [{"id": "1", "time_us": 0, "text": "", "media": names} for names in media]
        digests, pictures = [], {}
        for item in gather(
            [Batch(pl.DataFrame([p], SCHEMA), [], folder) for p in posts], PictureOptions(**options)
        ):
            if isinstance(item, Batch):
                assert item.posts.schema == SCHEMA
                digests += item.posts["digests"].to_list()
                assert set(filter(None, digests[-1] or [])) <= pictures.keys()
            else:
                assert item.digest not in pictures
                pictures[item.digest] = item
        return digests, pictures

    return run
