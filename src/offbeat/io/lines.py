"""Walk through a text file's lines from either end, without holding the file in memory."""

import re
from collections.abc import Iterator
from typing import IO

from offbeat.errors import InputError
from offbeat.io import limits

_LINE = re.compile(rb"[^\r\n]+(?:\r*\n|\r)?|\r{0,2}\n|\r")
_TAIL_BYTES = 2**20


def pieces(file: IO[bytes], begin: int, end: int) -> Iterator[tuple[int, bytes]]:
    """Some megabytes of whole rows at a time, each with its offset."""
    while begin < end:
        file.seek(begin)
        piece = file.read(min(limits.MAX_LINE_BYTES, end - begin))
        if not piece:
            raise InputError("The file shrank while it was being read; check a copy of it.")
        if begin + len(piece) < end:
            piece = piece[: _end_of_rows(piece)]
        yield begin, piece
        begin += len(piece)


def _end_of_rows(piece: bytes) -> int:
    """The last line end that is not inside quotes."""
    mark = b"\n" if b"\n" in piece else b"\r"
    end = last = piece.rfind(mark, 0, -1) + 1
    if not last:
        raise InputError(
            f"A line is longer than the limit of {limits.MAX_LINE_BYTES / 2**20:g} MiB; "
            "give a table with one line per time."
        )
    quotes = piece.count(b'"', 0, end) if b'"' in piece else 0
    while quotes % 2 and end:
        start = piece.rfind(mark, 0, end - 1) + 1
        quotes, end = quotes - piece.count(b'"', start, end), start
    return end or last


def forward(file: IO[bytes], begin: int, end: int) -> Iterator[tuple[int, bytes]]:
    """Each line, with its line end, and its offset."""
    for offset, piece in pieces(file, begin, end):
        for line in _LINE.finditer(piece):
            yield offset + line.start(), line.group()


def backward(file: IO[bytes], begin: int, end: int) -> Iterator[tuple[int, bytes]]:
    """The same from the last line up, as far as the lines are of a usual length."""
    size = _TAIL_BYTES // 16
    while end > begin and size <= _TAIL_BYTES * 4:
        start = file.seek(max(begin, end - size))
        for line in reversed(file.read(end - start).splitlines(keepends=True)[start > begin :]):
            end -= len(line)
            yield end, line
            size = min(size, _TAIL_BYTES)
        size *= 2


def count(piece: bytes) -> int:
    """How many lines begin in a piece."""
    return (piece.count(b"\n", 0, -1) or piece.rstrip(b"\n").count(b"\r", 0, -1)) + 1
