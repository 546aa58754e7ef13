"""Find the table among titles, units rows and totals, in a text file or on a sheet."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TypeVar

from offbeat.core.phrases import counted, quoted
from offbeat.io import limits
from offbeat.io.options import FileOptions
from offbeat.io.tables import names
from offbeat.io.tables.cells import sort_of

Row = Sequence[str]
Line = TypeVar("Line")
HEAD_ROWS = 200
"""How many rows from the top are searched for the header."""
_HEAD_SIZE = 2**18
_FOOT_ROWS = 50

_UNIT = re.compile(
    r"[\[(].*[\])]|.*[%°].*|\w{1,4}/\w{1,4}|deg ?[CF]?|[kMGmµu]?(V|A|W|Wh|Hz|Pa|B|g|m|s|l|L|N|bar)"
    r"|C|F|K|h|min|sec|rpm|psi|ppm|pcs|units?|count|EUR|USD|Volts|TS|RN"
)
_TOTAL = re.compile(
    r"(grand |sub)?totals?|sum(me)?|gesamt|average|avg|mean|min(imum)?|max(imum)?|count", re.I
)


@dataclass
class Layout:
    header: list[str]
    """A name, perhaps empty, for each column."""
    start: int
    """The number of the first data row's line, from 1."""
    dates: list[int]
    numbers: list[int]
    notes: list[str]

    @cached_property
    def valued(self) -> set[int]:
        """The columns of dates or numbers."""
        return {*self.dates, *self.numbers}

    def footer(self, upward: Iterable[tuple[int, Row]]) -> int | None:
        """Where the footer starts, given the rows from the last one up, each with its position."""
        start, footer = None, list[Row]()
        for position, row in upward:
            if not self._is_footer(row):
                break
            start = position
            footer[:0] = [row] if "".join(row).strip() else []
            if len(footer) >= _FOOT_ROWS:
                return None
        # Totals are few, and each has a name of its own. Rows that lost their times are many and alike.
        valued = (row for row in footer if "number" in map(sort_of, _at(row, self.numbers)))
        alike = Counter(tuple(cell for cell in row if sort_of(cell) == "text") for row in valued)
        if max(alike.values(), default=0) > 3:
            return None
        self.notes += [_skip_note(footer, "below")] if footer else []
        return start

    def _is_footer(self, row: Row) -> bool:
        filled = [cell.strip() for cell in row if cell.strip()]
        if not filled:
            return True
        if self.dates:
            times, values = _at(row, self.dates), _at(row, self.numbers)
            # Beside values, a cell with a time's worth of digits is a damaged time, and no label of a total.
            is_damaged = len(re.findall(r"\d", "".join(times))) >= 6 and "number" in map(sort_of, values)
            return not is_damaged and "date" not in map(sort_of, times)
        if _TOTAL.fullmatch(filled[0].rstrip(":")) and (0 in self.numbers or len(filled) < len(self.header)):
            return True
        may_be_id = len(row) == len(self.header) and not any(map(names.is_time, self.header))
        sorts = {sort_of(cell) for cell in (_at(row, self.numbers) if may_be_id else filled)}
        return len(filled) == 1 and "text" in sorts and len(self.header) > 1


def usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(len(row) for row in rows if any(row))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def head_of(lines: Iterable[Line], stated: FileOptions, size: Callable[[Line], int]) -> dict[int, Line]:
    """The lines in which to look for the header and the first data, by number: fewer, if they are long."""
    head: dict[int, Line] = {}
    top, first, total = stated.header or 1, stated.first or 1, 0
    for number, line in enumerate(lines, 1):
        is_full = len(head) >= 10 and total > _HEAD_SIZE
        if len(head) == HEAD_ROWS or (is_full and number > first + 10):
            break
        if number >= top and (number >= first or not (is_full or 2 * len(head) >= HEAD_ROWS)):
            head[number] = line
            total += size(line)
    return head


def find_layout(head: Mapping[int, Row], stated: FileOptions) -> Layout:
    """Work out the layout from the first rows: which columns hold values, and from which row on."""
    rows = [[cell.strip() for cell in row] for row in head.values()]
    limits.check_shape(0, max(map(len, rows), default=0))
    skip = sum(number < (stated.first or (stated.header or 0) + 1) for number in head)
    width, dates, numbers = _columns(rows[skip:])
    start = 0 if stated.header == 0 else _first_data_row(rows, width, dates, numbers)
    above = [i for i, row in enumerate(rows[: min(start, skip) if stated.first else start]) if any(row)]
    start = skip if stated.first else max(start, skip)
    chosen = {None: _header_row(rows, above, dates, numbers), 0: None}.get(stated.header, 0)
    header = [] if chosen is None or not rows else list(rows[chosen])
    while len(header) > width and not header[-1]:
        header.pop()
    first = rows[start] if start < len(rows) else []
    if len(header) == width - 1 and numbers[:1] == [0] and first[:1] == ["1"] and first[-1]:
        header.insert(0, "")  # R leaves out the name of its row numbers
    notes = []
    if chosen is None and stated.header is None:
        notes.append("Found no header, so the columns are named by position.")
    if not stated.first and (skipped := [rows[i] for i in above if i != chosen]):
        notes.append(_skip_note(skipped, "above"))
    line = [*head, max(head, default=0) + 1][min(start, len(rows))]
    return Layout(header or [""] * width, line, dates, numbers, notes)


def _columns(rows: Sequence[Row]) -> tuple[int, list[int], list[int]]:
    """How many columns there are, and which hold dates and which numbers."""
    valued = (row for row in reversed(rows) if any(sort_of(cell) in ("date", "number") for cell in row))
    width = usual_width(list(islice(valued, 20))) or usual_width(rows)
    filled = [row for row in rows if any(row)]
    body = filled[len(filled) // 2 :][-20:] if len(filled) > 40 else filled
    tallies = [
        Counter(map(sort_of, cells)) for cells in zip(*(_at(r, range(width)) for r in body), strict=True)
    ]
    dates = [i for i, tally in enumerate(tallies) if tally["date"] > tally["number"] + tally["text"] // 4]
    counts = (i for i, tally in enumerate(tallies) if tally["number"] > tally["text"] // 4)
    numbers = sorted({*counts} - {*dates})
    return width, dates, numbers


def _skip_note(rows: Sequence[Row], where: str) -> str:
    first = quoted(" ".join(filter(None, rows[0])))
    return f"Skipped {counted(len(rows), 'line')} {where} the data, starting with {first}."


def _at(row: Row, columns: Sequence[int]) -> list[str]:
    return [row[i] if i < len(row) else "" for i in columns]


def _first_data_row(rows: Sequence[Row], width: int, dates: list[int], numbers: list[int]) -> int:
    def sorts(row: Row, columns: Sequence[int]) -> list[str]:
        return [sort_of(cell) for cell in _at(row, columns)]

    def is_data(row: Row) -> bool:
        if dates:
            return "date" in sorts(row, dates) and "text" not in sorts(row, dates)
        return "number" in sorts(row, numbers) and "text" not in sorts(row, numbers)

    def is_names(row: Row) -> bool:
        named = [i for i in dates + numbers if i or any(row[:1])]  # a saved index has no name
        return width > 1 and set(sorts(row, named)) == {"text"}

    if not dates and not numbers:
        return next((i + 1 for i, row in enumerate(rows) if any(row)), 0)
    start = next((i for i, row in enumerate(rows) if is_data(row)), 1)
    # A line of export details, such as "Created,2024-03-01", can pass for data: then the header follows it.
    header = next((i for i, row in enumerate(rows[:-1]) if is_names(row)), -1)
    if header > start and not all(
        all(_at(row, dates + numbers)) and is_data(row) for row in rows[:header] if any(row)
    ):
        start = next((i for i in range(header, len(rows)) if is_data(rows[i])), start)
    if (
        start + 1 < len(rows)
        and not any(map(any, rows[:start]))
        and _is_numeric_header(rows[start], rows[start + 1])
    ):
        return start + 1
    # The first data rows may have blanks or state words where the values should be.
    header = max((i for i in range(start) if start <= len(rows) and is_names(rows[i])), default=start)
    valued = (i for i in range(header + 1, start) if "number" in sorts(rows[i], numbers))
    start = next((i for i in valued if not any(map(names.is_time, rows[i]))), start)
    while not dates and start > 0 and any(map(any, rows[: start - 1])):
        before = rows[start - 1]
        if set(sorts(before, numbers)) != {"missing"} or len(before) not in (width, width * (width > 1)):
            break
        start -= 1
    return start


def _is_numeric_header(row: Row, following: Row) -> bool:
    """Whether a first row of numbers is a header all the same: `1m,5m,15m`, or pandas' `0,1,2`."""
    if all(re.fullmatch(r"\d+ ?[a-zA-Z%]+", cell) for cell in row):
        return all(cell[-1:].isdigit() for cell in following)
    numbered = list(row[1:] if not row[0] else row)
    counts_up = len(row) > 1 and numbered == [str(i) for i in range(len(numbered))]
    return counts_up and (not row[0] or not all(cell.isdigit() for cell in following))


def _header_row(rows: Sequence[Row], above: list[int], dates: list[int], numbers: list[int]) -> int | None:
    """Which of the rows above the data names the columns."""
    best = max(above[-4:], key=lambda i: _header_merit(rows[i], dates, numbers, i), default=None)
    is_title = best is not None and numbers and not any(_at(rows[best], numbers)) and not any(rows[best][1:])
    return None if is_title else best


def _header_merit(row: Row, dates: list[int], numbers: list[int], position: int) -> tuple[int, ...]:
    given = [cell for cell in _at(row, numbers) if cell]
    is_units = 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in given) >= max(len(given), 1)
    names_time = any(map(names.is_time, _at(row, dates)))
    is_details = any(sort_of(cell) == "date" for cell in row)
    named = sum(map(bool, _at(row, dates)))
    return not is_details, len(given), not is_units, names_time, len(set(given)), named, position
