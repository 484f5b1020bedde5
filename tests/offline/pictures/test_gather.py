import os
import subprocess
import sys

import pytest

from offline.pictures import features
from offline.pictures.limits import MAX_BYTES
from tests.pictures import drawing, encoded


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "export"
    (folder / "media").mkdir(parents=True)
    for name, seed in (("media/a.jpg", 0), ("media/copy of a.jpg", 0), ("b.jpg", 1), ("../outside.jpg", 2)):
        (folder / name).write_bytes(encoded(drawing(seed)))
    return folder


def test_each_content_comes_once_however_it_is_named(gathered, folder):
    names = ["media/copy of a.jpg", "media\\a.jpg", "./media/../media/a.jpg", str(folder / "media/a.jpg")]
    digests, pictures = gathered(
        ["media/a.jpg", "b.jpg", "https://example.org/c.jpg"], [], names, folder=folder
    )
    a, b = pictures
    assert digests == [[a, b, None], None, [a] * 4]


def test_no_path_leads_out_of_the_media_folder(gathered, folder, caplog):
    (folder / "link.jpg").symlink_to(folder.parent / "outside.jpg")
    (folder / "up").symlink_to(folder.parent)
    names = [
        "../outside.jpg",
        "..\\outside.jpg",
        str(folder.parent / "outside.jpg"),
        "link.jpg",
        "up/outside.jpg",
    ]
    assert gathered(names, folder=folder) == ([[""] * 5], {})
    assert "5 outside the media folder" in caplog.text


def test_the_media_folder_replaces_the_folder_of_the_export(gathered, folder):
    digests, pictures = gathered(["a.jpg", "../b.jpg"], folder=folder, media_folder=folder / "media")
    assert digests == [[*pictures, ""]]


def test_posts_from_no_folder_open_no_file(gathered, folder, monkeypatch, caplog):
    monkeypatch.chdir(folder)
    assert gathered(["b.jpg"]) == ([None], {})
    assert "--media-folder" in caplog.text


def test_bad_pictures_are_counted_once_and_passed_over(gathered, folder, caplog):
    (folder / "cut.jpg").write_bytes(encoded(drawing(0))[:100])
    (folder / "empty.jpg").touch()
    (folder / "huge.jpg").touch()
    os.truncate(folder / "huge.jpg", MAX_BYTES + 1)
    os.mkfifo(folder / "pipe.jpg")
    (folder / "loop.jpg").symlink_to("loop.jpg")
    bad = ["cut.jpg", "empty.jpg", "huge.jpg", "pipe.jpg", "loop.jpg", "gone.jpg", "media", "a\0", "a" * 5000]
    digests, pictures = gathered(bad, ["gone.jpg", "b.jpg"], folder=folder)
    assert digests == [[""] * 9, ["", *pictures]]
    assert all(part in caplog.text for part in ("9 of 10 pictures", "2 corrupt", "1 too large ('huge.jpg')"))


def test_features_are_cached_by_content(gathered, folder, monkeypatch):
    first = gathered(["media/a.jpg"], folder=folder)
    monkeypatch.delattr(features, "describe")
    assert gathered(["media/copy of a.jpg"], folder=folder) == first


def test_a_damaged_or_unwritable_cache_changes_nothing(gathered, folder, tmp_path, monkeypatch):
    first = gathered(["b.jpg"], folder=folder)
    (entry,) = (tmp_path / "cache").glob("*/*/*")
    entry.write_bytes(entry.read_bytes()[:-9] + bytes(9))
    assert gathered(["b.jpg"], folder=folder) == first
    monkeypatch.setenv("STREAMGRID_CACHE", str(folder / "b.jpg"))
    assert gathered(["b.jpg"], folder=folder) == first


def test_the_libraries_for_pictures_load_only_when_needed():
    code = "import sys, offline.pictures; print({'cv2', 'PIL', 'aiohttp'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
