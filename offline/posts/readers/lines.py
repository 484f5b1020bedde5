"""JSON text into values, as JSON Lines or as one long document."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from typing import Any, NamedTuple

import msgspec

from offline.posts.readers import streams
from offline.posts.readers.table import BATCH_ROWS, MAX_DEPTH, MAX_LINE_BYTES, Skip, Unreadable, too_long

ASSIGNMENT = r"[\w.$ ]{1,100}=\s*"
"""A Twitter archive's JSON stands behind `window.YTD.tweets.part0 = `."""

_TOO_DEEP = f"JSON is nested deeper than {MAX_DEPTH} levels"
_decode = msgspec.json.Decoder().decode
_lenient = json.JSONDecoder(parse_constant=lambda _: None, strict=False)
"""For what tools write though the standard forbids it: NaN, raw control codes and half an emoji."""
_STRING = re.compile(rb'"(?:[^"\\]++|\\.?)*+"?', re.DOTALL)
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_GAP = re.compile(r"[\s,;\ufeff]*")


class Decoded(NamedTuple):
    values: list[Any]
    lines: Sequence[int]
    broken: list[Skip]


def decode_lines(data: bytes, first_line: int = 1) -> Decoded:
    """Decode JSON Lines. Blank lines are passed over, and a bad line spoils only itself.

    >>> decode_lines(b'{"a": 1}\\n\\n{"a": \\n[NaN]')
    Decoded(values=[{'a': 1}, [None]], lines=[1, 4], broken=[(3, 'not valid JSON')])
    """
    lines = data.removesuffix(b"\n").split(b"\n")
    try:
        if not any(map(_too_deep, [line for line in lines if len(line) > 2 * MAX_DEPTH])):
            return Decoded(list(map(_decode, lines)), range(first_line, first_line + len(lines)), [])
    except (ValueError, msgspec.DecodeError, RecursionError):
        pass
    values, numbers, broken = [], [], []
    for number, line in enumerate(lines, first_line):
        if len(line) > 2 * MAX_DEPTH and _too_deep(line):
            broken.append((number, _TOO_DEEP))
        elif line.strip():
            try:
                values.append(_decode_line(line))
                numbers.append(number)
            except (ValueError, RecursionError):
                broken.append((number, "not valid JSON"))
    return Decoded(values, numbers, broken)


def _decode_line(line: bytes) -> Any:
    try:
        return _decode(line)
    except msgspec.DecodeError:
        return _lenient.decode(re.sub(r"(?:, ?)?\},?$", "}", line.decode("utf-8-sig").rstrip()))


def _too_deep(data: bytes) -> bool:
    if data.count(b"[") + data.count(b"{") <= MAX_DEPTH:
        return False
    brackets = _STRING.sub(b"", data).translate(None, _NOT_BRACKETS)
    return any(depth > MAX_DEPTH for depth in accumulate(1 if mark in b"[{" else -1 for mark in brackets))


def is_json_lines(head: str) -> bool:
    """Tell JSON Lines, even with a broken first line, from a document that is spread over lines."""
    lines = [line.rstrip() for line in re.split(r"[\r\n]+", head.lstrip(), maxsplit=20)[:20] if line.strip()]
    if len(lines) < 2:  # The head may end inside the first of some long lines.
        whole_line = head.endswith("\n") and bool(decode_lines(head.encode(errors="replace")).values)
        return head.lstrip().startswith("{") and (whole_line or (len(head) > 100_000 and "}{" not in head))
    if lines[0].endswith(("[", "{")) or (re.match(rf"(?:{ASSIGNMENT})?\[", lines[0]) and lines[0][-1] != "]"):
        return False
    whole = [line.lstrip().startswith("{") and line.endswith(("}", "},")) for line in lines]
    return whole[0] or whole[1] or 2 * sum(whole) >= len(lines)


def read_document(pieces: Iterator[str]) -> Iterator[Decoded]:
    """Decode values that follow one another. An outermost array is decoded an item at a time."""
    text, more = _extend(re.sub(rf"^\s*{ASSIGNMENT}", "", next(pieces, "")), pieces)
    line, in_array = 1, False
    while True:
        values, lines, at, fault = [], [], 0, None
        while (start := _GAP.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            line += text.count("\n", at, start)
            at = start
            if text[at] == "[]"[in_array]:
                in_array, at = not in_array, at + 1
                continue
            try:
                value, end = _lenient.raw_decode(text, at)
                if end - at > 2 * MAX_DEPTH and _too_deep(text[at:end].encode(errors="replace")):
                    raise RecursionError
            except json.JSONDecodeError as error:
                fault = error
                break
            except RecursionError:
                raise Unreadable(f"cannot be read from line {line:,} on: its {_TOO_DEEP}.") from None
            except ValueError:
                raise Unreadable(f"has a number too long to read near line {line:,}; remove it.") from None
            values.append(value)
            lines.append(line)
            line += text.count("\n", at, end)
            at = end
        if fault and fault.pos < len(text) - 20 and not fault.msg.startswith("Unterminated"):
            where = line + text.count("\n", at, fault.pos)
            raise Unreadable(f"is not valid JSON at line {where:,} ({fault.msg.lower()}); mend that line.")
        cut = not more and (fault or in_array)
        if values or cut:
            yield Decoded(values, lines, [(line, "the JSON is cut short")] if cut else [])
        if not more:
            return
        if len(text) - at > MAX_LINE_BYTES:
            yield from _read_in_parts(chain(["[" * in_array, text[at:]], pieces), line)
            return
        text, more = _extend(text[at:], pieces)


def _read_in_parts(pieces: Iterator[str], line: int) -> Iterator[Decoded]:
    """Stream a document too large to hold, as pages that each have a part of its long lists."""
    import ijson

    opened: list[Any] = [[]]
    key, held, objects = None, 0, 0

    def chunks() -> Iterator[bytes]:
        nonlocal held
        for piece in filter(None, pieces):
            if (held := held + len(piece)) > 3 * MAX_LINE_BYTES:
                raise too_long(line)
            yield piece.encode(errors="replace")

    try:
        for event, value in ijson.basic_parse(
            ijson.from_iter(chunks()), multiple_values=True, use_float=True
        ):
            top = opened[-1]
            if event == "map_key":
                key = value
            elif event in ("end_map", "end_array"):
                opened.pop()
            else:
                if event == "start_map" and objects > BATCH_ROWS and type(top) is list and len(top) > 100:
                    yield Decoded([opened[0]], [line], [])
                    _keep_only_open(opened)
                    held = objects = 0
                if event in ("start_map", "start_array"):
                    opened.append(value := {} if event == "start_map" else [])
                    objects += 1
                    if len(opened) > MAX_DEPTH:
                        raise Unreadable(f"cannot be read from line {line:,} on: its {_TOO_DEEP}.")
                top.append(value) if type(top) is list else top.update({key: value})
    except ijson.JSONError:
        raise Unreadable(f"is cut short or not valid JSON after line {line:,}; get a whole copy.") from None
    yield Decoded([opened[0]], [line], [])


def _keep_only_open(opened: list[Any]) -> None:
    """Drop the lists' finished items. What an object says of its lists, such as a chat's id, stays."""
    for outer, inner in zip(opened, [*opened[1:], None], strict=True):
        if type(outer) is list:
            outer[:] = [] if inner is None else [inner]
        else:
            for key in [key for key, value in outer.items() if type(value) is list and value is not inner]:
                del outer[key]


def _extend(text: str, pieces: Iterator[str]) -> tuple[str, bool]:
    """Double an unfinished value's text, so that it is parsed only a few times. Also say if more may come."""
    enough = min(max(2 * len(text), streams.BLOCK_BYTES), MAX_LINE_BYTES)
    held, size = [text], len(text)
    for piece in pieces:
        held.append(piece)
        if (size := size + len(piece)) > enough or piece == streams.PAUSE:
            return "".join(held), True
    return "".join(held), False
