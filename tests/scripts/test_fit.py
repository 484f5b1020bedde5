import csv
import gzip
import json

import msgspec

from scripts.fitting.events import deal, event_folders, read_event
from scripts.fitting.weights import fit, write_weights
from stream_app.engine.summaries.moments.signals import SIGNALS
from stream_app.engine.summaries.moments.weights import Weights
from tests.streams import WORDS, Stream, at


def write_event(folder, seed):
    """Two facts, whose tellings all say "confirmed"; and as loud a moment that is no fact."""
    stream = Stream(seed).chatter(minutes=400, rate=1)
    for number, (label, mark) in enumerate([("one", "confirmed"), ("two", "confirmed"), ("joke", "haha")]):
        story = " ".join(WORDS[500 + 30 * seed + 5 * number :][:5])
        for n in range(25):
            stream.post(label, 100 * (number + 1) + n / 10, f"{mark} {story} {stream.words(3)}")
    folder.mkdir(parents=True)
    with gzip.open(folder / "posts.csv.gz", "wt", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(stream.posts[0]))
        writer.writeheader()
        writer.writerows(stream.posts)
    facts = [
        {"told_by": [p["id"] for p in stream.posts if p["id"].startswith(label)]} for label in ("one", "two")
    ]
    (folder / "truth.json").write_text(json.dumps({"from": at(0), "to": at(400), "facts": facts}))


def test_weights_learn_what_tells_a_fact_and_versions_of_an_event_stay_together(tmp_path):
    for seed, name in enumerate(["a-harbour", "b-harbour", "a-fair", "a-parade", "a-race", "a-gala"]):
        write_event(tmp_path / "events" / name, seed)
    events = [read_event(folder, tmp_path / folder.name) for folder in event_folders(tmp_path / "events")]
    assert sorted(sum(event.family == "harbour" for event in fold) for fold in deal(events, 3)) == [0, 0, 2]

    write_weights(fit(events), tmp_path / "weights.json")
    weights = msgspec.json.decode((tmp_path / "weights.json").read_bytes(), type=Weights)
    assert weights.stems["confi"][0] > 1 > -1 > weights.stems["haha"][0]
    assert tuple(weights.signals) == SIGNALS and weights.signals["report"] > 0
