import pytest
import stopwordsiso

from offline.model.assignment import analyse
from offline.text.languages import LANGUAGES
from offline.training.blank import blank_model
from offline.training.train import train
from tests.offline.stories import frame


def languages(model, texts):
    return [LANGUAGES[code] for code in analyse(model, texts).language]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("RT @ana: the gates are open at last", "en"),
        ("les portes sont ouvertes pour nous", "fr"),
        ("die Tore sind endlich offen #the #and", "de"),
        ("ворота уже открыты и мы там", "ru"),
        ("брама відчинена", ""),
        ("東京でライブ LIVE", "ja"),
        ("今天北京地震", "zh"),
        ("문이 열렸다", "ko"),
        ("οι πύλες άνοιξαν", "el"),
        ("น้ำท่วมกรุงเทพ", "th"),
        ("it is all over for us ω", "en"),
        ("goal 2-1 😱", ""),
        ("つ ◕_◕ つ", ""),
        ("", ""),
    ],
)
def test_scripts_and_stop_words_tell_the_language(text, language):
    assert languages(blank_model(), [text, "other", text])[::2] == [language] * 2


def test_a_trained_model_also_knows_the_words_of_its_event():
    english = [f"the gates are open and we are at stage {n}" for n in range(30)]
    spanish = [f"las puertas de la feria están abiertas para los {n}" for n in range(30)]
    assert languages(train(frame(english + spanish)), ["gates open", "puertas abiertas"]) == ["en", "es"]


def test_every_stop_list_has_a_code():
    assert stopwordsiso.langs() <= set(LANGUAGES)
