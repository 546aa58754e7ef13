"""Past rows in little room: rounded far below their noise, and compressed."""

import math
import zlib
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from offbeat.core.arrays import Floats
from offbeat.core.compiled import inlined, kernel
from offbeat.engine.passes.room import Room
from offbeat.engine.rows.rows import PLACE, Rows, joined

FINER = 128
"""A value is kept to this fraction of its channel's noise ..."""
BITS = 10
"""... and to at least so many binary digits."""
_COUNTING = "time", "source", "slot"
_STEADY = "absent", "excused", "score", "suspect", "restarts", "occasion", "clock_change"
_LOOSE = 16
_PIECE_ROWS = 200


def precisions_of(values: Floats) -> Floats:
    """For each channel, a power of two to round to; or 0 for one that shows no noise."""
    found = np.zeros(values.shape[1])
    for k, column in enumerate(values[-4096:].T):
        steps = np.abs(np.diff(column, 2))
        if len(moves := np.sort(steps[steps > 0])):
            noise = moves[len(moves) // 4] * (len(moves) / len(steps))
            found[k] = math.ldexp(0.5, math.frexp(noise / FINER)[1])
    return found


@inlined
def round_to(value: float, precision: float) -> float:
    """Rounding again changes nothing, so a replay of kept rows learns what the live rows taught."""
    if abs(value) < precision * 2**BITS:
        split = value * (2.0 ** (53 - BITS) + 1)  # Veltkamp's way to keep the leading digits
        return split - (split - value) if abs(split) < np.inf else value
    return np.rint(value / precision) * precision if abs(value) < precision * 2.0**52 else value


@kernel
def rounded(values: Floats, precisions: Floats) -> Floats:
    out = np.empty(values.shape)
    for row in range(len(values)):
        for c in range(len(precisions)):
            out[row, c] = round_to(values[row, c], precisions[c])
    return out


class RowLog:
    """Rows of so many channels, oldest first. Given a `room`, it keeps most of them there, compressed."""

    def __init__(self, width: int, room: Room | None = None) -> None:
        self._width, self._room, self._count = width, room, 0
        self._packed: list[tuple[int, Callable[[], bytes]]] = []
        self._loose: list[Rows] = []

    def __len__(self) -> int:
        return self._count

    def add(self, rows: Rows) -> Self:
        """They must not change afterwards."""
        self._count += len(rows)
        self._loose += [rows] if len(rows) else []
        if self._room and (count := sum(map(len, self._loose))) >= _PIECE_ROWS:
            self._packed.append((count, self._room.keep(_pack(joined(*self._loose)))))
            self._loose = []
        elif self._room and (len(self._loose) > _LOOSE or len(rows) > 1):
            self._loose = [joined(*self._loose)]  # a copy, since a view would keep all its array
        return self

    def pieces(self) -> list[Rows]:
        return [*(_unpack(count, data(), self._width) for count, data in self._packed), *self._loose]

    def rows(self) -> Rows:
        return joined(Rows(np.zeros(0, PLACE), np.zeros((0, self._width))), *self.pieces())

    def as_data(self, *more: Rows) -> dict[str, Any]:
        """With `more` rows at the end."""
        pieces = [(count, data()) for count, data in self._packed]
        if loose := [rows for rows in (*self._loose, *more) if len(rows)]:
            pieces.append((len(rows := joined(*loose)), _pack(rows)))
        return {
            "pieces": [[count, len(data)] for count, data in pieces],
            "bytes": np.frombuffer(b"".join(data for _, data in pieces), np.uint8),
        }

    @classmethod
    def from_data(cls, data: dict[str, Any], width: int, room: Room | None = None) -> Self:
        log, first = cls(width, room), 0
        for count, size in data["pieces"]:
            log.add(_unpack(count, data["bytes"][first : first + size].tobytes(), width))
            first += size
        return log


def _pack(rows: Rows) -> bytes:
    """Each column as its changes, and byte by byte, so that most of it is runs of zeros."""
    columns = [np.diff(rows.places[name], prepend=0) for name in _COUNTING]
    for column in *(rows.places[name] for name in _STEADY), *rows.values.T:
        bits = column.view(f"i{column.itemsize}")
        columns.append(np.concatenate([bits[:1], bits[1:] ^ bits[:-1]]))
    planes = (column.view(np.uint8).reshape(len(rows), -1).T.tobytes() for column in columns)
    packer = zlib.compressobj(1, strategy=zlib.Z_RLE)
    return packer.compress(b"".join(planes)) + packer.flush()


def _unpack(count: int, data: bytes, width: int) -> Rows:
    planes = np.frombuffer(zlib.decompress(data), np.uint8).reshape(-1, count)
    rows, first = Rows(np.zeros(count, PLACE), np.empty((count, width))), 0
    for k, column in enumerate([*(rows.places[name] for name in _COUNTING + _STEADY), *rows.values.T]):
        bits = planes[first : first + column.itemsize].T.copy().view(f"i{column.itemsize}")[:, 0]
        undo = np.add if k < len(_COUNTING) else np.bitwise_xor
        column[:], first = undo.accumulate(bits, dtype=bits.dtype).view(column.dtype), first + column.itemsize
    if first != len(planes):
        raise ValueError("the rows are of another width")
    return rows
