from math import sqrt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream_app.engine.grid.bursts import DEV, GUARDED, MEAN, PUBLISHED, detect
from tests.columns import START, bursts_of, columns, frame_of, timeline_bursts

both = pytest.mark.parametrize("detector", [PUBLISHED, GUARDED], ids=["published", "guarded"])


def finished_timeline(counts, detector):
    """The detector as the method describes it, over every interval of a finished timeline."""
    tau, min_posts, guarded = detector
    first = counts[:5]
    if guarded:
        mean, dev = sorted(first)[min(1, len(first) - 1)], 0
    else:
        mean, dev = first[0], sum(abs(c - sum(first) / len(first)) / len(first) for c in first)
    windows, is_open, climbing, base = [], False, False, 0
    for j in range(0 if guarded else 1, len(counts)):
        count, previous, noise = counts[j], counts[j - 1] if j else 0, sqrt(max(mean, 1))
        far = count - mean > tau * max(dev, noise) if guarded else abs(count - mean) > tau * dev
        climbing = climbing and count > previous
        if not climbing and far and count > previous and count >= min_posts:
            if windows:
                windows[-1][1] = min(windows[-1][1], j - 1)
            windows.append([max(j - 1, 0), j])
            is_open, climbing, base = True, True, previous
        elif not climbing and (count <= base or (guarded and count - mean <= noise)):
            is_open = False
        if is_open:
            windows[-1][1] = j + 1
        dev = abs(count - mean) / 8 + dev * 7 / 8
        mean = count / 8 + mean * 7 / 8
    return [tuple(window) for window in windows]


def test_the_update_worked_on_paper():
    # Counts 8 8 8 8 8 16 0 0 8. After 16: dev = 8/8 = 1, mean = 9.
    # The two empty intervals: dev = 9/8 + 7/8 = 2, mean = 63/8; dev = 63/64 + 7/4, mean = 441/64.
    # Then 8: dev = (71/64)/8 + (175/64)·7/8, mean = 1 + (441/64)·7/8.
    states = np.zeros((7, 5))
    intervals, counts = np.array([0, 1, 2, 3, 4, 5, 8]), np.array([8, 8, 8, 8, 8, 16, 8])
    detect(intervals, counts, states, np.array([[0, 0, 7]]), 0, 5, *PUBLISHED)
    assert states[5, [MEAN, DEV]].tolist() == [9, 1]
    assert states[6, [MEAN, DEV]].tolist() == [1 + 441 * 7 / 512, (71 + 175 * 7) / 512]


@both
@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        pytest.param([5, 5, 5, 5, 5, 5, 40, 5, 5], [(5, 7)], id="a spike of one interval"),
        pytest.param([5, 5, 5, 5, 5, 5, 40, 40, 40, 5], [(5, 9)], id="a flat top"),
        pytest.param([0, 0, 0, 0, 0, 0, 50, 30, 20, 0], [(5, 9)], id="born at its peak"),
        pytest.param([5, 5, 5, 5, 5, 5, 20, 60], [(5, 8)], id="still open at the end"),
        pytest.param([7] * 12, [], id="zero deviation"),
        pytest.param([5, 5, 5, 5, 5, 5, 40, 20, 200, 5], [(5, 7), (7, 9)], id="a new trigger"),
    ],
)
def test_shapes(detector, counts, expected):
    assert timeline_bursts(counts, detector) == expected


def test_only_the_guarded_detector_sees_an_event_open_on_its_peak():
    counts = [100, 60, 30, 10, 5, 5, 5]
    assert timeline_bursts(counts, PUBLISHED) == []
    assert timeline_bursts(counts, GUARDED) == [(0, 2)]


def test_a_lone_post_after_silence_bursts_only_as_published():
    counts = [0] * 8 + [1, 0]
    assert timeline_bursts(counts, PUBLISHED) == [(7, 9)]
    assert timeline_bursts(counts, GUARDED) == []


def test_a_lasting_shift_ends_once_it_is_the_new_normal():
    counts = [5] * 10 + [50] * 60
    assert timeline_bursts(counts, PUBLISHED) == [(9, 70)]
    ((start, end),) = timeline_bursts(counts, GUARDED)
    assert start == 9 and end < 30


@pytest.mark.parametrize("rate", [0.5, 5, 50])
def test_the_guarded_detector_ignores_noise_and_finds_spikes(rate):
    counts = np.random.default_rng(1).poisson(rate, 2000)
    assert sum(end - start for start, end in timeline_bursts(counts)) < 0.04 * len(counts)
    spikes = range(100, 2000, 100)
    counts[spikes] += int(10 + 8 * sqrt(rate))
    found = timeline_bursts(counts)
    assert all(any(start <= spike < end for start, end in found) for spike in spikes)


@both
@given(
    timelines=st.lists(
        st.lists(st.sampled_from([0, 0, 0, 1, 2, 3, 7, 19]), max_size=25), min_size=2, max_size=2
    ),
    batches=st.integers(1, 12),
    lateness=st.sampled_from([0, 3, 100]),
    seed=st.integers(0, 1000),
)
def test_incremental_detection_equals_detection_over_the_finished_timeline(
    detector, timelines, batches, lateness, seed
):
    cells = [
        (j, topic) for topic, counts in enumerate(timelines) for j, c in enumerate(counts) for _ in range(c)
    ]
    minutes, topics = np.array([(12, -1), *cells]).T
    posts = columns(minutes, topic=topics)
    arrival = np.argsort(minutes + np.random.default_rng(seed).random(len(posts)) * lateness)
    frame = None
    for arrived in np.linspace(1, len(posts), batches + 1).astype(int):
        frame = frame_of(posts.take(arrival[:arrived]), earlier=frame)
        grid = frame.grid(detector)
    low, high = minutes.min(), minutes.max() + 1
    for row, own in enumerate([minutes[topics == 0], minutes[topics == 1], minutes]):
        expected = finished_timeline(np.bincount(own - low, minlength=high - low).tolist(), detector)
        assert bursts_of(grid, row) == [(start + low, end + low) for start, end in expected]
    cells = grid.cells(0, 2 * START)
    for topic, interval, active in zip(cells.topic, cells.interval - START, cells.active, strict=True):
        assert active == any(start <= interval < end for start, end in bursts_of(grid, topic))


def test_a_stray_time_changes_no_burst_and_adds_one_cell():
    minutes = np.repeat(np.arange(9), [9, 9, 9, 9, 9, 9, 60, 9, 9])
    frame = frame_of(columns([*minutes, -29_000_000, 38_000_000]), topic_count=1)
    assert bursts_of(frame.grid(), 0) == [(5, 7)]
    assert len(frame.grid().cells(0, 3 * START).posts) == 11
    assert frame.intervals == (START, START + 9)
