import itertools
import math

import pytest

from offline.training.options import TrainOptions
from offline.training.train import train
from tests.offline.stories import frame, story_posts, terms_of


def sentences(*slots):
    return [" ".join(parts) for parts in itertools.product(*(slot.split("|") for slot in slots))]


def common_terms(model):
    return {term for term, common in zip(model.terms, model.common, strict=False) if common}


def test_idf_counts_every_post_once():
    model = train(frame(["rain rain today", "rain rain today", "sun today", "snow today"]))
    idf = dict(zip(model.terms, model.idf, strict=False))
    assert idf == pytest.approx({"rain": math.log(2), "sun": math.log(4), "snow": math.log(4), "today": 0.01})
    assert model.idf[-1] == pytest.approx(math.log(4))
    assert len(model.idf) == len(model.common) == model.term_space


def test_a_term_in_over_a_tenth_of_posts_is_common_but_still_a_term():
    texts = [
        f"w{n % 97} x{n % 89} y{n % 83} {'fest' * (n % 8 == 0)} {'jury' * (n % 12 == 0)}" for n in range(2000)
    ]
    model = train(frame(texts + ["one viral joke"] * 350), TrainOptions(topics=5))
    assert common_terms(model) == {"fest"}
    assert terms_of(model, "#Fest jury") == {"fest", "jury"}
    assert all("fest" not in model.top_terms(topic, 1000) for topic in range(5))


@pytest.mark.parametrize("size", [50, 5000])
def test_the_terms_of_a_few_large_stories_are_not_common(size):
    assert common_terms(train(story_posts(size, tagged=True), TrainOptions(topics=5))) == {"fest"}


def test_each_post_loses_the_stop_words_of_its_own_language():
    english = sentences("the|this|our", "crew|pilot|town", "is not in the|was with the", "plane|valley|storm")
    german = sentences("die|eine|diese", "maschine|stadt|nacht", "war nicht in der|ist mit dem", "luft|berg")
    spanish = sentences("los|unos", "vuelos|pilotos", "son de la|no son para el", "ciudad|montaña")
    model = train(frame(english + german + spanish))
    assert set(model.settings.languages) == {"en", "de", "es"}
    assert terms_of(model, "The pilot and his son die in the war") == {"pilot", "son", "die", "war"}
    assert terms_of(model, "Die Maschine war nicht in der Luft") == {"maschine", "luft"}
    assert terms_of(model, "Los pilotos son de la ciudad") == {"pilotos", "ciudad"}


def test_english_content_words_stay():
    model = train(story_posts(50))
    assert terms_of(model, "I won't go home: a man won, fire in the area, help") == {
        *("go", "home", "man", "won", "fire", "area", "help")
    }


def test_the_users_stop_words_go_in_any_spelling():
    model = train(story_posts(50), TrainOptions(stop_words=("#FEST", "Unseen")))
    assert terms_of(model, "fest feeeest unseen rain") == {"rain"}


def test_names_are_the_terms_with_a_capital_inside_sentences():
    texts = sentences(
        "RT @Ana: Tonight we saw|Tonight. Really, they met", "Mara’s|Mara", "band at the #Gate again"
    )
    texts += ["Best Band Of All", "New Band In Town", "we like the Band", "and just one Zed here"]
    model = train(frame(texts))
    assert [model.terms[term] for term in model.names.nonzero()[0]] == ["mara"]
    assert len(model.names) == model.term_space


def test_a_stretched_word_is_its_usual_spelling():
    model = train(frame(["good goal", "good save", "god", "gooood"]))
    assert terms_of(model, "goooooood goaaaal") == {"good", "goal"}


def test_chinese_names_are_learnt_and_particles_dropped_in_both_scripts():
    things = "比賽|咖啡|地震|音樂|電影|天氣|朋友|學校|老師|城市|手機|新聞"
    texts = sentences("我們的|這個|他的", things, "還是|也是", "喜歡嗎|重要了")
    texts += sentences("霖嶽", "的比賽|的咖啡|的電影|的朋友")
    model = train(frame([text.replace(" ", "") for text in texts]))
    assert model.settings.languages == ["zh"]
    assert terms_of(model, "這個是霖嶽的咖啡嗎") == terms_of(model, "这个是霖嶽的咖啡吗") == {"霖嶽", "咖啡"}


def test_japanese_loses_its_particles_and_endings():
    model = train(frame(["東京で地震がありました", "これは大阪のライブです", "先生の歌がかわいい"]))
    assert terms_of(model, "大阪の先生がライブをしてる") == {"大阪", "先生", "ライブ"}
