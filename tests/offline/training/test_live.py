"""What a live event needs: a model before any post, one from its first few, and numbers that last."""

import polars as pl
import pytest

from offline.model.assignment import analyse, term_names
from offline.model.folder import load_model, save_model
from offline.model.model import UNASSIGNED
from offline.training.blank import blank_model
from offline.training.numbering import keep_numbers
from offline.training.options import TrainOptions
from offline.training.train import train
from tests.offline.stories import STORIES, frame, story_posts

POSTS = story_posts(400)


def trained(*stories, seed=0):
    return train(POSTS.filter(pl.col("story").is_in(stories)), TrainOptions(topics=len(stories), seed=seed))


def numbers(model, *stories):
    return analyse(model, [STORIES[story] for story in stories]).topic.tolist()


def test_the_blank_model_hashes_all_but_stop_words_and_assigns_nothing(tmp_path):
    save_model(blank_model(), tmp_path / "model")
    model, texts = load_model(tmp_path / "model"), ["RT the gates are open", "", "die Tore sind offen"]
    assert analyse(model, texts).topic.tolist() == [UNASSIGNED] * 3
    assert set(term_names(model, texts).values()) == {"gates", "open", "tore", "offen"}
    assert model.top_terms(0) == []


@pytest.mark.parametrize("size", [1, 2, 5, 19, 20, 21, 24, 36, 60])
def test_a_few_posts_train(size):
    for texts in (story_posts(size)["text"].to_list(), ["goal"] * size, [f"a{n} b{n}" for n in range(size)]):
        model = keep_numbers(train(frame(texts)), blank_model())
        assert analyse(model, texts).topic.max() < model.topic_count


def test_topics_keep_their_numbers_and_new_ones_get_new_numbers():
    old = trained("storm", "jury", "queue")
    new = keep_numbers(trained(*STORIES, seed=1), old)
    assert numbers(new, "storm", "jury", "queue") == numbers(old, "storm", "jury", "queue")
    assert sorted(numbers(new, "food", "band")) == [3, 4]


def test_a_smaller_model_keeps_high_numbers_too():
    old = trained(*STORIES)
    stories = sorted(STORIES, key=lambda story: numbers(old, story))[-2:]
    new = keep_numbers(trained(*stories), old)
    assert (numbers(new, *stories), new.topic_count, new.top_terms(0)) == ([3, 4], 5, [])


def test_a_model_records_how_to_train_it_again(tmp_path):
    options = TrainOptions(seed=3, stop_words=("rain",))
    save_model(train(POSTS, options), tmp_path / "model")
    told = load_model(tmp_path / "model").describe()["provenance"]
    assert told["options"] == {"pooling": "auto", "topics": None, "seed": 3, "stop_words": ["rain"]}
    assert train(pl.concat([POSTS.reverse(), POSTS[:9]]), options).describe()["provenance"] == told
    assert train(POSTS[1:], options).provenance.input_hash != told["input_hash"]
