import numpy as np
import pytest

from stream_app.engine.grid.cells import Cells
from stream_app.engine.grid.measures import peakiness, persistence, rankable


def test_significance_is_a_share_of_the_active_topics():
    # interval:  0    1
    # topic 0:  30*   4*
    # topic 1:  10*   .
    # topic 2:  60    9      (* = active)
    cells = Cells(*map(np.array, ([0, 0, 1, 2, 2], [0, 1, 0, 0, 1], [30, 4, 10, 60, 9], [1, 1, 1, 0, 0])))
    assert cells.significance().tolist() == [0.75, 1, 0.25, 0, 0]


def test_peakiness_and_persistence_worked_on_paper():
    # 2 0 10 4 0 4: the peak holds 10 of 20; the mean is 1 before it and 8/3 after.
    intervals, counts = np.array([0, 2, 3, 5]), np.array([2, 10, 4, 4])
    assert peakiness(counts) == 0.5
    assert persistence(intervals, counts, 0, 6) == pytest.approx(8 / 3)


def test_persistence_at_the_ends():
    assert persistence(np.array([3, 4]), np.array([9, 1]), 0, 6) is None
    assert persistence(np.array([4, 5]), np.array([1, 9]), 0, 6) == 0


def test_small_topics_are_not_ranked():
    assert rankable(10, mean_posts=50)
    assert not rankable(1, mean_posts=1)
    assert not rankable(50, mean_posts=1000)
