"""The filters of a request, as a reply repeats them and in words."""

from typing import Any

from stream_app.protocol.requests import Request

FILTERS = ("topic", "pictures", "match", "author", "not_author", "lang", "about")
_DEFAULTS = [(name, getattr(Request(request_id=""), name)) for name in FILTERS]


def filters_of(request: Request) -> dict[str, Any]:
    """Return the fields by which a request limits its posts, as JSON has them."""
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, default in _DEFAULTS
        if (value := getattr(request, name)) != default
    }


def describe_filters(filters: dict[str, Any]) -> str:
    """Say in words to which posts a reply is limited; nothing if to none.

    >>> describe_filters({"topic": 3, "match": "boat", "not_author": ["ana", "bo"]})
    'Only posts of topic 3; that match “boat”; not by ana, bo.'
    """
    return f"Only posts {word_filters(filters)}." if filters else ""


def word_filters(filters: dict[str, Any]) -> str:
    """Return what follows the word "posts" in such a sentence."""
    wordings = {
        "topic": "of topic {}",
        "pictures": "with pictures",
        "match": "that match “{}”",
        "author": "by {}",
        "not_author": "not by {}",
        "lang": "in the language {}",
        "about": "that bear on “{}”",
    }
    values = {name: ", ".join(value) if isinstance(value, list) else value for name, value in filters.items()}
    return "; ".join(wordings[name].format(at) for name, at in values.items())
