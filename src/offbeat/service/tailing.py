"""Sources of text: standard input, and a file that grows."""

import os
import queue
import sys
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

from offbeat.core.errors import InputError
from offbeat.core.files import expanded
from offbeat.core.series import NO_TIME
from offbeat.engine.incidents.incident import Event
from offbeat.engine.monitor.monitor import Monitor
from offbeat.io import ReadOptions
from offbeat.io.feed.stream import Stream
from offbeat.io.tables.table import Table

TICK = 0.1
"""A source with nothing to give says so this often, in seconds."""
BLOCK = 2**18
MARK = 256
"""A file is known again by so many bytes before the place where reading stopped."""


class Text:
    """Gives a monitor the rows in a stream of bytes, and records in its `position` how far it got.

    One that `resumes` goes on from that position.
    """

    def __init__(self, monitor: Monitor, reading: ReadOptions, resumes: bool = False) -> None:
        self._monitor, self._is_new, form = monitor, not resumes, monitor.position.setdefault("form", {})
        self.stream = Stream(monitor.feed.channels, reading, form, monitor.log, resumes)
        monitor.feed.times.format = monitor.feed.times.format or form.get("time_format")
        if not resumes:
            monitor.position |= {"offset": 0, "mark": 0}
        self._offset, self._last = monitor.position["offset"], b""

    def take(self, block: bytes, is_last: bool = False) -> list[Event]:
        """Judge the rows that the block completes."""
        monitor, position, events = self._monitor, self._monitor.position, []
        for chunk in self.stream.chunks(block, is_last):
            if self._is_new and len(chunk.table):
                self._recognise(chunk.table)
            events += monitor.take(chunk)
        self._offset, self._last = self._offset + len(block), (self._last + block)[-MARK:]
        if self.stream.has_begun and block:
            position |= {"offset": self._offset, "mark": [len(self._last), zlib.crc32(self._last)]}
        position["form"]["time_format"] = monitor.feed.times.format
        return events

    def finish(self, may_grow: bool = False) -> list[Event]:
        """The input has ended, perhaps with no line end."""
        if may_grow and self.stream.has_unended_line:
            self._monitor.log.add("The last line has no line end yet, so it is left for the next run.")
            return []
        return self.take(b"", is_last=True)

    def _recognise(self, table: Table) -> None:
        """An input that is sent again from its start keeps its rows' numbers. Their times show them up."""
        monitor, position = self._monitor, self._monitor.position
        opening = zlib.crc32(ascii([table.cell(name, 0) for name in table.columns]).encode())
        is_timed = any(one.last_time for one in monitor.monitors.values()) or any(
            one.last != NO_TIME for one in monitor.roster.newcomers.values()
        )
        if opening == position.get("opening") and is_timed:
            monitor.rows = position["first_row"]
        position |= {"opening": opening, "first_row": monitor.rows}
        self._is_new = False


def from_stdin(monitor: Monitor, reading: ReadOptions) -> Iterator[list[Event]]:
    """Until it ends. A thread does the waiting, so that silence and signals are noticed."""
    text, blocks = Text(monitor, reading), queue.Queue[bytes | OSError](4)
    stream = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)  # a buffer's lock would hold up the exit

    def pump() -> None:
        try:
            while block := stream.read(BLOCK):
                blocks.put(block)
            blocks.put(b"")
        except OSError as error:
            blocks.put(error)

    threading.Thread(target=pump, daemon=True).start()
    while True:
        try:
            block = blocks.get(timeout=TICK)
        except queue.Empty:
            yield []
            continue
        if isinstance(block, OSError):
            raise block
        if not block:
            yield text.finish()
            return
        yield text.take(block)


def from_file(
    monitor: Monitor, reading: ReadOptions, path: str, follows: bool, resumes: bool = False
) -> Iterator[list[Event]]:
    """From where the state stopped, if the file is still that one. A replaced or cut file is read anew.

    If a later run `resumes` it, a line that may be half written is left to that run.
    """
    while True:
        try:
            file = expanded(path).open("rb", buffering=0)
        except OSError as error:
            raise InputError(f"Cannot read {path} ({error.strerror}); check the path.") from None
        with file:
            if not file.seekable():
                raise InputError(f"{path} is not a plain file; send it to standard input instead.")
            text = Text(monitor, reading, resumes=_is_as_left(file, monitor))
            file.seek(monitor.position["offset"])
            while True:
                is_replaced = _is_replaced(file, path)  # asked first, so that its last lines are still read
                if not _is_as_left(file, monitor) and monitor.position["offset"]:
                    break
                if block := file.read(BLOCK):
                    yield text.take(block)
                elif is_replaced or not follows or text.stream.is_whole:
                    yield text.finish(may_grow=resumes and not is_replaced)
                    break
                else:
                    time.sleep(TICK)
                    yield []
        if not follows or text.stream.is_whole:
            return


def _is_as_left(file: BinaryIO, monitor: Monitor) -> bool:
    if not (offset := monitor.position.get("offset")):
        return False
    (length, checksum), place = monitor.position["mark"], file.tell()
    file.seek(offset - length)
    last = (file.read(length) + b"\n")[:length]  # the last line may have had no end
    file.seek(place)
    return bool(zlib.crc32(last) == checksum)


def _is_replaced(file: BinaryIO, path: str) -> bool:
    with suppress(OSError):  # between a rotation's two steps there is no file
        return not os.path.samestat(os.fstat(file.fileno()), expanded(path).stat())
    return False
