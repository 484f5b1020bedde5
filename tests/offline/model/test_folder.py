import json
from pathlib import Path

import pytest

from offline.base.errors import StreamGridError
from offline.model.assignment import analyse
from offline.model.folder import load_model, model_writer, save_model
from offline.training.options import TrainOptions
from offline.training.train import train
from tests.offline.stories import story_posts, terms_of

SAMPLE = Path(__file__).parents[1] / "model-format-1"


@pytest.fixture(scope="module")
def model():
    return train(story_posts(100))


@pytest.fixture
def folder(model, tmp_path):
    save_model(model, tmp_path / "model")
    return tmp_path / "model"


def test_a_saved_model_is_the_same_model(model, folder):
    loaded = load_model(folder)
    assert json.loads(json.dumps(loaded.describe())) == model.describe()
    assert loaded.top_terms(0, 3) == model.top_terms(0, 3) != []


def test_retraining_replaces_the_model_and_nothing_else(folder):
    (folder / "arrays-mine.npz").write_text("mine")
    other = train(story_posts(100), TrainOptions(topics=2))
    save_model(other, folder)
    assert load_model(folder).fingerprint == other.fingerprint
    names = {path.name for path in folder.iterdir()}
    assert names == {"model.json", f"arrays-{other.fingerprint}.npz", "arrays-mine.npz"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("model", "a file"),
        ("model/notes.txt", "notes"),
        ("model/model.json", '{"format": 1, "layers": []}'),
        ("model/model.json", "not json"),
        ("event.json", "{}"),
    ],
)
def test_what_is_not_ours_to_replace_is_left_alone(model, tmp_path, name, content):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text(content)
    before = set(tmp_path.rglob("*"))
    with pytest.raises(StreamGridError, match="folder"):
        save_model(model, tmp_path / "model")
    assert set(tmp_path.rglob("*")) == before
    assert (tmp_path / name).read_text() == content


def test_a_second_writer_is_refused_while_readers_go_on(model, folder):
    with model_writer(folder):
        with pytest.raises(StreamGridError, match="Another process"):
            save_model(model, folder)
        assert load_model(folder).fingerprint == model.fingerprint


@pytest.mark.parametrize("pattern", ["model.json", "*.npz"])
@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: data.replace(b"1", b"2")[:-1]],
)
def test_damage_is_noticed(folder, pattern, damage):
    (path,) = folder.glob(pattern)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(StreamGridError, match="damaged"):
        load_model(folder)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 2', "format 2"),
        ('"text_rules": 1', '"text_rules": 2', "upgrade"),
        ('"rain"', '"snow"', "damaged"),
    ],
)
def test_a_changed_manifest_is_refused(folder, old, new, message):
    (folder / "model.json").write_text((folder / "model.json").read_text().replace(old, new))
    with pytest.raises(StreamGridError, match=message):
        load_model(folder)


def test_a_missing_model_is_named(tmp_path):
    with pytest.raises(StreamGridError, match="is no StreamGrid model"):
        load_model(tmp_path / "nothing")


def test_the_stored_model_of_format_1_opens_and_assigns_as_it_did():
    """Never regenerate the sample or these values: users' models and events rest on the same rules."""
    model = load_model(SAMPLE)
    text = "RT @ana: The THUUUNDER and rain's #flood, 2-1 in Zanzibar 😱"
    analysis = analyse(model, [text])
    assert (model.fingerprint, model.topic_count) == ("84db1df3924735bf", 5)
    assert terms_of(model, text) == {"thunder", "rain", "flood", "2-1", "zanzibar", "😱"}
    assert analysis.terms.tolist() == [7, 14, 23, 3304, 47377, 48185]
    assert analysis.copy_key.tolist() == [15684593902238685328]
    assert "thunder" in model.top_terms(analysis.topic[0])
