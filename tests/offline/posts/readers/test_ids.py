from hypothesis import given
from hypothesis import strategies as st

from tests.stored import distinct

T = "2024-05-17T20:00:00Z"


def table(rows, header="id,time,text"):
    return f"{header}\n" + "".join(f"{key},{T},{text}\n" for key, text in rows)


def test_a_made_up_id_never_changes(save, load):
    posts, _ = load(save(table([("ana", "hi"), ("ana", "hi")], "author,time,text")))
    assert posts["id"].to_list() == ["p3668262813671427116-1", "p3668262813671427116-2"]


@given(
    st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from("xyz")), min_size=1, max_size=24),
    st.integers(30, 300),
)
def test_identical_rows_each_count_once_whatever_the_batches_and_files(save, load, rows, block):
    whole, part = (save(table(some, "author,time,text")) for some in (rows, rows[len(rows) // 2 :]))
    posts, _ = load(whole)
    assert distinct(posts) == len(rows)
    assert load(whole, block=block)[0].equals(posts)
    assert set(load(part, whole, whole)[0]["id"]) == set(posts["id"])


def test_row_numbers_stay_as_they_are_and_never_join_different_posts(save, load):
    one, two = save(table([(1, "a"), (2, "b")])), save(table([(1, "c"), (2, "d")]))
    posts, _ = load(one, two, one)
    assert posts["id"].to_list() == ["1", "2"] * 3
    assert distinct(posts) == 4


def test_rounded_ids_never_join_different_posts(save, load):
    ids = ["6.29697E+17", '"6,29697E+17"', "629697200650592000"]
    path = save(table([(id, f"{text}{at}") for at, id in enumerate(ids) for text in "ab"]))
    assert distinct(load(path, path)[0]) == 6


def test_records_with_one_real_id_are_one_post(save, load):
    assert (
        distinct(load(save(table([("629697200650592257", "cut…"), ("629697200650592257", "whole")])))[0]) == 1
    )


def test_the_posts_own_id_wins_over_a_row_number_and_a_parent(save, load):
    assert load(save(f"id,tweet_id,time,text\n1,t7,{T},a\n"))[0]["id"][0] == "t7"
    assert distinct(load(save(table([("parent", "a"), ("parent", "b")], "post_id,time,text")))[0]) == 2


def test_one_id_with_two_texts_does_not_spoil_its_column(save, load):
    rows = [(f"key{at}", f"text{at}") for at in range(5)] + [("key0", "edited")]
    assert load(save(table(rows, "uri,time,text")))[0]["id"].to_list() == [key for key, _ in rows]
