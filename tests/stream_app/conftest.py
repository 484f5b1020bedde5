import subprocess
import sys

import pytest

import stream_app
from tests.streams import Stream


@pytest.fixture(scope="session")
def regatta(tmp_path_factory):
    """A folder with `posts.jsonl`, an hour with two moments, and its `event`."""
    folder = tmp_path_factory.mktemp("regatta")
    stream = Stream().chatter()
    stream.moment("capsize", 20, "Norwegian boat capsizes near northern buoy crew rescued", voices=200)
    stream.moment("record", 40, "Kenyan rower Achieng breaks course record by nine seconds", voices=100)
    stream_app.build(stream.write(folder / "posts.jsonl"), folder / "event")
    return folder


@pytest.fixture(scope="session")
def streamgrid():
    """Run the command as a user would, and return the finished process."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "stream_app", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, **options)

    return run
