"""CSV or JSON lines, as columns. No line can spoil another, so a quoted cell cannot span lines."""

import csv
import json
from collections.abc import Collection
from typing import Any

from offbeat.io import ReadOptions
from offbeat.io.feed.columns import Columns, from_records
from offbeat.io.feed.log import FeedLog
from offbeat.io.feed.matching import MADE_UP, positions
from offbeat.io.options import FileOptions
from offbeat.io.tables import cells, names

FEWEST_ROWS = 10
SEPARATORS = ",;\t|"
MALFORMED = "Passed over {} that could not be split into the feed's columns."


class Lines:
    """`form` holds what the first lines showed, and is saved with the state."""

    def __init__(self, channels: Collection[str], reading: ReadOptions, notes: FeedLog) -> None:
        self.form: dict[str, Any] = {}
        self._channels, self._notes = list(channels), notes
        self._stated_separator = FileOptions.of(reading).separator
        self._by_name = not all(map(MADE_UP.fullmatch, channels))
        self._titles: list[str] = []
        self._keys: dict[str, None] = {}
        self._records = 0

    def start_again(self) -> None:
        """A new input may have another header. If it has none, the last one holds."""
        self.form["is_settled"] = False

    def columns(self, lines: list[str], first: int) -> Columns:
        """`first` is the position of the next data row in the whole input."""
        lines = [line for line in map(str.strip, lines, ["\r\ufeff "] * len(lines)) if line.strip()]
        if not self.form.get("is_settled"):
            lines = self._settle(lines)
        if not lines:
            return Columns({})
        return self._from_json(lines, first) if self.form["is_json"] else self._from_csv(lines, first)

    def require_channels(self) -> None:
        """JSON lines may leave out a blank value, but a channel must show some time."""
        if self._records and self._by_name:
            positions(self._channels, list(self._keys))

    def _settle(self, lines: list[str]) -> list[str]:
        """Take the lines before the data. The header is the one of them that names most channels."""
        for k, line in enumerate(lines):
            if line.startswith("{"):
                self.form = {"is_settled": True, "is_json": True}
                return lines[k:]
            separator = self._separator(line)
            row = _split(line, separator)
            if self._named(row) or not any(cells.sort_of(cell) in ("number", "date") for cell in row):
                self._titles = [*self._titles[-50:], line]
            else:
                self._choose_header(row, separator)
                return lines[k:]
        return []

    def _choose_header(self, row: list[str], separator: str) -> None:
        line = max(
            reversed(self._titles), key=lambda t: self._named(_split(t, self._separator(t))), default=""
        )
        if line:
            separator = self._separator(line)
            self.form = {
                "line": line,
                "separator": separator,
                "header": names.distinct(_split(line, separator))[0],
            }
        elif "header" not in self.form:
            made_up = names.distinct([""] * len(row))[0]
            header = ["time", *made_up[1:]] if len(row) == len(self._channels) + 1 else made_up
            self.form = {"line": None, "separator": separator, "header": header}
        self.form |= {"is_settled": True, "is_json": False}
        self._titles = []

    def _named(self, row: list[str]) -> int:
        return len({cell.strip().casefold() for cell in row} & {name.casefold() for name in self._channels})

    def _separator(self, line: str) -> str:
        if self._stated_separator:
            return self._stated_separator
        # A comma beside a semicolon is a decimal mark.
        return max(SEPARATORS, key=lambda mark: (len(_split(line, mark)) - 1) * (1 if mark == "," else 3))

    def _from_csv(self, lines: list[str], first: int) -> Columns:
        header, separator, title = self.form["header"], self.form["separator"], self.form["line"]
        rows: list[Any] = [_split(line, separator) for line in lines if line != title]
        broken = {k for k, row in enumerate(rows) if len(row) != len(header)}
        for k in sorted(broken):
            self._notes.lose(MALFORMED, first + k, separator.join(rows[k]))
            rows[k] = [None] * len(header)
        found = dict(zip(header, zip(*rows, strict=True), strict=False))
        return Columns(found, broken=broken, comma_is_decimal=separator == ";")

    def _from_json(self, lines: list[str], first: int) -> Columns:
        records = list(map(_record, lines))
        broken = {k for k, record in enumerate(records) if not record}
        for k in sorted(broken):
            self._notes.lose(MALFORMED, first + k, lines[k])
        columns = from_records(records)
        if self._records < FEWEST_ROWS:
            self._keys |= dict.fromkeys(columns.cells)
            self._records += len(records) - len(broken)
            if self._records >= FEWEST_ROWS:
                self.require_channels()
        known = {name.casefold() for name in columns.cells}
        for name in self._channels if self._by_name or not known else ():
            if name.casefold() not in known:
                columns.cells[name] = [None] * len(records)
        columns.broken = broken
        return columns


def _split(line: str, separator: str) -> list[str]:
    if '"' not in line:
        return line.split(None if separator == " " else separator)
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return []


def _record(line: str) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) else {}
