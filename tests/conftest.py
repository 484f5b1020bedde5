import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def picture_cache(tmp_path_factory):
    os.environ["STREAMGRID_CACHE"] = str(tmp_path_factory.mktemp("cache"))
