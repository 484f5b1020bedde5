import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from offline.base.times import MINUTE_US
from stream_app.engine.grid.ledger import Ledger
from stream_app.engine.grid.stream_grid import StreamGrid
from tests.columns import MINUTE, START, columns

records = st.lists(
    st.tuples(st.integers(0, 25), st.integers(0, 9), st.integers(0, 2)), min_size=1, max_size=60
)


def made(records):
    """(id, minute, version); the topic and the terms follow from the record, as they do from a text."""
    ids, minutes, versions = zip(*records, strict=True)
    terms = [list(range(version + 1)) for version in versions]
    return columns(minutes, terms, id_key=ids, version=versions, topic=np.array(versions) - 1)


def standing(records):
    best = {id: (minute, id, version) for id, minute, version in sorted(records, key=lambda r: (-r[1], r[2]))}
    return sorted(best.values())


@given(records, st.integers(1, 8), st.integers(-1, 10), st.integers(0, 11))
def test_a_frame_holds_each_id_once_in_order_however_the_records_came(records, size, low, width):
    ledger = Ledger(segment_posts=3)
    for at in range(0, len(records), size):
        ledger.add(made(records[at : at + size]))
        ledger.between(0, (START + 7) * MINUTE_US)
    found = ledger.between((START + low) * MINUTE_US, (START + low + width) * MINUTE_US)
    expected = [post for post in standing(records) if low <= post[0] < low + width]
    assert list(zip(found.time_us // MINUTE_US - START, found.id_key, found.version, strict=True)) == expected
    assert found.terms.tolist() == [term for post in expected for term in range(post[2] + 1)]
    earlier = [post[0] for post in standing(records) if post[0] < low][-(width + 1) :]
    assert (
        ledger.reach_back((START + low) * MINUTE_US, width + 1) == (START + min([low, *earlier])) * MINUTE_US
    )
    assert ledger.assigned == sum(post[2] > 0 for post in standing(records))


@given(records, st.integers(1, 8))
def test_cells_follow_a_post_that_gives_way_to_another_record(records, size):
    event = StreamGrid(2)
    for at in range(0, len(records), size):
        event.add(made(records[at : at + size]))
        cells = event.at(MINUTE).cells(0, 2 * START)
    found = np.repeat(np.stack([cells.topic, cells.interval - START], 1), cells.posts, axis=0)
    assert found.tolist() == sorted(
        [version - 1, minute] for minute, _, version in standing(records) if version
    )
    assert len(event.posts) + event.duplicates == len(records)
