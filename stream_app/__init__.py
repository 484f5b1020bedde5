"""StreamGrid: the few posts that tell what happened in any time frame of an event.

with stream_app.open("posts.csv") as event:
    for post in event.summarize(length=5).posts:
        print(post.time, post.text)
"""

from offline.base.errors import StreamGridError
from offline.pictures.options import PictureOptions
from offline.posts.options import ReadOptions
from offline.training.options import TrainOptions
from stream_app.api.events import build, inspect, open, replay, train
from stream_app.api.live import follow, watch
from stream_app.api.source import Source

__all__ = [
    "PictureOptions",
    "ReadOptions",
    "Source",
    "StreamGridError",
    "TrainOptions",
    "build",
    "follow",
    "inspect",
    "open",
    "replay",
    "train",
    "watch",
]
