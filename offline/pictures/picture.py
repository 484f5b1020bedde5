"""All that travels of a picture, so that a worker, the explorer and the report need no files."""

import re

from msgspec import Struct

_ADDRESS = re.compile("https?://([^/?#]*)([^#]*)", re.IGNORECASE)


class Picture(Struct, frozen=True):
    digest: str
    """Names the file's content; posts carry it in `digests`."""
    look: bytes
    """Features that survive cropping and tinting, as `offline.pictures.look` lays them out."""
    thumbnail: bytes
    """A small JPEG."""


def plain_address(address: str) -> str:
    """Drop from an address what does not change the picture, so that its spellings fold into one.

    >>> plain_address("HTTPS://Example.org/A.jpg?v=2#top")
    'example.org/A.jpg?v=2'
    >>> plain_address("http://pbs.twimg.com/media/A.jpg:large")
    'pbs.twimg.com/media/A'
    """
    found = _ADDRESS.match(address)
    if not found:
        return address
    host, path = found[1].lower(), found[2]
    # X serves each picture in several sizes and formats, named after its id.
    return host + (re.split("[.:?]", path)[0] if host == "pbs.twimg.com" and path[:7] == "/media/" else path)
