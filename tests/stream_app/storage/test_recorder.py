"""Posts, edits and removals, in every order."""

from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offline.training.blank import blank_model
from tests.stored import Fed
from tests.streams import at

RUMOUR = (
    "The harbour master took the regatta's prize money and sailed off before dawn, three stewards say today"
)


def post(id, minute, text, author="ana", **fields):
    return {"id": id, "time": at(minute), "text": text, "author": author, **fields}


def remove(**by):
    return {"remove": by}


CASES = {
    "ids that restart in another file": ([post("post_0", 1, "a"), post("post_0", 2, "b")], ["a", "b"]),
    "an id that two platforms share": (
        [post("1234567890", 1, "a"), post("1234567890", 9, "b", "bo")],
        ["a", "b"],
    ),
    "one time, two authors": ([post("post_0", 1, "a"), post("post_0", 1, "b", "bo")], ["a", "b"]),
    "one address, written again": ([post("at://ana/1", 1, "a"), post("at://ana/1", 9, "b")], ["a"]),
    "one address, two authors": ([post("at://x/1", 1, "a"), post("at://x/1", 9, "b", "bo")], ["a", "b"]),
    "row numbers": ([post("1", 1, "a"), post("1", 1, "b"), post("1", 2, "a")], ["a", "a", "b"]),
    "one post in two zones": ([post("post_0", 1, "a"), post("post_0", 61, "a")], ["a"]),
    "a renamed author": ([post("post_0", 1, "a"), post("post_0", 1, "a", "anna")], ["a"]),
    "edits": (
        [post("p", 1, "two"), post("p", 1, "three", edited=at(5)), post("p", 1, "four", edited=at(9))],
        ["four"],
    ),
    "an edit under a row number": ([post("7", 1, "two"), post("7", 1, "three", edited=at(5))], ["three"]),
    "edits with ids of their own": (
        [
            post("1000000001", 1, "two"),
            post("1000000002", 5, "three", version_of="1000000001", edited=at(5)),
            post("1000000003", 9, "four", version_of="1000000001", edited=at(9)),
        ],
        ["four"],
    ),
    "any version's id removes the post": (
        [post("11", 1, "two"), post("12", 5, "three", version_of="11", edited=at(5)), remove(id="12")],
        [],
    ),
    "reposts by id": (
        [post("p", 1, "a"), post("r", 2, "a", "bo", repost_of="p"), post("q", 3, "a", "cy"), remove(id="p")],
        ["a"],
    ),
    "reposts of a post that never came": ([post("r", 2, "a", "bo", repost_of="p"), remove(id="p")], []),
    "reposts by text, whole, cut and quoted": (
        [
            post("p", 1, f"{RUMOUR} https://example.org/1"),
            post("r", 2, f"RT @Ana: {RUMOUR[:80]}…", "bo"),
            post("s", 3, f"Really? RT @ana: {RUMOUR}", "cy"),
            remove(id="p"),
        ],
        [],
    ),
    "reposts where no author is known": (
        [post("p", 1, RUMOUR, None), post("r", 2, f"RT @ana: {RUMOUR}", None), remove(id="p")],
        [],
    ),
    "a copier takes no reposts of the original with it": (
        [post("p", 1, RUMOUR, "bot"), post("r", 2, f"RT @ana: {RUMOUR}", "bo"), remove(author="bot")],
        [f"RT @ana: {RUMOUR}"],
    ),
    "a repost takes no original with it": (
        [post("p", 1, RUMOUR), post("r", 2, f"RT @ana: {RUMOUR}", "bo"), remove(id="r")],
        [RUMOUR],
    ),
    "an author, in any spelling": (
        [post("p", 1, "a"), post("r", 2, "RT @ana: b", "bo"), post("q", 3, "c", "bo"), remove(author="@ANA")],
        ["c"],
    ),
    "an account, and its reposts": (
        [post("p", 1, "a", account="did:1"), post("r", 2, "a", "bo", repost_of="p"), remove(author="did:1")],
        [],
    ),
    "an author's twin id stays": (
        [post("post_0", 1, "a"), post("post_0", 2, "b", "bo"), remove(author="ana")],
        ["b"],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_every_order_leaves_the_same_posts(case):
    records, texts = CASES[case]
    statuses = set()
    for order in permutations(records):
        fed = Fed(blank_model(), *([record] for record in order))
        assert fed.texts() == texts
        status = fed.ask(kind="status")
        statuses.add((status.read, status.removed, status.duplicates, status.removals))
        assert fed.feed(records).texts() == texts
    together = Fed(blank_model(), records).ask(kind="status")
    assert statuses == {(together.read, together.removed, together.duplicates, together.removals)}
    assert together.read == sum("id" in record for record in records)


IDS = st.sampled_from(["1", "2", "post_a", "post_b", "1000000001"])
POST = st.fixed_dictionaries(
    {
        "id": IDS,
        "time": st.integers(0, 3).map(at),
        "text": st.sampled_from(["oar", "mast", RUMOUR, f"RT @ana: {RUMOUR}", "RT @bo: oar"]),
        "author": st.sampled_from(["ana", "bo", None]),
    },
    optional={"version_of": IDS, "repost_of": IDS, "edited": st.integers(4, 6).map(at)},
)
REMOVAL = st.one_of(st.builds(remove, id=IDS), st.builds(remove, author=st.just("bo")))


@settings(max_examples=150)
@given(st.lists(POST, min_size=1, max_size=9), st.lists(REMOVAL, max_size=2), st.randoms())
def test_the_outcome_depends_on_the_set_of_records_alone(posts, removals, random):
    records = [*posts, *removals]
    together, apart = Fed(blank_model(), records), Fed(blank_model())
    for record in random.sample(records, len(records)):
        apart.feed([record], settle=random.random() < 0.3)
    for question in ({"kind": "status"}, {"method": "random", "length": 99}):
        assert apart.ask(**question) == together.ask(**question)
    status = together.ask(kind="status")
    assert min(status.duplicates, status.removed) >= 0
