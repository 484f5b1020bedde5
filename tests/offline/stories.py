"""Made-up events whose stories are known."""

import random
from collections.abc import Sequence
from typing import Any

import polars as pl

from offline.model.assignment import analyse, term_names
from offline.model.model import Model

START_US = 1_700_000_000_000_000
STORIES = {
    "storm": "thunder rain flood wind umbrella cloud lightning puddle gale hail",
    "jury": "prize award winner trophy speech applause ceremony medal verdict honour",
    "queue": "ticket gate waiting entrance wristband steward barrier scanner delay line",
    "food": "pizza noodles burger stall hungry coffee pancake spicy dumpling soup",
    "band": "guitar drums encore singer chorus stage amplifier bass melody setlist",
}


def frame(texts: Sequence[str], **columns: Any) -> pl.DataFrame:
    """Posts a minute apart."""
    numbers = range(len(texts))
    usual = {
        "id": [f"p{number}" for number in numbers],
        "time_us": [START_US + number * 60_000_000 for number in numbers],
        "text": texts,
        "author": [None] * len(texts),
    }
    return pl.DataFrame(usual | columns, schema_overrides={"author": pl.String, "text": pl.String})


def story_posts(size: int, *, tagged: bool = False) -> pl.DataFrame:
    """The stories take turns, each with its own four authors. The column `story` has the truth."""
    dice = random.Random(size)
    stories = [list(STORIES)[number * len(STORIES) // size] for number in range(size)]
    texts = [
        " ".join(["the", *dice.sample(STORIES[story].split(), 5), "#fest", f"#{story}" * tagged])
        for story in stories
    ]
    return frame(texts, story=stories, author=[f"{story}{dice.randrange(4)}" for story in stories])


def purity(model: Model, posts: pl.DataFrame) -> float:
    """The share of posts that are assigned, and to a topic in which their story is the largest."""
    topics = posts.with_columns(topic=analyse(model, posts["text"]).topic).filter(pl.col("topic") >= 0)
    return topics.group_by("topic", "story").len().group_by("topic").max()["len"].sum() / len(posts)


def terms_of(model: Model, text: str) -> set[str]:
    names = dict(enumerate(model.terms)) | term_names(model, [text])
    return {names[term] for term in analyse(model, [text]).terms.tolist()}
