"""A heading for an event whose user gave none."""

from pathlib import Path

_SAYS_NOTHING = {"", "-", "posts", "tweets", "event", "data"}


def title_of(source: str) -> str:
    """Name an event after its file, folder or Kafka name, and show nothing else of the path or address.

    >>> title_of("exports/cup_final.csv.gz"), title_of("/data/oscars/posts.jsonl")
    ('Cup final', 'Oscars')
    >>> title_of("kafka://localhost:9092/film-week"), title_of("-")
    ('Film week', 'Event')
    """
    path = Path(source.partition("?")[0])
    names = (name.partition(".")[0] for name in (path.name, path.parent.name)[: 1 if "://" in source else 2])
    name = next((name for name in names if name.lower() not in _SAYS_NOTHING), "event")
    words = name.encode(errors="replace").decode().replace("-", " ").replace("_", " ")
    return words[0].upper() + words[1:]
