import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offline.base.errors import StreamGridError
from stream_app.engine.search import WordIndex, matches_text, parse_query, search_for, spans
from stream_app.engine.search.folding import traced, words_of

seeded = settings(derandomize=True, deadline=None, max_examples=300)


def found(query, texts):
    index = WordIndex.decode(WordIndex.of(texts).encode())
    posts = index.matches(search_for(parse_query(query)), lambda posts: [texts[post] for post in posts])
    assert (np.diff(posts) > 0).all()
    return (np.bincount(posts, minlength=len(texts)) > 0).tolist()


@pytest.mark.parametrize(
    ("query", "hit", "miss"),
    [
        ("cafe", "The CAFÉ's shut", "cafeteria"),
        ("café", "cafe\u0301s or cafe\u0301", "caf e"),
        ("strasse lodz istanbul", "Straße Łódź İstanbul", "strasse"),
        ("#Fair @ana", "ana at the fair", "@ana_b #fair"),
        ("the 42", "RT the 42", "the 420"),
        ("amp", "an amp", "salt &amp; pepper"),
        ("gate north OR south", "south gate", "south"),
        ("(gate north) OR south", "south", "north"),
        ("gate AND NOT north", "gate", "north gate"),
        ('-"north gate"', "gate north", "North, gate"),
        ("“north ga*”", "north gate", "north big gate"),
        ("clos*", "Closed", "enclosed"),
        ("don't", "don’t", "t don"),
        ("2-1", "it is 2-1", "it is 1-2"),
        ("東京", "明日は東京へ", "東、京"),
        ("東京タワー", "#東京ﾀﾜｰ2020", "東京とタワーと京タ"),
        ("ガス", "ｶﾞｽ", "カス"),
        ("nhk", "今NHKで", "今nhkxで"),
        ("किताब", "यह किताब है", "किताबें"),
        ("👍", "yes👍🏽", "yes"),
    ],
)
def test_what_a_query_finds(query, hit, miss):
    assert found(query, [hit, miss, hit]) == [True, False, True]
    assert [matches_text(parse_query(query), text) for text in (hit, miss)] == [True, False]


@pytest.mark.parametrize(
    ("query", "fault"),
    [
        (" ", "is empty"),
        ('a "b c', "never closed at character 3"),
        ("a OR", "no word after the OR at character 3"),
        ("OR a", "no word before the OR at character 1"),
        ("a (b", "never closed at character 3"),
        ("a) b", "closes nothing at character 2"),
        ("a *ing", "misplaced . in .ing at character 3"),
        ("a - b", "holds no word, at character 3"),
        ("(" * 50, "10 deep"),
        ("a " * 101, "over 100"),
        ("a" * 2001, "2,001 characters"),
    ],
)
def test_a_bad_query_is_told_its_fault(query, fault):
    with pytest.raises(StreamGridError, match=fault):
        parse_query(query)


def test_spans_mark_the_original_characters():
    text = "Straße &amp; cafe\u0301: CLOSED, not open. 東京へ"
    query = parse_query('"strasse cafe" clos* 京 -open')
    assert [text[a:b] for a, b in spans(query, text)] == ["Straße &amp; cafe\u0301", "CLOSED", "京"]


def test_texts_are_read_only_to_check_a_phrase_far_into_them():
    far = "x " * 254
    texts, asked = ["a b", "b a", far + "a b", far + "b a", far + "x a", far + "a b", "a b " + far], []

    def read(posts):
        asked.append(posts.tolist())
        return [texts[post] for post in posts]

    index = WordIndex.of(texts)
    assert index.matches(search_for(parse_query("a b*")), read).tolist() == [0, 1, 2, 3, 5, 6]
    assert index.matches(search_for(parse_query('"a b" OR c')), read).tolist() == [0, 2, 5, 6]
    assert asked == [[2, 3]]


def test_long_words_that_begin_alike_are_told_apart():
    texts = ["parliaments", "parliament", "parliamentary", "parliame", "parliam", "parlour"]
    assert [found(text, texts) for text in texts] == np.eye(6, dtype=bool).tolist()
    assert found("parliament*", texts) == [True] * 3 + [False] * 3


def test_a_block_may_be_empty_or_large():
    assert found("a", []) == []
    assert np.flatnonzero(found("69999", [str(n) for n in range(70_000)])).tolist() == [69_999]


def plain_match(groups, text):
    """The meaning of a query over a, b, 東 and 京, as regular expressions."""

    def has(words, prefix):
        gap = "(?:[ ,]+|(?<=[ab])(?![ab])|(?<![ab])(?=[ab]))"
        before = "(?<![ab])" if words[0].isascii() else ""
        after = "(?![ab])" if words[-1].isascii() and not prefix else ""
        return bool(re.search(before + gap.join(words) + after, text.lower()))

    return all(any(has(words, prefix) != negated for negated, words, prefix in group) for group in groups)


word = st.text("ab", min_size=1, max_size=2) | st.text("東京", min_size=1, max_size=3)
short_text = st.text("abA ,東京", max_size=8)
unit = st.tuples(st.booleans(), st.lists(word, min_size=1, max_size=3), st.booleans())


@seeded
@given(
    st.lists(st.lists(unit, min_size=1, max_size=2), min_size=1, max_size=2),
    st.lists(short_text | short_text.map(lambda text: "0 " * 253 + text), min_size=10, max_size=30),
)
def test_the_index_agrees_with_regular_expressions(groups, texts):
    query = " ".join(
        " OR ".join(f'{"-" * negated}"{" ".join(words)}{"*" * prefix}"' for negated, words, prefix in group)
        for group in groups
    )
    assert found(query, texts) == [plain_match(groups, text) for text in texts]


pieces = st.sampled_from(["&amp;", "&#x6771;", "ｶﾞ", "\u0301", "東", "ำ", " ", "\t", "\ud800", "½", "ﷺ"])
any_text = st.lists(pieces | st.characters(), max_size=12).map("".join)


@seeded
@given(st.lists(any_text, min_size=1, max_size=5))
def test_any_word_of_any_text_is_found_and_marked(texts):
    assert traced(texts[0])[0].split() == words_of(texts[0])
    for word in words_of(texts[0]):
        query = parse_query(word)
        assert found(word, texts) == [matches_text(query, text) for text in texts]
        assert matches_text(query, texts[0])
        assert spans(query, texts[0])


@seeded
@given(st.text('ab "()-*ORNT', max_size=12))
def test_anything_typed_parses_or_is_refused(text):
    try:
        query = parse_query(text)
    except StreamGridError as error:
        assert str(error).startswith("The query")
    else:
        assert found(text, ["a b"]) == [matches_text(query, "a b")]
