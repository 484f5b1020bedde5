import io
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps, PngImagePlugin

from offline.pictures.features import describe
from offline.pictures.limits import Unusable
from offline.pictures.look import decode_look
from tests.pictures import drawing, encoded, look_of


def thumbnail_of(content):
    return Image.open(io.BytesIO(describe(content)[1]))


@pytest.mark.parametrize(
    ("kind", "mode"),
    [("JPEG", "CMYK"), ("PNG", "LA"), ("GIF", "P"), ("WEBP", "RGBA"), ("BMP", "RGB"), ("TIFF", "L")],
)
def test_formats_and_colour_modes_give_the_same_sketch(kind, mode):
    look = decode_look(describe(encoded(drawing(0).convert(mode), kind))[0])
    assert np.abs(look.sketch.astype(int) - look_of(drawing(0)).sketch).mean() < 2


def test_what_browsers_show_is_not_corrupt():
    large = PngImagePlugin.PngInfo()
    large.add_itxt("XML:com.adobe.xmp", "x" * 3_000_000, zip=True)
    files = [
        encoded(drawing(0), "PNG", pnginfo=large),
        encoded(drawing(0), "PNG", dpi=(72, 72)).replace(b"pHYs\0", b"pHYs\1"),
        encoded(drawing(0), "WEBP", xmp=b"x" * 3_000_000),
        *(encoded(drawing(0), kind, exif=b"Exif\0\0not TIFF") for kind in ("PNG", "WEBP", "JPEG")),
        encoded(drawing(0))[:-2],
        encoded(drawing(0), progressive=True)[:-2],
    ]
    for content in files:
        sketch = decode_look(describe(content)[0]).sketch
        assert np.abs(sketch.astype(int) - look_of(drawing(0)).sketch).mean() < 2


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_turned_as_pillow_turns_it(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    content = encoded(drawing(0), "PNG", exif=exif)
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(content)))
    assert describe(content)[0] == describe(encoded(upright, "PNG"))[0]


def test_sixteen_bit_grey_is_not_clipped_to_white():
    picture = Image.fromarray(np.full((40, 40), 100 << 8, np.uint16))
    assert decode_look(describe(encoded(picture, "PNG"))[0]).colour == (100, 100, 100)


def test_what_is_transparent_is_white():
    assert thumbnail_of(encoded(Image.new("RGBA", (40, 40)), "PNG")).getpixel((5, 5)) == (255, 255, 255)


def test_a_thumbnail_is_upright_and_has_no_metadata():
    exif = Image.Exif()
    exif[0x0112], exif[0x013B] = 6, "a private name"
    content = encoded(drawing(0), exif=exif, comment="a private note")
    assert thumbnail_of(content).size == (240, 320)
    assert b"private" not in describe(content)[1]


@pytest.mark.parametrize("size", [(1, 1), (5000, 1), (2, 3000), (320, 320)])
def test_any_shape_of_noise_gives_a_small_record(size):
    noise = np.random.default_rng(0).integers(256, size=(*size, 3), dtype=np.uint8)
    look, thumbnail = describe(encoded(Image.fromarray(noise), "PNG"))
    assert decode_look(look)
    assert len(look) + len(thumbnail) < 44_000


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [9_000, 11_000, 15_000])
def test_a_small_file_of_very_many_pixels_is_refused(side):
    with pytest.raises(Unusable, match="too large"):
        describe(encoded(Image.new("1", (side, side)), "PNG", compress_level=1))


@given(st.sampled_from(["JPEG", "PNG", "GIF", "WEBP"]), st.integers(0, 300), st.binary(max_size=8))
def test_a_damaged_file_gives_a_look_or_is_unusable(kind, at, damage):
    content = encoded(drawing(0).resize((24, 18)), kind)
    with suppress(Unusable):
        assert decode_look(describe(content[:at] + damage + content[at + 4 :])[0])
