"""Files, folders, standard input and data frames, each opened as tables."""

import io
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any, Protocol, cast

import polars as pl

from offline.base.errors import StreamGridError
from offline.base.progress import Progress, notices
from offline.posts.options import ReadOptions
from offline.posts.readers import frames
from offline.posts.readers.delimited import read_delimited
from offline.posts.readers.jsons import read_json, read_log
from offline.posts.readers.lines import ASSIGNMENT
from offline.posts.readers.shapes import Unpacker
from offline.posts.readers.streams import PAUSE, text_pieces, unpacked
from offline.posts.readers.table import NoPosts, Table


class PandasFrame(Protocol):
    @property
    def iloc(self) -> Any: ...


Input = str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | PandasFrame
"""A file, a folder, "-" for standard input, or a data frame."""

_HEAD_SIZE = 1_000_000
_PACKED = r"(?:\.(?:gz|zst|zstd))?$"
_JSON_NAME = r"(?i)\.(?:json|jsonl|ndjson|js)" + _PACKED
_EXPORT_NAME = (
    r"(?i)\.(?:csv|tsv|tab|json|jsonl|ndjson|js|parquet|xlsx)"
    + _PACKED
    + r"|\.zst$|(?:^_chat|whatsapp.*)\.txt$"
)
_INBOX = r"(?:^|/)messages/[^/]+/[^/]+/message_\d+\.json$"
"""Where a whole download from Meta keeps its chats."""
_JSON_START = rf"""\s*(?:{ASSIGNMENT})?(?:\[\s*[\[{{\]]|\{{\s*["}}])"""
_LOG_START = re.compile(r"(?:[:#].*\n|\s)*+")
"""Only comments may stand before the first record of a text log."""
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "is an old or locked Excel file; save it as xlsx or CSV.",
    b"BZh91AY": "is packed with bzip2; unpack it, or pipe it in through bzcat.",
    b"\xfd7zXZ": "is packed with xz; unpack it, or pipe it in through xzcat.",
    **dict.fromkeys((b"X\n\0\0", b"RDX2\n", b"RDX3\n"), "is a file of R's; save it with write.csv."),
    **dict.fromkeys(
        (b"SQLite f", b"ARROW1", b"\x80\x04\x95", b"\x80\x05\x95", b"<stata_d", b"$FL2"),
        "is a database or a program's own file; export its posts as CSV or Parquet.",
    ),
    **dict.fromkeys(
        (b"%PDF-", b"\x89PNG", b"\xff\xd8\xff"), "is a document or picture; give a file of posts."
    ),
}


@dataclass(frozen=True, slots=True)
class Export:
    name: str
    tables: Callable[[], Iterator[Table]]
    folder: Path | None = None
    named: bool = True
    """False if it only lies in a folder that was named."""


def find_exports(inputs: Sequence[Input], options: ReadOptions, progress: Progress) -> list[Export]:
    """Check that every input is there before any is read."""
    exports = []
    for given in inputs:
        if isinstance(given, pl.DataFrame | pl.LazyFrame):
            exports.append(Export("The data frame", partial(frames.read_polars, given.lazy(), options)))
        elif not isinstance(given, str | os.PathLike):
            if not hasattr(given, "columns") or not hasattr(given, "iloc"):
                raise StreamGridError(
                    f"A {type(given).__name__} holds no posts; give a path or a data frame."
                )
            exports.append(Export("The data frame", partial(frames.read_pandas, given, options)))
        elif given == "-":
            if sys.stdin is None or sys.stdin.isatty():
                raise StreamGridError("Nothing is piped to standard input; pipe posts in, or name a file.")
            exports.append(Export("Standard input", partial(_read_file, None, options, progress)))
        else:
            path = Path(os.path.expanduser(given))  # noqa: PTH111  Path.expanduser raises on "~name.csv".
            if given == "" or not path.exists():
                raise StreamGridError(f"{given or repr(given)} does not exist; check its name and folder.")
            for file in _files_in(path) if path.is_dir() else [path]:
                tables = partial(_read_file, file, options, progress)
                exports.append(Export(str(file), tables, file.parent, named=file == path))
    return exports


def _files_in(folder: Path) -> list[Path]:
    files = [
        file
        for file in sorted(folder.rglob("*"))
        if re.search(_EXPORT_NAME, file.name)
        and file.is_file()
        and (file.suffix != ".js" or _holds_tweets(file))
        and not any(part.startswith((".", "~$", "__MACOSX")) for part in file.relative_to(folder).parts)
    ]
    if inbox := {file for file in files if re.search(_INBOX, file.relative_to(folder).as_posix())}:
        notices.info("%s: left out %s files of private messages; name one to read it.", folder, len(inbox))
        files = [file for file in files if file not in inbox]
    if not files:
        raise StreamGridError(f"{folder} holds no CSV, JSON, Parquet or xlsx file; name a file of posts.")
    return files


def _holds_tweets(script: Path) -> bool:
    """A Twitter archive also has its viewer's scripts, and private messages."""
    with script.open("rb") as file:
        return file.read(100).startswith(
            (b"window.YTD.tweet.", b"window.YTD.tweets.", b"Grailbird.data.tweets")
        )


def _read_file(path: Path | None, options: ReadOptions, progress: Progress) -> Iterator[Table]:
    name, size = (path.name, path.stat().st_size) if path else ("standard input", 0)
    try:
        opened = path.open("rb") if path else nullcontext(_standard_input())
    except OSError as error:
        raise StreamGridError(
            f"{path} cannot be opened ({error.strerror}); fix that and try again."
        ) from None
    with opened as file, unpacked(file) as stream:
        rows = 0
        for table in _read_stream(stream, name, options, on_disk=stream is file and bool(size)):
            rows += len(table.lines)
            progress(f"Reading {name}", file.tell() if size else rows, size or None)
            yield table
        progress(f"Reading {name}", size or rows, size or rows)


def _read_workbook(file: IO[bytes], options: ReadOptions) -> Iterator[Table]:
    from offline.posts.readers.workbook import read_workbook

    return read_workbook(file, options)


def _standard_input() -> io.BufferedReader:
    stream = sys.stdin.buffer
    return stream if isinstance(stream, io.BufferedReader) else io.BufferedReader(cast(io.RawIOBase, stream))


def _read_stream(
    stream: io.BufferedReader, name: str, options: ReadOptions, on_disk: bool
) -> Iterator[Table]:
    """Tell the format by the content; the name only settles whether broken text was meant as JSON."""
    magic = stream.peek(8)[:8]
    if read := {b"PAR1": frames.read_parquet, b"PK\x03\x04": _read_workbook}.get(magic[:4]):
        if on_disk:
            yield from read(stream, options)
        else:
            with tempfile.TemporaryFile() as copy:  # Both formats are read from their end.
                shutil.copyfileobj(stream, copy)
                copy.seek(0)
                yield from read(copy, options)
        return
    for start, advice in _OTHER_FORMATS.items():
        if magic.startswith(start):
            raise NoPosts(advice)
    pieces = text_pieces(stream, options.encoding)
    head = ""
    for piece in pieces:
        head += piece
        if len(head) >= _HEAD_SIZE or (piece == PAUSE and "\n" in head.lstrip()):
            break
    pieces, unpacker = chain([PAUSE] * (len(head) < _HEAD_SIZE), pieces), Unpacker(options)
    if not head.strip():
        raise NoPosts("is empty; give a file that holds posts.")
    top = re.sub(r"\r\n?", "\n", head[:100_000])
    for shape in unpacker.shapes:
        if shape.line and (first := shape.line.search(top)) and _LOG_START.fullmatch(top, 0, first.start()):
            yield from read_log(chain([head], pieces), shape, shape.line, unpacker)
            return
    if re.match(_JSON_START, head) or re.search(_JSON_NAME, name):
        yield from read_json(head, pieces, unpacker)
    else:
        yield from read_delimited(chain([head], pieces), options)
