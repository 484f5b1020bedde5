"""What the page and the report show beyond a reply: the words that matched, and its filters in words."""

from typing import Any

import msgspec

from stream_app.protocol import word_filters


def marked(reply: msgspec.Struct, match: str | None) -> Any:
    """Return a reply as JSON has it, with `limits` beside any `filters` and `marks` in each post."""
    from stream_app.engine.search import parse_query, spans

    query = None if match is None else parse_query(match)

    def visit(value: Any) -> None:
        if isinstance(value, dict):
            if "filters" in value:
                value["limits"] = word_filters(value["filters"])
            if query and "text" in value:
                value["marks"] = spans(query, value["text"])
            value = list(value.values())
        for item in value:
            if isinstance(item, dict | list | tuple):
                visit(item)

    found = msgspec.to_builtins(reply)
    visit(found)
    return found
