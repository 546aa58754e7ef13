"""A feed's lines of delimited text or JSON, as tables, by the dialect that its first lines show."""

import csv
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from offbeat.io.feed.chunks import Chunk
from offbeat.io.feed.log import FeedLog
from offbeat.io.feed.matching import MADE_UP, positions
from offbeat.io.files.dialect import Dialect, find_dialect
from offbeat.io.files.json_text import COMMENTS, record_in
from offbeat.io.files.layout import HEAD_ROWS, Layout
from offbeat.io.options import FileOptions
from offbeat.io.tables import cells, names
from offbeat.io.tables.arrow import texts
from offbeat.io.tables.frames import from_lists, from_records
from offbeat.io.tables.table import Table

PATIENCE = 10
"""After so many rows, a feed has shown which channels it has."""


class JsonLines:
    def __init__(self, channels: Collection[str]) -> None:
        self._channels = [] if all(map(MADE_UP.fullmatch, channels)) else list(channels)
        self._keys: dict[str, None] = {}
        self._records = 0

    def chunks(self, lines: list[str], is_last: bool) -> Iterator[Chunk]:
        """A record may leave out a blank value, but each channel must show some time."""
        lines = [line for line in lines if not line.startswith(COMMENTS)]
        records = [record_in(line) or {} for line in lines]
        table = from_records(records) if any(records) else from_lists([("", [None] * len(lines))])
        broken = {row: line for row, line in enumerate(lines) if not records[row]}
        if self._records < PATIENCE:
            self._keys |= dict.fromkeys(table.columns)
            self._records += len(lines) - len(broken)
            if self._records >= (1 if is_last else PATIENCE) and self._channels:
                positions(self._channels, list(self._keys))
        known = {name.casefold() for name in table.columns}
        table.columns |= from_lists(
            (n, [None] * len(lines)) for n in self._channels if n.casefold() not in known
        ).columns
        yield Chunk(table, are_records=True, broken=broken)


class DelimitedLines:
    """`form` is the dialect as a state holds it. It serves until lines show another."""

    def __init__(
        self, channels: Collection[str], stated: FileOptions, form: dict[str, Any], log: FeedLog
    ) -> None:
        self.form, self._channels, self._stated, self._log = form, list(channels), stated, log
        self._dialect: Dialect | None = None
        self._waiting: list[str] = []
        """The lines before the dialect is known; then those that may be a footer, or a cell's first lines."""
        self._is_new = False

    @property
    def waiting(self) -> str:
        return "".join(f"{line}\n" for line in self._waiting)

    def resume(self) -> None:
        """In the middle of the input that `form` is of."""
        if header := self.form.get("header"):
            layout = Layout(header, 1, self.form.get("dates", []), self.form.get("numbers", []), [])
            self._dialect = Dialect(self.form["separator"], layout, self.form.get("decimal"))

    def chunks(self, lines: list[str], is_last: bool) -> Iterator[Chunk]:
        lines, self._waiting = self._waiting + lines, []
        while lines:
            end = self._next_header(lines)
            own, lines, has_ended = lines[:end], lines[end:], is_last or end < len(lines)
            if self._dialect is None:
                own = self._learn(own, has_ended)
            if self._dialect and own and (chunk := self._chunk(own, self._dialect, has_ended)):
                yield chunk
            if lines:
                self._dialect = None

    def _next_header(self, lines: list[str]) -> int:
        """Where a line that follows data names the columns; or else the end."""
        known = {name.strip().casefold() for name in [*self.form.get("header", ()), *self._channels]} - {""}
        has_data, is_named = self._dialect is not None, lines[0][:1].isdigit()
        for number, line in enumerate(lines):
            if not line[:1].isdigit() and _is_header(line, known):
                if has_data:
                    return number
                is_named = True
            elif is_named and not has_data:
                has_data = any(cells.sort_of(word) in ("date", "number") for word in _words(line))
        return len(lines)

    def _learn(self, lines: list[str], has_ended: bool) -> list[str]:
        """The lines from the first data row on; or none, while those so far may be only titles."""
        head = {number: f"{line}\n" for number, line in enumerate(lines[:HEAD_ROWS], 1)}
        is_due = has_ended or len(lines) >= HEAD_ROWS
        found = (
            find_dialect(dict(head), "The feed", self._stated) if is_due or "sep=" not in lines[-1] else None
        )
        if found and not any(found.layout.header) and "header" in self.form:  # the last header holds
            old = find_dialect(head, "The feed", replace(self._stated, separator=self.form["separator"]))
            if len(old.layout.header) == len(self.form["header"]) and old.layout.valued:
                self.resume()
                return lines[old.layout.start - 1 :]
        if not found or not (is_due or (found.layout.valued and found.body and self._suits(found))):
            self._waiting = lines
            return []
        layout = found.layout
        if not any(layout.header) and len(layout.header) == len(self._channels) + 1:
            layout.header[0] = "time"
        self._dialect, self._is_new = found, self._is_new or layout.header != self.form.get("header")
        self.form.update(header=layout.header, separator=found.delimiter, decimal=found.decimal)
        self.form.update(dates=layout.dates, numbers=layout.numbers)
        return lines[layout.start - 1 :]

    def _suits(self, found: Dialect) -> bool:
        """Whether the lines hold the model's channels, or enough rows to show that they do not."""
        header = {name.strip().casefold() for name in found.layout.header}
        by_position = header == {""} or all(map(MADE_UP.fullmatch, self._channels))
        return (
            any(name.casefold() in header for name in self._channels)
            or (by_position and len(found.layout.numbers) >= len(self._channels))
            or len(found.body) >= PATIENCE
        )

    def _chunk(self, lines: list[str], dialect: Dialect, has_ended: bool) -> Chunk | None:
        header, rows, broken = dialect.layout.header, list[list[str]](), dict[int, str]()
        needed = max((k + 1 for k, name in enumerate(header) if name in self._channels), default=len(header))
        lines, open_cell = _with_whole_cells(lines, dialect, has_ended)
        end = self._end_of_data(lines, dialect, has_ended)
        self._waiting = [] if has_ended else lines[end:] + open_cell
        for line in lines[:end]:
            if len(row := _cells(line, dialect)) != len(header):
                whole, damage = dialect.repaired(row) if row else ([], "long")
                if damage == "long" or (damage == "short" and len(row) < needed):  # it may be cut in a number
                    broken[len(rows)], whole = line, [""] * len(header)
                row = whole
            if row:
                rows.append(row)
        if not rows:
            return None
        distinct, unnamed = names.distinct(header)
        columns = dict(zip(distinct, map(texts, zip(*rows, strict=True)), strict=True))
        table = Table(columns, unnamed=unnamed, delimiter=dialect.delimiter, decimal=dialect.decimal)
        is_new, self._is_new = self._is_new, False
        return Chunk(table, broken=broken, has_new_header=is_new)

    def _end_of_data(self, lines: list[str], dialect: Dialect, has_ended: bool) -> int:
        """Where the lines start that are a footer, or will be unless more data comes."""
        layout = replace(dialect.layout, notes=[])
        end = layout.footer((k, _cells(lines[k], dialect) or [lines[k]]) for k in reversed(range(len(lines))))
        for note in layout.notes if has_ended else ():
            self._log.add(note)
        return len(lines) if end is None else end


def _cells(line: str, dialect: Dialect) -> list[str]:
    """None of a line with a stray quote."""
    if '"' not in line and dialect.delimiter != " ":
        return line.split(dialect.delimiter)
    try:
        return next(dialect.rows([line]), [])
    except csv.Error:
        return []


def _words(line: str) -> list[str]:
    """Its cells, under any separator."""
    return [
        word.strip(' "')
        for word in re.split("[,;|\t]" if re.search("[,;|\t]", line) else " +", line.casefold())
    ]


def _is_header(line: str, known: set[str]) -> bool:
    """Whether it names one of these columns, and holds no value."""
    words = _words(line)
    others = (word for word in words if word not in known)
    return line.strip().casefold() in known or (
        not known.isdisjoint(words) and all(cells.sort_of(word) == "text" or not word for word in others)
    )


def _with_whole_cells(lines: list[str], dialect: Dialect, is_last: bool) -> tuple[list[str], list[str]]:
    """With the lines of a quoted cell joined; and those of one that is still open.

    A line that is a row by itself ends the wait, so that a stray quote spoils no other line.
    """
    whole, opened = list[str](), list[str]()
    for line in lines:
        if opened and (
            len(opened) >= HEAD_ROWS
            or (len(_cells(line, dialect)) == len(dialect.layout.header) and line.count('"') % 2 == 0)
        ):
            whole, opened = whole + opened, []
        if opened or '"' in line:
            opened.append(line)
            if (joined := "\n".join(opened)).count('"') % 2 == 0 or _cells(joined, dialect):
                whole.append(joined)
                opened = []
        else:
            whole.append(line)
    return (whole + opened, []) if is_last else (whole, opened)
