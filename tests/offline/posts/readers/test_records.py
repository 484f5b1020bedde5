import copy

from hypothesis import given
from hypothesis import strategies as st

from offline.posts.post import SCHEMA
from offline.posts.readers.records import posts_of_records, read_records
from tests.offline.posts.readers.test_shapes import POSTS, PRIVATE, REMOVALS

RECORDS = [record for record, *_ in (*POSTS.values(), *REMOVALS)] + PRIVATE
ODD = [None, True, -1, 10**30, 1.5, float("nan"), "", "\ud83d", "x" * 200_000, [], [[1]], ["a"], {}, {"a": 1}]


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def test_no_odd_value_in_any_place_raises_or_goes_uncounted():
    for odd in ODD:
        records = [odd] if odd != [] else []
        for record in RECORDS:
            for at in range(len(list(places(record)))):
                records.append(changed := copy.deepcopy(record))
                holder, key = list(places(changed))[at]
                holder[key] = odd
        read = read_records(records)
        assert read.posts.schema == SCHEMA
        assert {*read.at, *(at for at, _ in read.rejected + read.non_posts)} == set(range(len(records)))


@given(st.lists(st.sampled_from(RECORDS), max_size=4))
def test_a_record_does_not_depend_on_its_neighbours(records):
    alone = [post for record in records for post in posts_of_records([record]).posts.rows()]
    assert posts_of_records(records).posts.rows() == alone
