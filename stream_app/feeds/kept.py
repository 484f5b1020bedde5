"""What a service's feed remembers of the posts that it passed on, to tell which later events concern them."""

from collections.abc import Iterable

from cachetools import LRUCache

from stream_app.feeds.feed import Held

TEXT_CHARACTERS = 20_000_000
"""The most text that is remembered: that of the posts which came or were reposted last."""


class Kept:
    """It grows by some 150 bytes with each post of the event, and not with the stream."""

    def __init__(self, held: Iterable[Held]) -> None:
        self._names: set[int] = set()
        self.texts: LRUCache[str, str] = LRUCache(TEXT_CHARACTERS, lambda text: len(text) + 200)
        for post in held:
            self.add(post)

    def __contains__(self, id_or_account: object) -> bool:
        return hash(id_or_account) in self._names

    def add(self, post: Held) -> None:
        self._names.update(map(hash, filter(None, (post.id, post.account))))
        if post.repost_of is None:
            self.texts[post.id] = post.text[:100_000]
