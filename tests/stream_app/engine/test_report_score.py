import numpy as np
import polars as pl
import pytest

from offline.text.words import split
from stream_app.engine.report_score import report_column, word_logits
from stream_app.engine.summaries.moments.weights import shipped
from stream_app.engine.traits import traits


def scores(*texts):
    logits = word_logits(split(texts), shipped())
    return report_column(logits, *traits(pl.Series(texts)), shipped()).tolist()


def test_a_report_outscores_a_feeling():
    report, feeling = scores(
        "Police confirm 3 injured as the north stand is evacuated", "omg i love you all so much lol"
    )
    assert report > 180 and feeling < 20


def test_form_ranks_posts_in_a_language_that_the_weights_never_saw():
    report, question = scores("Πυροσβεστική: 3 τραυματίες στο λιμάνι", "Είστε καλά όλοι εκεί; 😱?")
    assert report > 3 * question


def test_unknown_words_count_for_nothing_and_a_repeated_word_once():
    texts = ["killed жжж щщщ ъъъ ыыы эээ", "killed ψψψ ξξξ ωωω φφφ θθθ", "killed killed killed ψψψ ξξξ ωωω"]
    logits = word_logits(split(texts), shipped())
    assert logits == pytest.approx(np.full(3, logits[0]))


@pytest.mark.parametrize("verb", ["wins", "resigns", "acquitted", "unveils"])
def test_a_happening_of_any_field_reads_as_a_report(verb):
    happening, unknown = scores(f"Жанна Щукина {verb} щщщ ъъъ ыыы", "Жанна Щукина эээ щщщ ъъъ ыыы")
    assert happening > 1.3 * unknown
