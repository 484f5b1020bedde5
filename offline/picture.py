"""All that travels of a picture, so that a worker, the explorer and the report need no files."""

from msgspec import Struct


class Picture(Struct, frozen=True):
    digest: str
    """Names the file's content; posts carry it in `digests`."""
    look: bytes
    """Features that survive cropping and tinting, as `offline.look` lays them out."""
    thumbnail: bytes
    """A small JPEG."""
