"""The shape of the two TOML files that hold the festival's words."""

from importlib.resources import files

import msgspec
from msgspec import Struct


class Theme(Struct):
    weight: int
    tags: list[str]
    says: list[str]


class Bot(Struct):
    author: str
    says: str


class Campaign(Struct):
    at: str
    posts: int
    says: str


class Chatter(Struct):
    lists: dict[str, list[str]]
    themes: list[Theme]
    bot: Bot
    campaigns: list[Campaign]
    sights: dict[str, list[str]]
    """The captions of each drawing that belongs to no moment."""


class Happening(Struct):
    title: str
    at: str
    posts: int
    minutes: int
    author: str
    tag: str
    first: str
    says: list[str]
    reactions: list[str]
    drawing: str | None = None


def load_script() -> tuple[Chatter, list[Happening]]:
    folder = files("stream_app.demo")
    chatter = msgspec.toml.decode((folder / "chatter.toml").read_bytes(), type=Chatter)
    moments = msgspec.toml.decode((folder / "moments.toml").read_bytes(), type=dict[str, list[Happening]])
    return chatter, moments["moments"]
