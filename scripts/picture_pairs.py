"""Measure how well copies of pictures are told from other pictures.

    python scripts/picture_pairs.py FOLDER [--same FILE.json]

Compares all pairs of the pictures in FOLDER. FILE.json lists the names that show one picture, as
{"same": [[NAME, ...], ...], "unsure": [[NAME, NAME], ...]}. Then each distinct picture is altered in ways
that keep it the same picture, and all are given a logo, caption or frame in common, which must not.
"""

import argparse
import io
import json
from collections.abc import Callable
from itertools import combinations
from pathlib import Path

from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps

from offline.pictures.features import describe
from offline.pictures.look import Look, decode_look
from stream_app.engine.summaries.album import Album
from stream_app.engine.summaries.likeness import same_picture

Change = Callable[[Image.Image], Image.Image]


def look_of(picture: Image.Image, quality: int = 80) -> Look:
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=quality)
    look = decode_look(describe(file.getvalue())[0])
    assert look
    return look


def crop(left: float, top: float, right: float, bottom: float) -> Change:
    return lambda p: p.crop((left * p.width, top * p.height, right * p.width, bottom * p.height))


def captioned(picture: Image.Image) -> Image.Image:
    picture = picture.copy()
    for line, height in (("WHEN THE FESTIVAL", 0.1), ("RUNS OUT OF COFFEE", 0.9)):
        place, size = (picture.width / 2, picture.height * height), picture.width / 12
        ImageDraw.Draw(picture).text(
            place, line, "white", anchor="mm", font_size=size, stroke_width=2, stroke_fill="black"
        )
    return picture


def watermarked(picture: Image.Image) -> Image.Image:
    picture = picture.copy()
    place, size = (picture.width / 2, picture.height / 2), picture.width / 8
    ImageDraw.Draw(picture).text(place, "Harbour Press", "white", anchor="mm", font_size=size, stroke_width=1)
    return picture


def on_the_news(picture: Image.Image) -> Image.Image:
    """Put a picture in a patterned frame, under a logo and above a banner."""
    screen = Image.new("RGB", (640, 480), "navy")
    pen = ImageDraw.Draw(screen)
    for row in range(24):
        pen.text((-17 * row, 20 * row), "Channel 9 live * all day, every day * " * 4, "gold", font_size=18)
    screen.paste(picture.resize((540, 350)), (50, 40))
    pen.rectangle((0, 400, 640, 455), "darkred")
    pen.text((20, 408), "BREAKING NEWS: more to follow", "white", font_size=36)
    pen.circle((560, 70), 40, "white")
    pen.text((560, 70), "C9", "darkred", anchor="mm", font_size=44)
    return screen


COPIES: dict[str, Change] = {
    "resized to 160 px": lambda p: ImageOps.contain(p, (160, 160)),
    "stretched by a quarter": lambda p: p.resize((p.width * 5 // 4, p.height)),
    "mirrored": ImageOps.mirror,
    "turned by 90°": lambda p: p.rotate(90, expand=True),
    "turned by 25°": lambda p: p.rotate(25, Image.Resampling.BILINEAR),
    "cropped to the middle half": crop(0.15, 0.15, 0.85, 0.85),
    "cropped to a corner quarter": crop(0, 0.5, 0.5, 1),
    "tinted": lambda p: ImageOps.colorize(p.convert("L"), "#402000", "#ffe8c0"),
    "brightened": lambda p: ImageEnhance.Brightness(p).enhance(1.5),
    "blurred": lambda p: p.filter(ImageFilter.GaussianBlur(p.width / 200)),
    "framed": lambda p: ImageOps.expand(p, p.width // 5, "white"),
    "captioned": captioned,
    "watermarked": watermarked,
    "in a news frame": lambda p: on_the_news(ImageOps.fit(p, (540, 350))),
    "cropped, mirrored and grey": lambda p: ImageOps.mirror(crop(0.1, 0, 0.9, 0.8)(p)).convert("L"),
}
DECOYS: dict[str, Change] = {
    "one caption": lambda p: captioned(p.resize((600, 450))),
    "one watermark": lambda p: watermarked(p.resize((600, 450))),
    "one news frame": on_the_news,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--same", type=Path)
    arguments = parser.parse_args()
    labels = json.loads(arguments.same.read_bytes()) if arguments.same else {}
    same, unsure = (
        {pair for names in labels.get(kind, []) for pair in combinations(sorted(names), 2)}
        for kind in ("same", "unsure")
    )
    paths = {path.name: path for path in sorted(arguments.folder.iterdir())}
    looks = {name: look for name in paths if (look := decode_look(describe(paths[name].read_bytes())[0]))}

    pairs = set(combinations(looks, 2)) - unsure
    found = {(one, other) for one, other in pairs if same_picture(looks[one], looks[other])}
    print(f"Listed pairs found: {len(found & same)} of {len(same)}")
    print(f"False pairs: {len(found - same)} of {len(pairs - same)}", *sorted(found - same))

    distinct = sorted(looks.keys() - {later for _, later in same | unsure})
    pictures = [Image.open(paths[name]).convert("RGB") for name in distinct]
    album = Album(len(distinct) * (len(COPIES) + 1))
    for number, name in enumerate(distinct):
        album.file(number, looks[name])
    print(f"\nAltered copies of {len(distinct)} pictures: found by comparison, and through the index")
    for title, change in COPIES.items():
        copies = [look_of(change(picture)) for picture in pictures]
        compared = sum(map(same_picture, map(looks.__getitem__, distinct), copies))
        indexed = sum(album.file(-1, copy) == number for number, copy in enumerate(copies))
        print(f"  {title:<30}{compared:>4}{indexed:>4}")
    print(f"\nFalse pairs of {len(distinct) * (len(distinct) - 1) // 2}, when all pictures have")
    for title, change in DECOYS.items():
        decoys = [look_of(change(picture)) for picture in pictures]
        print(f"  {title:<30}{sum(same_picture(*pair) for pair in combinations(decoys, 2)):>4}")


if __name__ == "__main__":
    main()
