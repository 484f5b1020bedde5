"""From a picture file's bytes to its look and its thumbnail."""

import io
import math
import warnings
import zlib
from contextlib import suppress

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from offline.pictures.limits import MAX_PIXELS, TOO_LARGE, Unusable
from offline.pictures.look import MAX_KEYPOINTS, SKETCH_SIDE, STEPS, encode_look

FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "AVIF", "BMP", "TIFF")
WORKING_PIXELS = 320 * 240
LONGEST_SIDE = 1024
THUMBNAIL_SIDE = 320
THUMBNAIL_BYTES = 24_000
_SPREAD_CELLS = 5
_TURNS = "FLIP_LEFT_RIGHT ROTATE_180 FLIP_TOP_BOTTOM TRANSPOSE ROTATE_270 TRANSVERSE ROTATE_90"
_UPRIGHT = {orientation: Image.Transpose[turn] for orientation, turn in enumerate(_TURNS.split(), 2)}

# Damaged metadata and huge pictures are dealt with below. A scoped filter would not be safe in threads.
warnings.filterwarnings("ignore", module=r"PIL\.")


def describe(content: bytes) -> tuple[bytes, bytes]:
    """Return the look and the thumbnail of a picture, or raise Unusable."""
    picture = _decode(content)
    scale = min(
        math.sqrt(WORKING_PIXELS / (picture.width * picture.height)), LONGEST_SIDE / max(picture.size)
    )
    width, height = (max(round(side * scale), 16) for side in picture.size)
    working = picture.resize((width, height), Image.Resampling.BICUBIC, reducing_gap=2)
    grey = working.convert("L")
    colour = np.asarray(working.reduce(working.size))[0, 0].tolist()
    sketch = np.asarray(grey.resize((SKETCH_SIDE, SKETCH_SIDE), Image.Resampling.BILINEAR))
    keypoints, descriptors = _keypoints(np.asarray(ImageOps.autocontrast(grey)))
    return encode_look(working.size, colour, sketch, keypoints, descriptors), _thumbnail(picture)


def _decode(content: bytes) -> Image.Image:
    """Return the picture upright and in RGB, on white where it is transparent."""
    try:
        picture: Image.Image = Image.open(io.BytesIO(_mended(content)), formats=FORMATS)
        if picture.width * picture.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        picture.draft("RGB", (THUMBNAIL_SIDE, THUMBNAIL_SIDE))
        picture.load()
        with suppress(Exception):  # Bad metadata leaves the picture as it is stored.
            picture = picture.transpose(_UPRIGHT[picture.getexif()[ExifTags.Base.Orientation]])
        if picture.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
            picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
        if picture.has_transparency_data:
            picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
        return picture.convert("RGB")
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise Unusable(TOO_LARGE) from None
    except Exception:  # on damaged files the decoders raise errors of nearly every type
        raise Unusable("corrupt or not a picture") from None


def _mended(content: bytes) -> bytes:
    """Forgive what browsers do: a JPEG's missing end, and a PNG's bad or large metadata."""
    if content.startswith(b"\xff\xd8"):
        return content + b"\xff\xd9"
    if not content.startswith(b"\x89PNG"):
        return content
    kept, at = [content[:8]], 8
    for _ in range(100_000):
        if at >= len(content):
            break
        chunk = content[at : (at := at + 12 + int.from_bytes(content[at : at + 4]))]
        sound = chunk[4:8] in (b"tRNS", b"eXIf") and zlib.crc32(chunk[4:-4]) == int.from_bytes(chunk[-4:])
        if sound or chunk[4:5].isupper():
            kept.append(chunk)
    return b"".join([*kept, content[at:]])


def _thumbnail(picture: Image.Image) -> bytes:
    least = math.ceil(max(picture.size) / THUMBNAIL_SIDE)  # A thinner picture would shrink to nothing.
    picture = picture.resize((max(picture.width, least), max(picture.height, least)))
    picture.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    picture.info.clear()  # or the file's comment would travel along
    for quality in (75, 50, 25, 10):
        jpeg = io.BytesIO()
        picture.save(jpeg, "JPEG", quality=quality)
        if jpeg.tell() <= THUMBNAIL_BYTES:
            break
    return jpeg.getvalue()


def _keypoints(grey: NDArray[np.uint8]) -> tuple[NDArray[np.uint16], NDArray[np.uint64]]:
    """Find SIFT keypoints, faint ones too, and keep the strongest of every part of the picture.

    Taking the strongest overall would spend them all on a caption or a logo.
    """
    found, histograms = cv2.SIFT.create(3 * MAX_KEYPOINTS, contrastThreshold=0.01).detectAndCompute(
        grey, None
    )
    if not found:
        return np.empty((0, 4), np.uint16), np.empty((0, 2), np.uint64)
    points = np.array([(*point.pt, point.size, point.angle) for point in found])
    strongest = np.argsort([-point.response * point.size for point in found], kind="stable")
    cells = (points[strongest, :2] * _SPREAD_CELLS // grey.shape[::-1]) @ (1, _SPREAD_CELLS)
    rank_in_cell = np.tril(cells[:, None] == cells).sum(axis=1)
    kept = strongest[np.argsort(rank_in_cell, kind="stable")[:MAX_KEYPOINTS]]
    signs = np.einsum("kh,bh->kb", np.sqrt(histograms[kept]), _WAVES) > 0
    descriptors = np.ascontiguousarray(np.packbits(signs, axis=1, bitorder="little")).view("<u8")
    return np.rint(points[kept] * STEPS).astype(np.uint16), descriptors


def _waves() -> NDArray[np.float32]:
    """Return 128 cosine waves over SIFT's 4 × 4 × 8 histogram; a descriptor is the signs of its products.

    A mirror reverses the histogram's rows and directions. That leaves the first 64 waves alone and negates
    the others, so one descriptor serves a picture and its mirror image. In each half the slowest come first.
    """
    row, column, direction = np.indices((4, 4, 8)).reshape(3, -1)
    waves = []
    for down, across, turns in np.ndindex(4, 4, 8):
        is_sine = turns > 4
        turns = 8 - turns if is_sine else turns
        wave = np.cos(np.pi * down * (row + 0.5) / 4) * np.cos(np.pi * across * (column + 0.5) / 4)
        wave *= (np.sin if is_sine else np.cos)(np.pi * turns * direction / 4)
        # All histograms peak at their centre and in their main direction, so these waves tell little.
        is_biased = down % 2 == across % 2 == is_sine == 0
        waves.append((((down + is_sine) % 2, is_biased, down + across + turns), wave))
    return np.array([wave for _, wave in sorted(waves, key=lambda pair: pair[0])], np.float32)


_WAVES = _waves()
