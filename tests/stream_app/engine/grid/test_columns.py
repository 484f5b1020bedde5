import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from stream_app.engine.grid.columns import FIELDS, Columns, time_order
from tests.columns import columns


@given(st.lists(st.tuples(*[st.integers(0, 4)] * 3), max_size=30))
def test_posts_are_ordered_by_time_id_and_version(posts):
    order = time_order(*np.array(posts, np.int64).reshape(-1, 3).T)
    assert order.tolist() == sorted(range(len(posts)), key=posts.__getitem__)


def test_taken_posts_do_not_keep_their_block_in_memory():
    taken = Columns.decode(columns([0, 1, 2], [[1], [2, 3], []]).encode()).take(np.array([1]))
    assert taken.terms.tolist() == [2, 3]
    assert all(getattr(taken, name).base is None for name in FIELDS)
