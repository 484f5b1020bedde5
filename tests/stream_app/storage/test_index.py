import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream_app.storage import index
from stream_app.storage.catalog import value_key
from stream_app.storage.values import Cache, Values

KEYS = st.integers(0, 40) | st.integers(2**64 - 3, 2**64 - 1)


@pytest.fixture(scope="module", autouse=True)
def small_pages():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(index, "PAGE_ENTRIES", 8)
        yield


def filled(batches):
    """Return an index whose values count the keys, and all the pages that were written."""
    pages, count = {}, 0
    keys = index.KeyIndex([], Values(pages.get, Cache()))

    def put(packed):
        pages[value_key(len(pages) + 1)] = packed
        return len(pages)

    for batch in batches:
        keys.add(np.array(batch, np.uint64), np.arange(count, count + len(batch)), put)
        count += len(batch)
    return keys, pages


@given(st.lists(st.lists(KEYS, max_size=30), max_size=12), st.lists(KEYS, max_size=20))
def test_every_value_of_a_key_is_found_once(batches, asked):
    added = [key for batch in batches for key in batch]
    places, values = filled(batches)[0].find(np.array(asked, np.uint64))
    wanted = [(at, value) for at, key in enumerate(asked) for value, own in enumerate(added) if own == key]
    assert sorted(zip(places.tolist(), values.tolist(), strict=True)) == wanted


def test_rising_keys_are_written_once():
    _, pages = filled(np.arange(800).reshape(-1, 16).tolist())
    assert len(pages) == 100
