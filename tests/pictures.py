"""Made-up pictures, for the tests of opening, comparing and choosing them."""

import io
from functools import cache
from random import Random

from PIL import Image, ImageDraw

from offline.pictures.features import describe
from offline.pictures.look import decode_look


@cache
def drawing(seed):
    """A heap of coloured shapes, different for each seed. Do not draw on it."""
    random = Random(seed)
    picture = Image.new("RGB", (480, 360), "grey")
    for _ in range(150):
        place = (random.randrange(480), random.randrange(360), random.randint(8, 45))
        colour = tuple(random.randbytes(3))
        ImageDraw.Draw(picture).regular_polygon(place, random.randint(3, 6), random.randrange(90), colour)
    return picture


def encoded(picture, kind="JPEG", **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def look_of(picture):
    return decode_look(describe(encoded(picture))[0])
