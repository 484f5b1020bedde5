"""Where the engine finds what it does not hold in memory: the posts' text and the pictures."""

from collections.abc import Callable

from offline.pictures.picture import Picture
from stream_app.engine.grid.columns import Columns
from stream_app.engine.rows import Body, picture_key, read_body, read_columns, read_picture

Fetch = Callable[[bytes], bytes]
"""Gives the `bodies` of the row that is stored under a key."""


class Shelf:
    """Remembers only the key of each row."""

    def __init__(self, fetch: Fetch) -> None:
        self._fetch = fetch
        self._post_rows: list[bytes] = []
        self._picture_rows: dict[int, bytes] = {}

    @property
    def picture_count(self) -> int:
        return len(self._picture_rows)

    def enter(self, key: bytes, columns: bytes) -> Columns | None:
        """Note a stored row, and return its posts; a picture's row has none."""
        found = read_columns(columns, len(self._post_rows))
        if isinstance(found, str):
            self._picture_rows[picture_key(found)] = key
            return None
        self._post_rows.append(key)
        return found

    def body(self, posts: Columns, post: int) -> Body:
        return read_body(self._fetch(self._post_rows[posts.row[post]]), int(posts.line[post]))

    def picture(self, key: int) -> Picture | None:
        return read_picture(self._fetch(self._picture_rows[key])) if key in self._picture_rows else None

    def look(self, key: int) -> bytes | None:
        picture = self.picture(key)
        return picture.look if picture else None
