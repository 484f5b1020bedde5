"""Which feed a name stands for."""

import math

from offline.base.errors import StreamGridError
from offline.base.progress import Progress
from offline.pictures.options import PictureOptions
from offline.posts.options import ReadOptions
from offline.posts.readers import Input
from stream_app.engine.search import parse_query
from stream_app.feeds.feed import Feed
from stream_app.feeds.files import Files


def feed_of(
    given: Input,
    match: str | None,
    speed: float | None,
    reading: ReadOptions,
    picturing: PictureOptions,
    progress: Progress,
) -> Feed:
    query, name = None if match is None else parse_query(match), given if isinstance(given, str) else ""
    if speed is not None and not 0 < speed < math.inf:
        raise StreamGridError(f"{speed} is no speed; give event seconds a second, such as 20.")
    if name.partition(":")[0] not in ("bluesky", "mastodon"):
        if "://" in name:
            raise StreamGridError("That address is no feed; give a file, -, bluesky or mastodon://HOST.")
        return Files([given], reading, picturing, query, speed, progress)

    from stream_app.feeds.bluesky import USUAL_SERVER, Bluesky
    from stream_app.feeds.mastodon import Mastodon
    from stream_app.feeds.service import web_address

    server = USUAL_SERVER if name == "bluesky" else web_address(name)
    if match is None or query is None:
        raise StreamGridError('Say which posts belong to the event, as in --match "#harbourfest".')
    if speed is not None or picturing != PictureOptions():
        raise StreamGridError("--speed and the options for pictures are for files; leave them out.")
    return Bluesky(server, query) if name.startswith("bluesky") else Mastodon(server, match)
