"""A feed's bytes, as tables. Lines are read as they come, and any other format once it has ended."""

import io
import re
from collections.abc import Collection, Iterator
from typing import Any

from offbeat.core.errors import InputError
from offbeat.core.phrases import listed
from offbeat.io import limits
from offbeat.io.feed.chunks import Chunk
from offbeat.io.feed.lines import DelimitedLines, JsonLines
from offbeat.io.feed.log import FeedLog
from offbeat.io.files.encoding import Decoder, whole_lines
from offbeat.io.files.formats import is_json, is_packed, load
from offbeat.io.files.json_text import COMMENTS, record_in
from offbeat.io.options import FileOptions, ReadOptions

_SHORTEST_START = 8


class Stream:
    """One input. `form` is what the last one showed, and is kept up to date for a state to hold.

    With `resumes`, the bytes go on from where `form` was left.
    """

    def __init__(
        self,
        channels: Collection[str],
        reading: ReadOptions,
        form: dict[str, Any],
        log: FeedLog,
        resumes: bool,
    ) -> None:
        self._channels, self._stated, self._form = channels, FileOptions.of(reading), form
        self._delimited = DelimitedLines(channels, self._stated, form, log)
        self._lines: DelimitedLines | JsonLines | None = None
        self._decoder: Decoder | None = None
        self._start, self._rest = bytearray(), ""
        self.is_whole = False
        """Whether the input can only be read at its end, as a workbook or a JSON document."""
        if resumes:
            self._decoder = Decoder(b"", self._stated.encoding or form.get("encoding", "utf_8"))
            self._decoder.codec.setstate((bytes(form.get("bytes", ())), form.get("decoding", 0)))
            self._rest = form.get("rest", "")
            self._lines = JsonLines(channels) if form.get("is_json") else self._delimited
            self._delimited.resume()

    @property
    def has_begun(self) -> bool:
        """Whether `form` holds all of the bytes so far that gave no row."""
        return self._lines is not None

    @property
    def has_unended_line(self) -> bool:
        is_document = self.is_whole or self._start.rstrip().endswith((b"}", b"]"))
        return bool(self._rest.strip() or self._start) and not is_document

    def chunks(self, block: bytes, is_last: bool = False) -> Iterator[Chunk]:
        """The rows that the block completes."""
        if self._lines is None:
            self._start += block
            limits.check_bytes(len(self._start))
            if not self.is_whole:
                self._choose(is_last)
            if self.is_whole and is_last:
                table = load(io.BytesIO(self._start), self._stated)
                if len(table.sheets) > 1:
                    raise InputError(f"A feed is one table; give --sheet with one of {listed(table.sheets)}.")
                yield Chunk(table, has_new_header=True)
            if self._lines is None:
                return
            block, self._start = bytes(self._start), bytearray()
        assert self._decoder is not None
        *lines, self._rest = re.split("[\r\n]", self._rest + self._decoder(block, is_last) + "\n" * is_last)
        if len(self._rest) > limits.MAX_LINE_BYTES:
            raise InputError("The input has no line ends; give CSV or JSON lines, as plain text.")
        if (lines := [line for line in lines if line.strip()]) or is_last:
            yield from self._lines.chunks(lines, is_last)
        pending, decoding = self._decoder.codec.getstate()
        self._form.update(rest=self._delimited.waiting + self._rest, bytes=list(pending), decoding=decoding)

    def _choose(self, is_last: bool) -> None:
        """The format, as soon as a first line shows it."""
        start = bytes(self._start[: limits.MAX_LINE_BYTES + 1])
        if len(start) < _SHORTEST_START and not is_last and b"\n" not in start:
            return
        if is_packed(start):
            self.is_whole = True
            return
        head = start if is_last or len(start) > limits.MAX_LINE_BYTES else whole_lines(start)
        if not is_last and len(head) <= limits.MAX_LINE_BYTES and not re.search(rb"[\r\n]", start):
            return
        try:
            decoder = Decoder(head, self._stated.encoding)
            text = Decoder(head, decoder.encoding)(start)
        except UnicodeError:
            raise InputError("The input is not text in the expected encoding; give --encoding.") from None
        *lines, _ = re.split("[\r\n]", text + "\n" * (is_last or len(head) > limits.MAX_LINE_BYTES))
        if not (
            first := next((line for line in lines if line.strip() and not line.startswith(COMMENTS)), "")
        ):
            return
        record = record_in(first)
        if record is not None and not _holds_rows(record):
            self._lines = JsonLines(self._channels)
        elif first.strip() in ("[", "{") or is_json(first.encode(), self._stated):
            self.is_whole = True
            return
        else:
            self._lines = self._delimited
        self._decoder = decoder
        self._form.update(encoding=decoder.encoding, is_json=record is not None)


def _holds_rows(record: dict[str, Any]) -> bool:
    """Whether it is a whole table on one line, and not one row."""
    inner = [value for value in record.values() if isinstance(value, dict | list)]
    return len(inner) == len(record) > 0 or any(len(value) > 100 for value in inner)
