import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from stream_app.engine.grid.columns import time_order


@given(st.lists(st.tuples(*[st.integers(0, 4)] * 3), max_size=30))
def test_posts_are_ordered_by_time_id_and_version(posts):
    order = time_order(*np.array(posts, np.int64).reshape(-1, 3).T)
    assert order.tolist() == sorted(range(len(posts)), key=posts.__getitem__)
