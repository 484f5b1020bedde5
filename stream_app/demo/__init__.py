"""A made-up film festival: five days of posts, with ten planted moments for a summary to find."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from random import Random

import msgspec

from offline.base.times import SECOND_US
from stream_app.demo.crowd import CLOSING_S, Crowd, Post
from stream_app.demo.drawings import write_drawing
from stream_app.demo.script import load_script

CHATTER_POSTS = 10_700


@dataclass(frozen=True, slots=True)
class Moment:
    time_us: int
    title: str
    ids: frozenset[str]
    """The posts that tell it, reposts included. Mere reactions are not among them."""


@dataclass(frozen=True, slots=True)
class Festival:
    posts: Path
    moments: list[Moment]


def write_festival(folder: Path, seed: int = 0) -> Festival:
    """Write `folder`/posts.jsonl and `folder`/media. The same seed gives the same festival."""
    random = Random(seed)
    chatter, happenings = load_script()
    crowd = Crowd(chatter, random)
    crowd.chat(CHATTER_POSTS)
    crowd.list_showtimes()
    for campaign in chatter.campaigns:
        crowd.spam(campaign)
    for scene, captions in chatter.sights.items():
        crowd.show(captions, write_drawing(scene, folder, random))
    tellings = [
        crowd.tell(happening, write_drawing(happening.drawing, folder, random) if happening.drawing else [])
        for happening in happenings
    ]

    posts = sorted((post for post in crowd.posts if post.time_s < CLOSING_S), key=lambda post: post.time_s)
    ids = {post: str(number) for number, post in enumerate(posts, start=100_001)}
    path = folder / "posts.jsonl"
    path.write_bytes(msgspec.json.Encoder().encode_lines([_record(post, ids) for post in posts]))
    moments = [
        Moment(
            told[0].time_s * SECOND_US, happening.title, frozenset(ids[post] for post in told if post in ids)
        )
        for happening, told in zip(happenings, tellings, strict=True)
    ]
    return Festival(path, moments)


def _record(post: Post, ids: Mapping[Post, str]) -> dict[str, object]:
    return {
        "id": ids[post],
        "time": datetime.fromtimestamp(post.time_s, UTC),
        "text": post.text,
        "author": post.author,
        "reposts": post.reposts,
        "repost_of": ids[post.repost_of] if post.repost_of else None,
        "media": post.media,
        "url": f"https://example.org/{post.author}/{ids[post]}",
    }
