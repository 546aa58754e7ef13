"""Thousands of series in little memory: their past rows go to disk, and their buffers rest between rows."""

import sqlite3
import weakref
from collections import deque
from collections.abc import Callable
from functools import cached_property
from typing import Any

from offbeat.core.errors import OffbeatError

FEW = 200
"""So many series are simply held in memory."""


class Room:
    """What the passes of one monitor share. `count` gives the number of its series."""

    def __init__(self, count: Callable[[], int] = lambda: 0) -> None:
        self._count, self._awake, self._freed = count, deque[Callable[[], Any]](), list[tuple[int]]()

    def keep(self, data: bytes) -> Callable[[], bytes]:
        """Give a call for the data. It is kept for as long as that call is."""
        if self._count() <= FEW:
            return data.__bytes__
        while self._freed:
            self._run("DELETE FROM pieces WHERE rowid = ?", self._freed.pop())
        return _Piece(self, self._run("INSERT INTO pieces VALUES (?)", (data,)).lastrowid or 0)

    def woke(self, rest: Callable[[], None]) -> None:
        """A buffer has taken its full size, so let the one that did so longest ago `rest`."""
        if self._count() > FEW:
            self._awake.append(weakref.WeakMethod(rest))
        if len(self._awake) > 16 and (oldest := self._awake.popleft()()):
            oldest()

    def _run(self, statement: str, values: tuple[Any, ...]) -> sqlite3.Cursor:
        try:
            return self._file.execute(statement, values)
        except sqlite3.Error as error:
            raise OffbeatError(f"Cannot keep rows in a temporary file ({error}); set TMPDIR.") from None

    @cached_property
    def _file(self) -> sqlite3.Connection:
        """With no name, SQLite makes a private file that goes with the process, and reuses freed pages."""
        file = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        file.executescript("PRAGMA journal_mode = OFF; CREATE TABLE pieces (data BLOB)")
        weakref.finalize(self, file.close)
        return file


class _Piece:
    __slots__ = "_key", "_room"

    def __init__(self, room: Room, key: int) -> None:
        self._room, self._key = room, key

    def __call__(self) -> bytes:
        return self._room._run("SELECT data FROM pieces WHERE rowid = ?", (self._key,)).fetchone()[0]

    def __del__(self) -> None:
        self._room._freed.append((self._key,))
