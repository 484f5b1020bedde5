"""The festival's pictures: simple drawn scenes, and copies altered as people alter them."""

from collections.abc import Callable
from pathlib import Path
from random import Random

from PIL import Image, ImageOps
from PIL.ImageDraw import ImageDraw

WIDTH, HEIGHT = 640, 440
PAINTS = ("#e4572e", "#f3a712", "#a8c686", "#669bbc", "#f2e8cf", "#bc4749", "#7b6d8d", "#2a9d8f")


def _town(pen: ImageDraw, random: Random, shore: int) -> None:
    left = -10
    while left < WIDTH:
        width, top = random.randint(28, 62), shore - random.randint(35, 110)
        pen.rectangle((left, top, left + width, shore), random.choice(PAINTS))
        ridge = (left + width * random.uniform(0.3, 0.7), top - random.randint(10, 28))
        pen.polygon([(left - 3, top), ridge, (left + width + 3, top)], "#3d2c2e")
        for _ in range(random.randint(3, 7)):
            x, y = left + random.randint(3, width - 11), random.randint(top + 4, shore - 14)
            pen.rectangle((x, y, x + 7, y + 10), random.choice(("#22303c", "#fff3b0")))
        left += width + random.randint(0, 6)


def _sea(pen: ImageDraw, random: Random, shore: int, colour: str) -> None:
    pen.rectangle((0, shore, WIDTH, HEIGHT), colour)
    for _ in range(90):
        x, y = random.randrange(WIDTH), random.randint(shore, HEIGHT)
        pen.arc((x, y, x + random.randint(12, 40), y + 12), 200, 340, "#d6ecf3", 2)


def _audience(pen: ImageDraw, random: Random, top: int, colours: tuple[str, ...] = PAINTS) -> None:
    for y in sorted(random.randint(top, HEIGHT - 20) for _ in range(110)):
        x, size = random.randrange(WIDTH), 6 + (y - top) // 16
        pen.rounded_rectangle(
            (x - size * 1.6, y + size, x + size * 1.6, y + size * 6), size, random.choice(colours)
        )
        pen.circle((x, y), size, random.choice(("#f1c27d", "#8d5524", "#c68642", "#2b1d14")))


def _sparks(pen: ImageDraw, random: Random, count: int, colours: tuple[str, ...] = PAINTS) -> None:
    for _ in range(count):
        place = (random.randrange(WIDTH), random.randrange(HEIGHT), random.randint(3, 8))
        pen.regular_polygon(place, random.randint(3, 4), random.randrange(90), random.choice(colours))


def _harbour(pen: ImageDraw, random: Random) -> None:
    pen.circle((470, 130), 60, "#fff1c1")
    _town(pen, random, 280)
    _sea(pen, random, 280, "#355070")


def _boat(pen: ImageDraw, random: Random) -> None:
    _town(pen, random, 190)
    _sea(pen, random, 190, "#1d6a96")
    pen.rectangle((230, 250, 320, 320), "#f2e8cf")
    pen.rectangle((245, 262, 305, 285), "#22303c")
    pen.line((345, 170, 345, 320), "#3d2c2e", 5)
    pen.polygon([(347, 172), (395, 186), (347, 202)], "#f3a712")
    pen.polygon([(420, 256), (396, 318), (444, 318)], "#e8e8f8")
    pen.circle((420, 250), 10, "#c68642")
    pen.polygon([(170, 318), (500, 308), (450, 380), (205, 380)], "#bc4749")


def _lighthouse(pen: ImageDraw, random: Random) -> None:
    _sea(pen, random, 270, "#2a9d8f")
    pen.polygon([(210, 88), (WIDTH, 20), (WIDTH, 150)], "#fff8d6")
    for band in range(6):
        pen.rectangle(
            (188 - 3 * band, 105 + 36 * band, 232 + 3 * band, 141 + 36 * band), PAINTS[4 + band % 2]
        )
    pen.rectangle((194, 74, 226, 105), "#f3a712", "#22303c", 3)
    pen.polygon([(184, 74), (210, 48), (236, 74)], "#22303c")
    for _ in range(90):
        rock = (random.gauss(220, 95), random.randint(325, 420), random.randint(10, 26))
        pen.regular_polygon(rock, 5, random.randrange(72), random.choice(("#333333", "#666666", "#a09a90")))


def _stage(pen: ImageDraw, random: Random) -> None:
    pen.rectangle((130, 30, 510, 200), "#f7f3e3")
    pen.text((320, 110), "THE SALT ORCHARD", "#3d2c2e", anchor="mm", font_size=34)
    _audience(pen, random, 235)


def _torches(pen: ImageDraw, random: Random) -> None:
    pen.rectangle((520, 50, 600, 85), "#1b9e4b")
    pen.text((560, 68), "EXIT", "white", anchor="mm", font_size=24)
    _audience(pen, random, 190, ("#1c2541", "#3a506b", "#0b132b"))
    _sparks(pen, random, 50, ("#ffffff", "#fff3b0"))


def _storm(pen: ImageDraw, random: Random) -> None:
    _sea(pen, random, 220, "#2f4550")
    pen.rectangle((0, 330, WIDTH, HEIGHT), "#b8a07e")
    pen.polygon(
        [(170, 130), (430, 200), (370, 250), (410, 290), (350, 360), (130, 330)], "#eeeeee", "#111111", 5
    )
    pen.line([(540, 0), (500, 70), (535, 80), (480, 190)], "#fff3b0", 5)
    for _ in range(45):
        chair = (random.randrange(WIDTH), random.randint(335, 430), random.randint(9, 18))
        pen.regular_polygon(chair, 4, random.randrange(90), random.choice(PAINTS), "#3d2c2e", 2)


def _trophy(pen: ImageDraw, random: Random) -> None:
    _sparks(pen, random, 260)
    pen.rectangle((312, 220, 328, 330), "#c99700")
    pen.ellipse((255, 150, 385, 230), "#ffcb2f")
    pen.circle((380, 145), 27, "#ffcb2f")
    pen.polygon([(402, 135), (436, 146), (402, 156)], "#c99700")
    pen.polygon([(345, 180), (250, 60), (285, 180), (185, 165), (270, 210)], "#e6b012")
    pen.rectangle((225, 330, 415, 395), "#1b1b1e")
    pen.text((320, 362), "GOLDEN LARK", "#ffcb2f", anchor="mm", font_size=24)


def _poster(pen: ImageDraw, random: Random) -> None:
    for _ in range(60):
        reel = (random.randrange(WIDTH), random.randrange(HEIGHT), random.randint(14, 48))
        pen.regular_polygon(reel, random.choice((3, 4, 6)), random.randrange(90), random.choice(PAINTS))
    pen.rectangle((110, 180, 530, 260), "#22303c")
    pen.text((320, 220), "LARKHAVEN", "#f2e8cf", anchor="mm", font_size=60)


SCENES: dict[str, tuple[Callable[[ImageDraw, Random], None], str, str]] = {
    "harbour": (_harbour, "#6d597a", "#ffb067"),
    "boat": (_boat, "#5fa8d3", "#ffffff"),
    "lighthouse": (_lighthouse, "#8ecae6", "#fefae0"),
    "stage": (_stage, "#6a040f", "#1a0306"),
    "torches": (_torches, "#03040a", "#141c33"),
    "storm": (_storm, "#22262e", "#9aa5b1"),
    "trophy": (_trophy, "#240046", "#7b2cbf"),
    "poster": (_poster, "#f2e8cf", "#ffd6a5"),
}
"""What draws each scene, and the colours at the top and the bottom of its background."""

LETTERED = ("stage", "torches", "trophy", "poster")
"""Nobody posts these mirrored."""


def write_drawing(scene: str, folder: Path, random: Random) -> list[str]:
    """Save a scene and three altered copies under `folder`/media, and return their paths from `folder`."""
    draw, top, bottom = SCENES[scene]
    shades = ImageOps.colorize(Image.linear_gradient("L"), top, bottom)
    picture = shades.resize((WIDTH, HEIGHT), Image.Resampling.NEAREST)
    draw(ImageDraw(picture), random)
    versions = {
        "": picture,
        "-cropped": picture.crop((70, 40, WIDTH - 50, HEIGHT - 30)),
        "-tinted": ImageOps.colorize(picture.convert("L"), "#2b1700", "#ffefd0"),
    }
    if scene in LETTERED:
        versions["-small"] = picture.resize((WIDTH * 3 // 4, HEIGHT * 3 // 4))
    else:
        versions["-flipped"] = ImageOps.mirror(picture)
    paths = [f"media/{scene}{change}.jpg" for change in versions]
    (folder / "media").mkdir(parents=True, exist_ok=True)
    for path, version in zip(paths, versions.values(), strict=True):
        version.save(folder / path, quality=85)
    return paths
