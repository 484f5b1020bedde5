import io
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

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
