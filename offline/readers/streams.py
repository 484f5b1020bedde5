"""Bytes of a file, unpacked and decoded a piece at a time."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import cast

from backports import zstd

from offline.errors import StreamGridError
from offline.readers.table import MAX_LINE_BYTES, Unreadable, too_long

PIECE_BYTES = 4_000_000


@contextmanager
def unpacked(file: io.BufferedReader) -> Iterator[io.BufferedReader]:
    """Undo gzip or zstd, whatever the file is called."""
    magic = file.peek(4)[:4]
    try:
        if magic.startswith(b"\x1f\x8b"):
            yield cast(io.BufferedReader, gzip.GzipFile(fileobj=file))
        elif magic == b"\x28\xb5\x2f\xfd" or magic[1:] == b"\x2a\x4d\x18":
            # Reddit's dumps are packed with a longer window than zstd accepts by default.
            window = {int(zstd.DecompressionParameter.window_log_max): 31}
            yield cast(io.BufferedReader, zstd.ZstdFile(file, options=window))
        else:
            yield file
    except (EOFError, gzip.BadGzipFile, zlib.error, zstd.ZstdError):
        raise Unreadable("is cut short or damaged, so it cannot be unpacked; get a whole copy.") from None


def text_pieces(stream: io.BufferedReader, encoding: str) -> Iterator[str]:
    """Yield the text without its byte-order mark, and with every kind of line end as a line feed."""
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)
    except (LookupError, ValueError):
        raise StreamGridError(
            f"{encoding[:60]!r} is not an encoding; use a name such as utf-8, utf-16 or cp1252."
        ) from None
    letters = codecs.getincrementaldecoder(encoding)()
    decoder = io.IncrementalNewlineDecoder(letters, translate=True)
    first = True
    while data := stream.read(PIECE_BYTES):
        try:
            text = decoder.decode(data)
        except UnicodeError:
            raise Unreadable(
                f"is not {encoding.upper()} text; name its encoding, "
                "as in --encoding cp1252 or --encoding utf-16."
            ) from None
        yield text.lstrip("\ufeff") if first else text
        first = False
    if letters.getstate()[0]:
        yield "\ufffd"  # A capture that was stopped inside a character spoils its last line only.


def line_blocks(pieces: Iterable[str]) -> Iterator[bytes]:
    """Regroup text into blocks of whole lines in UTF-8, each ending in a line feed."""
    rest: list[bytes] = []
    line = 1
    for piece in pieces:
        whole, feed, tail = piece.encode(errors="replace").rpartition(b"\n")
        if feed:
            yield b"".join([*rest, whole, feed])
            line += whole.count(b"\n") + 1
            rest = []
        rest.append(tail)
        if sum(map(len, rest)) > MAX_LINE_BYTES:
            raise too_long(line)
    if any(rest):
        yield b"".join([*rest, b"\n"])
