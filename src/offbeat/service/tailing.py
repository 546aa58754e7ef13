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
from offbeat.engine.incidents.incident import Event
from offbeat.engine.monitor.monitor import Monitor
from offbeat.io import ReadOptions
from offbeat.io.feed.lines import Lines

TICK = 0.1
"""A source with nothing to give says so this often, in seconds."""
BLOCK = 2**18
LONGEST_LINE = 2**22
MARK = 256
"""A file is known again by so many bytes before the place where reading stopped."""


class Text:
    """Cuts bytes into lines for a monitor, and records in its `position` how far it got."""

    def __init__(self, monitor: Monitor, reading: ReadOptions) -> None:
        self._monitor, self._encoding = monitor, reading.get("encoding") or "utf-8"
        try:
            is_plain = "\n".encode(self._encoding).removeprefix(b"\xef\xbb\xbf") == b"\n"
        except LookupError:
            is_plain = False
        if not is_plain:
            raise InputError(f"Cannot read live rows in {self._encoding!r}; convert them to UTF-8.")
        self._lines = Lines(monitor.feed.channels, reading, monitor.log)
        self._lines.form = monitor.position.get("form", {})
        self._rest, self._is_new = b"", False

    def resume(self) -> None:
        self._rest = b""

    def start_again(self) -> None:
        self._lines.start_again()
        self._rest, self._is_new = b"", True
        self._monitor.position |= {"offset": 0, "mark": 0}

    def take(self, block: bytes) -> list[Event]:
        """Judge the lines that the block completes."""
        monitor, position = self._monitor, self._monitor.position
        whole, end, self._rest = (self._rest + block).rpartition(b"\n")
        if len(self._rest) > LONGEST_LINE:
            raise InputError("The input has no line ends; give CSV or JSON lines, as plain text.")
        if not end:
            return []
        columns = self._lines.columns(whole.decode(self._encoding, "replace").split("\n"), monitor.rows)
        if self._is_new and len(columns):
            # An input that is sent again from its start keeps its rows' numbers. Their times show them up.
            opening = zlib.crc32(ascii([column[0] for column in columns.cells.values()]).encode())
            if opening == position.get("opening") and any(t.last_time for t in monitor.monitors.values()):
                monitor.rows = position["first_row"]
            position |= {"opening": opening, "first_row": monitor.rows}
            self._is_new = False
        events = monitor.take(columns)
        last = (whole + end)[-MARK:]
        position |= {"offset": position["offset"] + len(whole) + 1, "mark": [len(last), zlib.crc32(last)]}
        position["form"] = self._lines.form
        return events

    def finish(self, may_grow: bool = False) -> Iterator[list[Event]]:
        """The input has ended, perhaps with no line end."""
        if self._rest and may_grow:
            self._monitor.log.add("The last line has no line end yet, so it is left for the next run.")
        elif self._rest:
            yield self.take(b"\n")
        self._lines.require_channels()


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
    text.start_again()
    while True:
        try:
            block = blocks.get(timeout=TICK)
        except queue.Empty:
            yield []
            continue
        if isinstance(block, OSError):
            raise block
        if not block:
            yield from text.finish()
            return
        yield text.take(block)


def from_file(
    monitor: Monitor, reading: ReadOptions, path: str, follows: bool, resumes: bool = False
) -> Iterator[list[Event]]:
    """From where the state stopped, if the file is still that one. A replaced or cut file is read anew.

    If a later run `resumes` it, a line that may be half written is left to that run.
    """
    text = Text(monitor, reading)
    while True:
        try:
            file = expanded(path).open("rb", buffering=0)
        except OSError as error:
            raise InputError(f"Cannot read {path} ({error.strerror}); check the path.") from None
        with file:
            if not file.seekable():
                raise InputError(f"{path} is not a plain file; send it to standard input instead.")
            if _is_as_left(file, monitor):
                text.resume()
                file.seek(monitor.position["offset"])
            else:
                text.start_again()
            while True:
                is_replaced = _is_replaced(file, path)  # asked first, so that its last lines are still read
                if not _is_as_left(file, monitor) and monitor.position["offset"]:
                    break
                if block := file.read(BLOCK):
                    yield text.take(block)
                elif is_replaced or not follows:
                    yield from text.finish(may_grow=resumes and not is_replaced)
                    break
                else:
                    time.sleep(TICK)
                    yield []
        if not follows:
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
