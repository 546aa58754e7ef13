"""Walk through a text file's lines from either end, without holding the file in memory."""

import re
from collections.abc import Iterator
from typing import IO

from offbeat.core.errors import InputError
from offbeat.io import limits

_LINE = re.compile(rb"[^\r\n]+(?:\r*\n|\r)?|\r{0,2}\n|\r")
_PIECE_BYTES = 2**21
_EDGE_BYTES = 2**16


def pieces(file: IO[bytes], begin: int, end: int, size: int = _PIECE_BYTES) -> Iterator[tuple[int, bytes]]:
    """Whole rows, about `size` bytes at a time, each piece with its offset."""
    while begin < end:
        file.seek(begin)
        piece = file.read(min(size, limits.MAX_LINE_BYTES, end - begin))
        if not piece:
            raise InputError("The file shrank while it was being read; check a copy of it.")
        if stop := _end_of_rows(piece) if begin + len(piece) < end else len(piece):
            yield begin, piece[:stop]
            begin += stop
        else:
            limits.check_line(size + 1)
            size *= 2


def _end_of_rows(piece: bytes) -> int:
    """The last line end that is not inside quotes, or 0 if there is no line end."""
    mark = b"\n" if b"\n" in piece else b"\r"
    end = last = piece.rfind(mark, 0, -1) + 1
    quotes = piece.count(b'"', 0, end) if b'"' in piece else 0
    while quotes % 2 and end:
        start = piece.rfind(mark, 0, end - 1) + 1
        quotes, end = quotes - piece.count(b'"', start, end), start
    return end or last


def forward(file: IO[bytes], begin: int, end: int) -> Iterator[tuple[int, bytes]]:
    """Each line, with its line end, and its offset."""
    for offset, piece in pieces(file, begin, end, _EDGE_BYTES):
        for line in _LINE.finditer(piece):
            yield offset + line.start(), line.group()


def backward(file: IO[bytes], begin: int, end: int) -> Iterator[tuple[int, bytes]]:
    """The same from the last line up, until one is of several megabytes."""
    size = _EDGE_BYTES
    while end > begin and size <= _PIECE_BYTES:
        start = file.seek(max(begin, end - size))
        found = file.read(end - start).splitlines(keepends=True)[start > begin :]
        for line in reversed(found):
            end -= len(line)
            yield end, line
        size *= 1 if found else 2


def count(piece: bytes) -> int:
    """How many lines begin in a piece."""
    return (piece.count(b"\n", 0, -1) or piece.rstrip(b"\n").count(b"\r", 0, -1)) + 1
