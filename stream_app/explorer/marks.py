"""What the page and the report show beyond a reply: the words that matched, and its filters in words."""

from typing import Any

import msgspec

from stream_app.protocol import word_filters


def marked(reply: msgspec.Struct, match: str | None) -> Any:
    """Return a reply as JSON has it, with `marks` in each post, and beside any `filters` their wording.

    That is `limits`; and for a list of posts its `tally`.
    """
    from stream_app.engine.search import parse_query, spans

    query = None if match is None else parse_query(match)

    def visit(value: Any) -> None:
        if isinstance(value, dict):
            if "filters" in value:
                value["limits"] = word_filters(value["filters"])
            if "posts_in_frame" in value:
                value["tally"] = tally(value["posts_in_frame"], value["filters"])
            if query and "text" in value:
                value["marks"] = spans(query, value["text"])
            value = list(value.values())
        for item in value:
            if isinstance(item, dict | list | tuple):
                visit(item)

    found = msgspec.to_builtins(reply)
    visit(found)
    return found


def tally(posts_in_frame: int, filters: dict[str, Any]) -> str:
    """Word what follows the length of a list. The frame's count obeys every filter but two.

    >>> tally(3540, {"match": "goal"}), tally(1, {"pictures": True, "topic": 3})
    ('of 3,540 posts that match “goal”', 'with pictures, of 1 post of topic 3')
    """
    chosen = {name: value for name, value in filters.items() if name in ("pictures", "about")}
    counted = {name: value for name, value in filters.items() if name not in chosen}
    among = f"of {posts_in_frame:,} post{'s' * (posts_in_frame != 1)} {word_filters(counted)}".strip()
    return f"{word_filters(chosen)}, {among}" if chosen else among
