"""Bytes of a file, unpacked and decoded a piece at a time."""

import codecs
import gzip
import io
import json
import os
import select
import stat
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import cast

import numpy as np
from backports import zstd

from offline.base.errors import StreamGridError
from offline.posts.readers.table import MAX_LINE_BYTES, Unreadable, too_long

PIECE_BYTES = 100_000
"""Decoded at a time: small enough to stay in the processor's cache."""
BLOCK_BYTES = 5_000_000
"""Parsed at a time, which makes a batch."""
PIPE_WAIT_SECONDS = 0.25
PAUSE = ""
"""Among the pieces of a text: hand on what has come, since the rest may be long in coming."""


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
    """Yield the text without its byte-order mark, and PAUSE whenever a pipe has kept some of it waiting."""
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)
    except (LookupError, ValueError):
        raise StreamGridError(
            f"{encoding[:60]!r} is not an encoding; use a name such as utf-8, utf-16 or cp1252."
        ) from None
    if encoding == "utf-8":
        encoding = json.detect_encoding(stream.peek(4)[:4]).removesuffix("-sig")
    decoder = codecs.getincrementaldecoder(encoding)()
    first, due, piped = True, None, _is_pipe(stream)
    while data := stream.read1(PIECE_BYTES):
        try:
            text = decoder.decode(data)
        except UnicodeError:
            raise Unreadable(
                f"is not {encoding.upper()} text; name its encoding, as in --encoding cp1252."
            ) from None
        if text := text.lstrip("\ufeff") if first else text:
            first = False
            yield text
        due = due or time.monotonic() + PIPE_WAIT_SECONDS
        if piped and not _comes_by(stream, due):
            yield PAUSE
            due = None
    if decoder.getstate()[0]:
        yield "\ufffd"  # A capture that was stopped inside a character spoils its last line only.


def _is_pipe(stream: io.BufferedReader) -> bool:
    try:
        return not stat.S_ISREG(os.fstat(stream.fileno()).st_mode)
    except OSError:
        return False


def _comes_by(pipe: io.BufferedReader, due: float) -> bool:
    wait = due - time.monotonic()
    return wait > 0 and os.name == "posix" and bool(select.select([pipe], [], [], wait)[0])


def count(data: bytes, byte: bytes) -> int:
    """Count a byte several times faster than `bytes.count` does."""
    codes = np.frombuffer(data, np.uint8)
    pieces = (codes[low : low + PIECE_BYTES] for low in range(0, len(codes), PIECE_BYTES))
    return sum(int(np.count_nonzero(piece == ord(byte))) for piece in pieces)


def _with_line_feeds(data: bytes) -> bytes:
    codes = np.frombuffer(data, np.uint8)
    following = codes[np.flatnonzero(codes[:-1] == ord("\r")) + 1]
    if data.endswith(b"\r") or (following != ord("\n")).any():
        return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data.replace(b"\r", b"")  # several times faster


def line_blocks(pieces: Iterable[str]) -> Iterator[bytes]:
    """Regroup text into blocks of whole lines in UTF-8, with every kind of line end as a line feed."""
    held: list[bytes] = []
    line, size, unended, after_return = 1, 0, 0, False
    for piece in pieces:
        if piece == PAUSE:
            if size > unended:
                data = b"".join(held)
                yield data[: len(data) - unended]
                held, size = [data[len(data) - unended :]], unended
            continue
        data = piece.encode(errors="replace").removeprefix(b"\n" * after_return)
        after_return = piece.endswith("\r")
        if b"\r" in data:
            data = _with_line_feeds(data)
        end = data.rfind(b"\n") + 1
        line += count(data, b"\n")
        size, unended = size + len(data), len(data) - end + (0 if end else unended)
        if unended > MAX_LINE_BYTES:
            raise too_long(line)
        if end and size >= BLOCK_BYTES:
            yield b"".join([*held, data[:end]])
            held, size = [data[end:]], unended
        else:
            held.append(data)
    if size:
        yield b"".join([*held, b"\n" * bool(unended)])
