import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offline.text.words import MAX_CHARACTERS, split

awkward_texts = st.text() | st.lists(
    st.sampled_from(
        [*"@#.:/-'_ \n\0…2n東😱🇳\u200d", "rt", "www", "http", "'s", "'t", "ooo", "&amp;", "x" * 99]
    )
).map("".join)


def words_of(text):
    words = split([text])
    return words.spell(np.arange(len(words.keys)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("RT @ana_b: Gates OPEN #Fest2024", "gates open fest2024"),
        ("wow RT @ana: yes MT @bo no", "wow yes no"),
        ("see https://x.example/a?b=c#d and www.example.org or pic.example.com/Ab1", "see and or"),
        ("late.Doors open and/or shut", "late doors open and or shut"),
        ("hi @ana@example.social and @bo.bsky.social. Bye", "hi and bye"),
        ("2-1, 2–1 or 2 - 1 at 20:45; 7.4 and 10,000.", "2-1 2-1 or 2-1 at 20:45 7.4 and 10,000"),
        ("Mara’s film won't win; l'été", "mara film wont win l été"),
        ("GOOOOAAAL 1000000 8888888", "goal 1000000 888"),
        ("fish &amp;amp; chips &lt;3 caf&#233; R&D", "fish chips 3 café r d"),
        ("ＦＵＬＬ 𝐛𝐨𝐥𝐝 Straße cafe\u0301 İzmir", "full bold strasse café izmir"),
        ("yes👍🏽👍❤️🇳🇱🇦🇺", "yes 👍 👍 ❤ 🇳🇱 🇦🇺"),
        ("दिल्ली में बारिश", "दिल्ली में बारिश"),
        ("زِلْزَال كبيـــر", "زلزال كبير"),
        ("今天北京地震", "今天 北京 地震"),
        ("東京でライブ #東京地震", "東京 で ライブ 東京地震"),
        ("#地震#今天北京", "地震 今天 北京"),
        ("น้ำท่วมกรุงเทพ", "น้ำ ท่วม กรุงเทพ"),
        ("lone \ud83d half", "lone half"),
        ("wait for it…", "wait for it"),
        ("", ""),
    ],
)
def test_words(text, expected):
    assert words_of(text) == expected.split()


def test_a_word_that_a_length_limit_cut_is_dropped():
    start = "RT @ana: " + "many more words " * 7
    assert words_of(start + "ceremo…")[-1] == words_of(start + "http://t.c…")[-1] == "words"
    assert words_of(start + "ceremony")[-1] == "ceremony"


def test_only_hashtags_are_tagged_and_they_equal_the_plain_word():
    words = split(["#Jury jury"])
    assert words.tagged.tolist() == [True, False]
    assert words.keys[0] == words.keys[1]


def test_only_the_beginning_of_a_huge_text_is_read():
    assert len(words_of("ab " * 100_000)) == MAX_CHARACTERS // 3 + 1


@given(st.lists(awkward_texts, max_size=6))
def test_neighbours_in_a_batch_change_nothing(texts):
    together = split(texts)
    for number, text in enumerate(texts):
        alone = split([text])
        start, end = together.indptr[number : number + 2]
        assert together.keys[start:end].tolist() == alone.keys.tolist()
        assert together.tagged[start:end].tolist() == alone.tagged.tolist()
        assert together.copy_keys[number] == alone.copy_keys[0]
