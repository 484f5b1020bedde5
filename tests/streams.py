"""Made-up streams of posts, as dictionaries in the documented JSON form."""

import json
from datetime import UTC, datetime, timedelta
from itertools import product
from random import Random

OPENING = datetime(2024, 5, 4, 18, tzinfo=UTC)
WORDS = ["".join(parts) for parts in product("bdfgklmnprstvz", "aeiou", "lmnrs", ("a", "o", "en"))]


def at(minute):
    return (OPENING + timedelta(minutes=minute)).isoformat().replace("+00:00", "Z")


class Stream:
    """Every post gets the id "<label>-<number>", so that a test can tell what was picked."""

    def __init__(self, seed=0):
        self.random = Random(seed)
        self.posts = []

    def post(self, label, minute, text, **fields):
        author = f"user{self.random.randrange(5000)}"
        post = {"id": f"{label}-{len(self.posts)}", "time": at(minute), "text": text, "author": author}
        self.posts.append(post | fields)
        return self.posts[-1]

    def words(self, count):
        return " ".join(self.random.sample(WORDS[:400], count))

    def chatter(self, minutes=60, rate=20):
        for number in range(minutes * rate):
            self.post("chatter", number / rate, f"{self.words(7)} #regatta")
        return self

    def moment(self, label, minute, story, voices=60):
        """One complete telling, then many people's own words around some of its terms."""
        first = self.post(label, minute, f"{story} #regatta")
        terms = story.split()
        for _ in range(voices):
            own = " ".join(self.random.sample(terms, self.random.randint(3, min(len(terms), 5))))
            self.post(label, minute + 0.1 + self.random.random() * 1.5, f"{own} {self.words(3)} #regatta")
        return first

    def write(self, path):
        path.write_text("".join(json.dumps(post) + "\n" for post in self.posts), encoding="utf-8")
        return path


def labels(summary):
    """The labels of a summary's posts, by rank."""
    return [post.id.split("-")[0] for post in sorted(summary.posts, key=lambda post: post.rank)]


def standing_texts(path):
    """The texts by id of a file in which edits and removals follow their posts."""
    texts = {}
    for record in map(json.loads, path.read_bytes().splitlines()):
        if "remove" in record:
            del texts[record["remove"]["id"]]
        else:
            texts[record["id"]] = record["text"]
    return texts
